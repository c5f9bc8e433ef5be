// Throng is a multicore UDP relay that stands in front of a single-threaded game server.
//
// Run `throng demo` to watch one at work, and `throng help` for the other commands.
package main

import "os"

func main() {
	os.Exit(execute(newRootCommand(), os.Args[1:]))
}

// Game stands for a module that depends on the Go libraries.
package main

import (
	"fmt"

	_ "github.com/throng-relay/throng/cell"
	_ "github.com/throng-relay/throng/client"
)

func main() {
	fmt.Println("linked")
}

package surface

import (
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// commands keeps each command and flag, what a flag takes and its default, and the exit codes.
func commands(t *testing.T) (lines []string) {
	binary := filepath.Join(t.TempDir(), "throng.exe")
	goCommand(t, "build", "-o", binary, "./cmd/throng")
	subcommand, flagName := regexp.MustCompile(`(?m)^  ([a-z-]+) `), regexp.MustCompile(`(?m)^ +(-\w, )?--[a-z-]+`)
	var visit func(path []string)
	visit = func(path []string) {
		help, err := exec.Command(binary, append(path[1:len(path):len(path)], "--help")...).Output()
		if err != nil {
			t.Fatal(path, err)
		}
		name := strings.Join(path, " ")
		if lines = append(lines, name); !strings.Contains(string(help), "Examples:") {
			t.Errorf("%s --help has no example", name)
		}
		_, flags, _ := strings.Cut(string(help), "\nFlags:")
		for _, found := range flagName.FindAllString(flags, -1) {
			lines = append(lines, name+" "+squeeze(found))
		}
		lines = append(lines, flagValues(name, flags)...)
		_, list, _ := strings.Cut(string(help), "Available Commands:")
		list, _, _ = strings.Cut(list, "\n\n")
		for _, found := range subcommand.FindAllStringSubmatch(list, -1) {
			if found[1] == "help" || found[1] == "completion" { // cobra's own
				lines = append(lines, name+" "+found[1])
			} else {
				visit(append(path[:len(path):len(path)], found[1]))
			}
		}
	}
	visit([]string{"throng"})
	return append(lines, exitCodes(t, binary)...)
}

func flagValues(command, help string) (lines []string) {
	for _, found := range regexp.MustCompile(`(?m)^ +(?:-\w, )?(--[a-z-]+)( \S+)?  .*?( \(default .*\))?$`).FindAllStringSubmatch(help, -1) {
		if found[2] != "" {
			lines = append(lines, command+" "+found[1]+" takes a value"+found[3])
		}
	}
	return lines
}

func exitCodes(t *testing.T, binary string) (lines []string) {
	help, err := exec.Command(binary, "--help").Output()
	must(t, err)
	for _, found := range regexp.MustCompile(`(?m)^  \d  .*`).FindAllString(string(help), -1) {
		lines = append(lines, "exit "+squeeze(found))
	}
	for _, args := range []string{"no-such-command", "check --no-such-flag", "check --set no.such=key", "estimate no-such-scenario"} {
		exit, failed := errors.AsType[*exec.ExitError](exec.Command(binary, strings.Fields(args)...).Run())
		if !failed {
			t.Fatalf("throng %s did not fail", args)
		}
		lines = append(lines, fmt.Sprintf("exit %d from throng %s", exit.ExitCode(), args))
	}
	return lines
}

package main

import (
	"bytes"
	"os"
	"testing"
)

func TestGeneratedFilesAreCurrent(t *testing.T) {
	for _, name := range packages {
		want, err := generate(name)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := os.ReadFile(outputPath(name)); err != nil || !bytes.Equal(got, want) {
			t.Errorf("%s/names.go is out of date (%v); run go generate ./internal/gennames", name, err)
		}
	}
}

func TestEventNames(t *testing.T) {
	for constant, want := range map[string]string{"EventJoin": "join", "EventTransferFailed": "transfer_failed"} {
		if got := eventName(constant); got != want {
			t.Errorf("%s is named %q, want %q", constant, got, want)
		}
	}
}

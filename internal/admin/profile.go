package admin

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"runtime/pprof"
	"runtime/trace"
	"time"
)

const (
	defaultProfileSeconds = 30
	maxProfileSeconds     = 300
)

// serveProfile stands in for net/http/pprof, whose mere import would open the profiler on the default mux of every
// program that embeds a relay.
func serveProfile(w http.ResponseWriter, r *http.Request) {
	var err error
	switch name := r.PathValue("name"); name {
	case "":
		fmt.Fprint(w, "profile\ntrace\n")
		for _, profile := range pprof.Profiles() {
			fmt.Fprintln(w, profile.Name())
		}
	case "profile":
		err = record(w, r, pprof.StartCPUProfile, pprof.StopCPUProfile)
	case "trace":
		err = record(w, r, trace.Start, trace.Stop)
	default:
		err = snapshot(w, r, name)
	}
	if err != nil {
		writeError(w, err)
	}
}

func record(w http.ResponseWriter, r *http.Request, start func(io.Writer) error, stop func()) error {
	seconds, err := queryNumber(r, "seconds")
	if err != nil {
		return err
	}
	if seconds > maxProfileSeconds {
		return failf(http.StatusBadRequest, "seconds: %d is too long; allowed: up to %d", seconds, maxProfileSeconds)
	}
	length := time.Duration(cmp.Or(seconds, defaultProfileSeconds)) * time.Second
	if err := http.NewResponseController(w).SetWriteDeadline(time.Now().Add(length + writeTimeout)); err != nil {
		return err
	}
	if err := start(w); err != nil {
		return failf(http.StatusConflict, "%v", err)
	}
	defer stop()
	select {
	case <-time.After(length):
	case <-r.Context().Done():
	}
	return nil
}

func snapshot(w http.ResponseWriter, r *http.Request, name string) error {
	profile := pprof.Lookup(name)
	if profile == nil {
		return failf(http.StatusNotFound, "there is no such profile; /debug/pprof/ lists them")
	}
	debug, err := queryNumber(r, "debug")
	if err != nil {
		return err
	}
	return profile.WriteTo(w, int(min(debug, 2)))
}

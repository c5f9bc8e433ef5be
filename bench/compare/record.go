//go:build linux

package main

import "path/filepath"

func recordRows() []row {
	cpu := func(run string) figure { return figure{run, "relay_ns_per_update"} }
	return []row{{"record", "zone: ns per update, recording against not", cpu("zone-recorded"), cpu("zone"), atMost(1.1)}}
}

func (l lab) recorded(w load) load {
	return w.with("record.dir="+filepath.Join(l.dir, "recording"), "record.max_size=1GiB")
}

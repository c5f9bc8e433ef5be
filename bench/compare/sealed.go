//go:build linux

package main

func sealedRows() []row {
	cpu := func(run string) figure { return figure{run, "relay_ns_per_update"} }
	var none figure
	return []row{
		{"sealed/zone", "zone: ns per update, sealed against clear", cpu("zone-sealed"), cpu("zone"), atMost(1.25)},
		{"sealed/arena", "arena: ns per update, sealed against clear", cpu("arena-sealed"), cpu("arena"), atMost(1.25)},
		{"sealed/joins", "2,000 sealed players dial at once: ms until all have joined", figure{"joins-sealed", "join_ms_max"}, none, atMost(3000)},
	}
}

// sealed has the relay refuse a bot that is not.
func (w load) sealed() load { return w.with("encrypted=true", "players.encryption=required") }

func (w load) allAtOnce() load { return w.short().with(`arrivals=[{share=1, over="0s"}]`) }

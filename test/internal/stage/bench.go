package stage

// A BenchResult is the part of `throng bench --json` that tests read. A figure that was not measured is 0.
type BenchResult struct {
	Passed            bool           `json:"passed"`
	Warnings          []string       `json:"warnings"`
	Players           int            `json:"players"`
	PlayersConnected  int            `json:"players_connected"`
	PlayersOnOwnPort  int            `json:"players_on_own_port"`
	Joins             int            `json:"joins"`
	JoinMsMax         float64        `json:"join_ms_max"`
	Disconnects       int            `json:"disconnects"`
	DisconnectReasons map[string]int `json:"disconnect_reasons"`
	Violations        int            `json:"violations"`
	ViolationsByKind  map[string]int `json:"violations_by_kind"`
	ViolationSamples  []string       `json:"violation_samples"`
	ViewsCompared     int            `json:"views_compared"`
	Updates           int64          `json:"updates"`
	DeliveredRatio    float64        `json:"delivered_ratio"`
	ProbeGapMs        float64        `json:"probe_gap_ms"`
	Timeline          []struct {
		Phase         string  `json:"phase"`
		RelayRSSBytes float64 `json:"relay_rss_bytes"`
	} `json:"timeline"`
}

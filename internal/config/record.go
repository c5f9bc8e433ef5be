package config

import "time"

// Record keeps the relay's past on disk, for throng replay.
type Record struct {
	Dir     string        `live:"true" doc:"Directory to record into, one for each relay. Empty is off."`
	MaxSize int           `unit:"bytes" range:"1MiB..65536GiB" live:"true" doc:"Size past which the oldest segments are deleted."`
	MaxAge  time.Duration `range:"1m..87600h" live:"true" doc:"Age past which segments are deleted."`
	Segment time.Duration `range:"1s..10m" live:"true" doc:"Time between snapshots. Longer saves space in a large, still world, and makes seeking slower."`
	Buffer  int           `unit:"bytes" range:"64KiB..512MiB" live:"true" doc:"Most bytes that wait for the disk. Past it the recording has a gap."`
	Inputs  bool          `live:"true" doc:"Record players' inputs and commands too."`
	Names   bool          `live:"true" doc:"Record the first 64 bytes of each player's join data, as its name."`
}

func defaultRecord() Record {
	return Record{MaxSize: 10 << 30, MaxAge: 72 * time.Hour, Segment: 30 * time.Second, Buffer: 64 * miB}
}

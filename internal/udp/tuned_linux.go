package udp

func newTuned(options Options) (Network, error) { return newPortable(options), nil }

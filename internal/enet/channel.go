package enet

// channel holds the sequence numbers of one channel, in both directions.
type channel struct {
	inSeq, inSubSeq   uint16 // the last reliable and unreliable numbers taken
	outSeq, outSubSeq uint16 // the last ones given
	assembling        bool   // between the fragments of a reliable packet

	// In the send queue.
	commands, packets int32 // reliable ones
	unsent            int32 // commands of any mode
}

// A channelTable holds a connection's channels. Most use only the first and the control channel.
type channelTable struct {
	first, control channel
	others         []*channel // from channel 1, each made on first use
}

func (t *channelTable) get(id uint8) *channel {
	if ch := t.used(id); ch != nil {
		return ch
	}
	if missing := int(id) - len(t.others); missing > 0 {
		t.others = append(t.others, make([]*channel, missing)...)
	}
	t.others[id-1] = new(channel)
	return t.others[id-1]
}

func (t *channelTable) used(id uint8) *channel {
	switch {
	case id == 0:
		return &t.first
	case id == controlChannel:
		return &t.control
	case int(id) <= len(t.others):
		return t.others[id-1]
	}
	return nil
}

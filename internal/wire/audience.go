package wire

// AudienceKind says which fields of an Audience count.
type AudienceKind uint8

// The audiences, and their fields on the wire after kind:u8.
const (
	ToAll    AudienceKind = iota // room:var
	ToAllBut                     // room:var player:var
	ToOwner
	ToPlayer // player:var
	ToList   // count:var, then as many player:var
	ToGroup  // group:var
	ToEveryRoom
)

// Audience says who gets a call or a plain packet.
type Audience struct {
	Kind   AudienceKind
	Room   RoomID
	Player PlayerID
	Group  GroupID
	List   []PlayerID // the next parse reuses its memory
}

func (a *Audience) code(c *codec) {
	enum(c, &a.Kind, ToEveryRoom, "audience")
	switch a.Kind {
	case ToAll:
		number(c, &a.Room)
	case ToAllBut:
		number(c, &a.Room)
		number(c, &a.Player)
	case ToPlayer:
		number(c, &a.Player)
	case ToList:
		a.codeList(c)
	case ToGroup:
		c.group(&a.Group)
	}
}

func (a *Audience) codeList(c *codec) {
	count := uint32(len(a.List))
	number(c, &count)
	if count > MaxList {
		c.failf(ErrTooLarge, "a list has %d players; the most is %d", count, MaxList)
	}
	for i := range int(count) {
		if c.err != nil {
			return
		}
		if c.mode == parsing {
			a.List = append(a.List, 0)
		}
		number(c, &a.List[i])
	}
}

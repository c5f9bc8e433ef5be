package wire

// A ViewChange is a step in what one player has in view. It is stored in recordings, and never sent.
//
//	change:u8 | id:var
type ViewChange uint8

// The changes.
const (
	ViewOf    ViewChange = iota // the steps that follow are this player's
	ViewAnew                    // as ViewOf, and its view starts from nothing
	ViewEnter                   // of an object
	ViewExit                    // of an object
)

// AppendViewChange appends one step.
func AppendViewChange(dst []byte, change ViewChange, id uint32) []byte {
	return AppendVar(append(dst, byte(change)), id)
}

// NextViewChange splits the first step off a list that is not empty.
func NextViewChange(list []byte) (change ViewChange, id uint32, rest []byte, err error) {
	id, n := Var(list[1:])
	if n <= 0 || ViewChange(list[0]) > ViewExit {
		return 0, 0, nil, ErrMalformed
	}
	return ViewChange(list[0]), id, list[1+n:], nil
}

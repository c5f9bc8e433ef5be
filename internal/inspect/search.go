package inspect

import (
	"slices"
	"strconv"
	"strings"
)

// Search keeps the players with this id, session or address, with or without its port, or with this text in their names.
func Search(players []PlayerInfo, text string) []PlayerInfo {
	text = strings.ToLower(text)
	return slices.DeleteFunc(players, func(p PlayerInfo) bool {
		return !strings.Contains(strings.ToLower(p.Name), text) && strconv.FormatUint(uint64(p.ID), 10) != text && p.Session != text &&
			p.Address.String() != text && p.Address.Addr().String() != strings.Trim(text, "[]")
	})
}

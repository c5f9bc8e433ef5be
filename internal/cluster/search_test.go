package cluster

import "testing"

func TestAConsoleIsLinkedOnlyWhereItCanBeReached(t *testing.T) {
	for _, c := range []struct{ bound, host, advertise, want string }{
		{"127.0.0.1:4003", "127.0.0.1", "", "http://127.0.0.1:4003/"},
		{"127.0.0.1:4003", "n1.example.com", "", ""},
		{"127.0.0.1:4003", "n1.example.com", "https://ops.example.com/n1/", "https://ops.example.com/n1/"},
		{"[::]:4003", "2001:db8::1", "", "http://[2001:db8::1]:4003/"},
		{"192.0.2.1:4003", "n1.example.com", "", "http://192.0.2.1:4003/"},
	} {
		var n Node
		n.config.Admin.Advertise = c.advertise
		n.SetAdmin(c.bound)
		if got := n.consoleURL(c.host); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

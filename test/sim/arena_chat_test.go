package sim

import (
	"strings"
	"testing"
	"time"

	"github.com/throng-relay/throng/client"
	"github.com/throng-relay/throng/examples/arena/rules"
	"github.com/throng-relay/throng/internal/netsim"
)

// A person joins the arena, and keeps the payloads of the calls that it gets.
type person struct {
	*client.Client
	body  client.ObjectID
	calls map[string][]string
}

func (m *match) joinPerson() *person {
	c, err := client.Dial(welcome().String(), client.Options{Socket: m.net.Endpoint(m.newAddress(), netsim.Link{})})
	m.must(err)
	m.players = append(m.players, &player{Client: c, frozen: true})
	return &person{Client: c, calls: map[string][]string{}}
}

func (m *match) talk(d time.Duration, people ...*person) {
	for range d / (time.Second / rules.TickRate) {
		m.play(time.Second / rules.TickRate)
		for _, p := range people {
			for e := range p.Poll() {
				if e.Kind == client.EventControl {
					p.body = e.Object
				}
				if e.Kind == client.EventCall {
					p.calls[e.Name] = append(p.calls[e.Name], string(e.Payload))
				}
			}
			p.Flush()
		}
	}
}

func TestArenaNamesAndChat(t *testing.T) {
	simulate(t, func(t *testing.T, r *rig) {
		m := r.startMatch(0, netsim.Link{})
		ada := m.joinPerson()
		m.talk(2*time.Second, ada)
		r.must(ada.Input(rules.InputName, []byte(" Ada\n")))
		m.talk(time.Second, ada)
		r.must(ada.Input(rules.InputName, []byte("Countess of Lovelace")))
		m.talk(2*time.Second, ada)
		equal(t, "names", strings.Join(ada.calls[rules.CallName], "|"), "Ada|Countess of Love")

		late := m.joinPerson()
		m.talk(2*time.Second, ada, late)
		for range 8 {
			r.must(ada.Input(rules.InputChat, []byte("<b>hi\x00")))
		}
		m.talk(2*time.Second, ada, late)
		line := string(rules.AppendChat(nil, uint32(ada.body), "Countess of Love", "<b>hi"))
		equal(t, "lines", strings.Join(late.calls[rules.CallChat], ""), strings.Repeat(line, 5))
		equal(t, "refusals", [2]int{len(ada.calls[rules.CallTooFast]), len(late.calls[rules.CallTooFast])}, [2]int{3, 0})

		r.must(ada.Input(rules.InputChat, []byte(" \n")))
		r.must(ada.Input(rules.InputChat, []byte("<b>hi")))
		m.talk(time.Second, ada, late)
		equal(t, "lines after a pause", strings.Join(late.calls[rules.CallChat], ""), strings.Repeat(line, 6))
	})
}

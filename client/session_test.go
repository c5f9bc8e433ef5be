package client

import (
	"errors"
	"strconv"
	"testing"
	"time"

	"github.com/throng-relay/throng/internal/netsim"
	"github.com/throng-relay/throng/internal/wire"
)

func redirectTo(port uint16) wire.Record { return wire.Record{Kind: wire.RecordRedirect, Port: port} }

func TestRedirectOrFallBack(t *testing.T) {
	for name, c := range map[string]struct {
		options Options
		port    uint16
		refuse  map[wire.Purpose]Reason
		want    string
	}{
		"followed": {Options{}, ownPort, nil, "ready on 20000"},
		"declined": {Options{NoRedirect: true}, ownPort, nil, "ready on 4001"},
		"blocked":  {Options{}, ownPort + 1, nil, "ready on 4001"},
		"refused":  {Options{}, ownPort, map[wire.Purpose]Reason{wire.PurposeRedirect: ReasonTicketExpired}, "ready on 4001"},
	} {
		t.Run(name, func(t *testing.T) {
			play(t, 1, c.options, func(s *scene) {
				s.near.refuse = c.refuse
				s.join(redirectTo(c.port))
				s.run(time.Second)
				s.check(&s.near.requests, c.want)
				if s.expect(time.Minute); s.OnOwnPort() != (name == "followed") || s.Stats().Resumes != 0 {
					t.Errorf("on its own port: %v, %+v", s.OnOwnPort(), s.Stats())
				}
			})
		})
	}
}

func TestOnceAndInOrderAcrossConnections(t *testing.T) {
	for seed := range uint64(4) {
		play(t, seed, Options{HoldReady: true}, func(s *scene) {
			s.join(wire.Record{Kind: wire.RecordName, Text: []byte("n")})
			s.socket.SetLink(netsim.Link{Loss: 0.25, Duplicate: 0.25, Jitter: 100 * time.Millisecond})
			s.near.send(0, redirectTo(ownPort))
			var want []string
			for i := range 200 {
				if i == 100 {
					s.socket.Rebind(address(10))
				}
				payload := []byte(strconv.Itoa(i))
				s.ok(s.Input("n", payload))
				s.near.send(0, wire.Record{Kind: wire.RecordCall, Payload: payload})
				want = append(want, "n "+string(payload))
				s.run(50 * time.Millisecond)
			}
			s.expect(20*time.Second, want...)
			if s.check(&s.near.requests, want...); s.Stats().Resumes == 0 || s.session.outbox.size() != 0 {
				t.Errorf("%+v, with %d bytes unconfirmed", s.Stats(), s.session.outbox.size())
			}
		})
	}
}

func TestEveryEndHasAReason(t *testing.T) {
	cut := func(s *scene) { s.socket.SetLink(netsim.Link{Loss: 1}) }
	for want, cause := range map[string]func(*scene){
		"full": func(s *scene) { s.near.refuse = map[wire.Purpose]Reason{wire.PurposeJoin: ReasonFull} },
		"unreachableno answer from the relay for 10s": cut,
		"timeoutno answer from the relay for 20s":     func(s *scene) { s.join(); cut(s) },
		"kicked bye": func(s *scene) {
			s.near.send(0, wire.Record{Kind: wire.RecordClose, Reason: ReasonKicked, Text: []byte(" bye")}, welcome())
		},
		"protocol_errorcall 0 has no name": func(s *scene) { s.near.send(0, wire.Record{Kind: wire.RecordCall}) },
		"session_unknown": func(s *scene) {
			s.join()
			s.near.conns, s.near.refuse = nil, map[wire.Purpose]Reason{wire.PurposeResume: ReasonSessionUnknown}
		},
	} {
		play(t, 1, Options{}, func(s *scene) {
			cause(s)
			s.expect(time.Minute, "closed "+want)
			if err := s.Input("a", nil); !errors.Is(err, ErrClosed) {
				t.Errorf("%s: Input: %v", want, err)
			}
		})
	}
}

func TestLeaveDeliversQueuedInputs(t *testing.T) {
	play(t, 1, Options{HoldReady: true}, func(s *scene) {
		s.join()
		s.ok(errors.Join(s.Input("a", nil), s.InputUnreliable("b", nil), s.Input("c", nil)))
		s.Leave()
		s.expect(time.Second, "closed left")
		s.check(&s.near.requests, "a ", "b ", "c ")
		s.ok(s.Close())
	})
}

func TestLostCellNeedsANewWelcome(t *testing.T) {
	play(t, 1, Options{HoldReady: true}, func(s *scene) {
		s.join()
		s.near.send(5000, wire.Record{Kind: wire.RecordSpawn, Object: 1}, wire.Record{Kind: wire.RecordReset, Epoch: 1, Cause: wire.ResetCellLost})
		s.expect(time.Second, "spawn 1#0", "reset", "cell_lost")
		if err := s.Input("a", nil); !errors.Is(err, ErrNotJoined) {
			t.Errorf("Input: %v", err)
		}
		s.join()
		s.check(&s.near.requests, "epoch 1")
		s.Ready()
		s.near.send(3, wire.Record{Kind: wire.RecordSettings, TickUS: 100_000}, wire.Record{Kind: wire.RecordSpawn, Object: 2})
		s.expect(time.Second, "settings", "spawn 2#0")
		if s.check(&s.near.requests, "ready on 4001"); s.Tick() != 12 {
			t.Errorf("tick %d, nine and a bit after tick 3", s.Tick())
		}
	})
}

func TestPortals(t *testing.T) {
	transferred, last := wire.Record{Kind: wire.RecordClose, Reason: ReasonTransferred}, wire.Record{Kind: wire.RecordSpawn, Object: 1}
	through := []string{"spawn 1#0", "reset", "transferred", "joined"}
	for name, c := range map[string]struct {
		script func(*scene)
		want   []string
	}{
		"close first":   {func(s *scene) { s.near.send(0, last, transferred); s.run(time.Second); s.far.send(0, welcome()) }, through},
		"welcome first": {func(s *scene) { s.far.send(0, welcome()); s.run(time.Second); s.near.send(0, last, transferred) }, through},
		"no close":      {func(s *scene) { s.far.send(0, welcome()); s.near.send(0, last) }, through},
		"cancelled": {func(s *scene) {
			s.near.send(0, wire.Record{Kind: wire.RecordPortalCancel})
			s.far.send(0, welcome())
		}, nil},
		"refused": {func(s *scene) { s.far.refuse = map[wire.Purpose]Reason{wire.PurposePortal: ReasonFull} }, nil},
	} {
		t.Run(name, func(t *testing.T) {
			play(t, 1, Options{HoldReady: true}, func(s *scene) {
				s.join()
				s.near.send(0, wire.Record{Kind: wire.RecordPortal, Text: []byte("127.0.0.1"), Port: farPort})
				c.script(s)
				s.expect(30*time.Second, c.want...)
				home := s.near
				if c.want != nil {
					home = s.far
				}
				s.socket.Rebind(address(10))
				s.ok(s.Input("here", nil))
				s.expect(5 * time.Second)
				s.check(&home.requests, "here ")
			})
		})
	}
}

func TestInputLimits(t *testing.T) {
	play(t, 1, Options{}, func(s *scene) {
		s.join()
		payload := make([]byte, wire.MaxPayload+1)
		if large, unnamed := s.Input("a", payload), s.Input("", nil); !errors.Is(large, ErrTooLarge) || !errors.Is(unnamed, ErrInvalid) {
			t.Errorf("got %v and %v", large, unnamed)
		}
		for range maxBacklog/wire.MaxPayload - 1 {
			s.ok(s.Input("a", payload[1:]))
		}
		if err := s.Input("a", payload[1:]); !errors.Is(err, ErrBacklog) {
			t.Errorf("past the backlog: %v", err)
		}
		if s.Close() == nil {
			t.Error("Close did not tell of lost inputs")
		}
	})
}

func TestWaitEndsForADatagramOrATimer(t *testing.T) {
	play(t, 1, Options{HoldReady: true}, func(s *scene) {
		s.join()
		s.socket.SetLink(netsim.Link{Delay: 5 * time.Millisecond})
		s.near.send(0, wire.Record{Kind: wire.RecordQueued})
		s.near.service()
		start := time.Now()
		if s.Wait(time.Hour); time.Since(start) > 6*time.Millisecond {
			t.Errorf("waited %v for a datagram", time.Since(start))
		}
		s.expect(time.Second, "queued")
		s.socket.SetLink(netsim.Link{Loss: 1})
		polls := 0
		for start = time.Now(); !s.over; polls++ {
			s.Wait(time.Hour)
			for range s.Poll() {
			}
			if polls > 1000 {
				t.Fatal("Wait returns with nothing to do")
			}
		}
		if waited := time.Since(start); waited > 20*time.Second {
			t.Errorf("the time-out came after %v", waited)
		}
	})
}

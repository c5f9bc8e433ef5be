package loadtest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync/atomic"
	"time"

	"github.com/throng-relay/throng/bench/internal/loadtest/report"
	"github.com/throng-relay/throng/client"
	"github.com/throng-relay/throng/internal/config"
	"github.com/throng-relay/throng/internal/link"
	"github.com/throng-relay/throng/internal/replay"
	"github.com/throng-relay/throng/internal/wire"
)

// A playback has bots come, go and send as recorded players did. Unless the cell is the user's, it is the cell too.
type playback struct {
	*replay.Stretch
	crowd  *replay.Crowd // nil with the user's cell
	cancel context.CancelFunc
	done   chan struct{}
	err    error // set before done is closed

	began  atomic.Pointer[time.Time] // nil while the first bots join
	absent int
}

// playsWorld says whether the recording is the world, and not only the bots' inputs.
func (o Options) playsWorld() bool {
	return o.Scenario.Stretch != nil && o.Target == "" && len(o.Scenario.CellCommand) == 0
}

func (o Options) checkRecording(endless bool) error {
	switch s := o.Scenario; {
	case s.Stretch == nil:
	case endless:
		return fmt.Errorf("%w: the demo plays no recording; throng replay does", ErrOptions)
	case s.Stretch.Header.Plain != (s.Relay.Players.Protocol == config.ProtocolPlain):
		return fmt.Errorf("%w: players.protocol is not that of the recording", ErrOptions)
	case !o.playsWorld() && s.Stretch.Inputs == 0 && o.Native == nil && o.Plain == nil:
		return fmt.Errorf("%w: this part of the recording has no inputs to send to your cell; record with record.inputs = true", ErrOptions)
	}
	return nil
}

// startPlayback returns nil for a scenario with no recording.
func startPlayback(ctx context.Context, o Options, s *stack) (*playback, error) {
	if o.Scenario.Stretch == nil {
		return nil, nil
	}
	p := &playback{Stretch: o.Scenario.Stretch}
	if !o.playsWorld() {
		return p, nil
	}
	dialer, dialErr := link.NewDialer(s.link)
	secret, secretErr := config.ReadSecret(os.Environ(), config.EnvCellSecret, "cell.secret_file", o.Scenario.Relay.Cell.SecretFile)
	err := errors.Join(dialErr, secretErr)
	if err == nil {
		p.crowd, err = replay.NewCrowd(ctx, p.Stretch, o.Scenario.Players, dialer.Dial, secret.Bytes())
	}
	if err != nil {
		return nil, err
	}
	var playing context.Context
	playing, p.cancel = context.WithCancel(context.WithoutCancel(ctx))
	p.done = make(chan struct{})
	go func() {
		defer close(p.done)
		p.err = p.crowd.Run(playing)
	}()
	return p, s.await(ctx, "/readyz", s.relay)
}

func (p *playback) start() {
	p.began.Store(new(time.Now()))
	if p.crowd != nil {
		p.crowd.Start()
	}
}

func (p *playback) stop() {
	if p != nil && p.crowd != nil {
		p.cancel()
		<-p.done
	}
}

func (p *playback) failure() error {
	if p == nil {
		return nil
	}
	select {
	case <-p.done:
		return p.err
	default:
		return nil
	}
}

func (p *playback) position() time.Duration {
	if p.crowd != nil {
		return p.crowd.Position()
	}
	if began := p.began.Load(); began != nil {
		return min(time.Since(*began), p.Length)
	}
	return 0
}

// follow withholds each bot while its slot is empty, and makes it join anew for each recorded player.
func (p *playback) follow(b *bot, at time.Duration) {
	visit := p.VisitAt(b.index%len(p.Slots), at)
	if visit == b.visit {
		return
	}
	if b.visit == nil {
		b.withheld--
		p.absent--
	} else if visit == nil {
		b.withheld++
		p.absent++
	}
	b.visit, b.churned = visit, b.churned || b.stage == playing
	if b.stage == waiting && at > 0 {
		b.start, b.eager = time.Now(), true
	}
}

// cast comes before the workers start.
func (p *playback) cast(bots []*bot) {
	for _, b := range bots {
		b.withheld++
		p.absent++
		p.follow(b, 0)
	}
}

// playRecording waits by the recording's clock, so that each run's window has the same ticks.
func (r *run) playRecording(ctx context.Context, until time.Duration) {
	r.until(ctx, func() bool {
		at := r.playback.position()
		r.swarm.eachWorker(func(w *worker) {
			for _, b := range w.bots {
				r.playback.follow(b, at)
			}
		})
		return at >= until
	})
}

// playPhase plays for d, which ends at a time of the recording if there is one.
func (r *run) playPhase(ctx context.Context, d, until time.Duration) {
	if r.playback == nil {
		r.play(ctx, d)
	} else {
		r.playRecording(ctx, until)
	}
}

// meanPlayers weighs the moments of the window by their lengths.
func (r *run) meanPlayers(window span) report.Figure {
	var sum report.Figure
	start := report.Figure(window.from.at.Sub(r.began).Seconds())
	last, players := start, window.from.players
	for _, m := range r.result.Timeline {
		if m.Phase == report.PhaseMeasuring {
			sum += (m.AtS - last) * report.Figure(players+m.Players) / 2
			last, players = m.AtS, m.Players
		}
	}
	sum += (start + window.seconds() - last) * report.Figure(players+window.to.players) / 2
	return sum / window.seconds()
}

// A mimic sends one recorded player's inputs, as far apart as they came, from the start of its session.
type mimic struct {
	*bot
	visit  *replay.Visit
	inputs []replay.Input
	lag    time.Duration
	begun  bool
}

// newMimic returns nil if there are no recorded inputs.
func newMimic(b *bot) *mimic {
	if p := b.w.swarm.playback; p == nil || p.Inputs == 0 {
		return nil
	}
	return &mimic{bot: b, visit: b.visit, inputs: b.visit.Inputs}
}

// sendDue stops at an input that must wait.
func (m *mimic) sendDue(send func(*replay.Input) (wait bool, err error)) {
	s := m.w.swarm
	at := s.playback.position()
	if !m.begun {
		m.begun, m.lag = true, at-m.visit.From
	}
	for len(m.inputs) > 0 && m.inputs[0].At < at-m.lag {
		wait, err := send(&m.inputs[0])
		if wait {
			return
		}
		if err != nil {
			s.inputError.Store(&err)
		}
		m.inputs = m.inputs[1:]
	}
}

type nativeMimic struct{ *mimic }

func (nativeMimic) Handle(*client.Event) {}

func (m nativeMimic) Step(player *client.Client) {
	m.sendDue(func(input *replay.Input) (wait bool, err error) {
		switch {
		case input.Kind == wire.EventCommand && m.w.swarm.playback.crowd != nil:
			// A recording grants no control, so its bytes load the relay as an input.
			err = player.InputUnreliable("Command", input.Payload)
		case input.Kind == wire.EventCommand:
			err = player.Command(input.Payload)
		case input.Reliable:
			err = player.Input(input.Name, input.Payload)
		default:
			err = player.InputUnreliable(input.Name, input.Payload)
		}
		// Control may come a little after the welcome.
		early := errors.Is(err, client.ErrNotJoined) && m.w.swarm.playback.position()-m.lag < input.At+catchUp
		return early || errors.Is(err, client.ErrClosed), err
	})
}

type plainMimic struct{ *mimic }

func (m plainMimic) Handle(uint8, []byte) { m.w.totals.updates++ }

func (m plainMimic) Step(send func(channel uint8, reliable bool, packet []byte) error) {
	m.sendDue(func(input *replay.Input) (bool, error) {
		return false, send(input.Channel, input.Reliable, input.Payload)
	})
}

// recordedPlayer returns the bot, if any, and the options of a session in a recorded player's place.
func recordedPlayer(b *bot) (game NativeBot, options client.Options) {
	options.Data = []byte(b.visit.Name)
	if b.w.swarm.playback.crowd != nil {
		options.Data = replay.BotData(b.index)
	}
	if m := newMimic(b); m != nil {
		game = nativeMimic{m}
	}
	return game, options
}

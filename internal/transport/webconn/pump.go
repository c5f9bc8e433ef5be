package webconn

import (
	"sync"
	"time"
)

const (
	// linger is how long the last frames have to reach a peer, which closes the link when it has them.
	linger = 2 * time.Second
	// A read buffer starts small, since a player sends little, and doubles whenever a read fills it.
	minRead, maxRead = 512, 32 << 10
)

// A Pump has the goroutines that wait for a Link. Any goroutine may call its methods, and only Run blocks.
type Pump struct {
	link              Link
	stream, datagrams outbox
	stop              chan struct{}
	stopOnce          sync.Once
}

// An outbox is the bytes that wait for one writing goroutine.
type outbox struct {
	wake chan struct{}

	mu      sync.Mutex
	waiting []byte
	since   time.Time // when the oldest of it was put
}

// NewPump returns a Pump that holds what it is given until Run.
func NewPump(link Link) *Pump {
	p := &Pump{link: link, stop: make(chan struct{})}
	p.stream.wake, p.datagrams.wake = make(chan struct{}, 1), make(chan struct{}, 1)
	return p
}

// Put takes over an End's output, and empties it. Wake must follow.
func (p *Pump) Put(out *Output, now time.Time) {
	p.stream.put(&out.Stream, now)
	p.datagrams.put(&out.Datagrams, now)
}

func (o *outbox) put(data *[]byte, now time.Time) {
	if len(*data) == 0 {
		return
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.waiting) == 0 {
		o.waiting, *data, o.since = *data, o.waiting, now
	} else {
		o.waiting = append(o.waiting, *data...)
	}
	*data = emptied(*data)
}

func emptied(buffer []byte) []byte {
	if cap(buffer) > keptBuffer {
		return nil
	}
	return buffer[:0]
}

func (o *outbox) len() int {
	o.mu.Lock()
	defer o.mu.Unlock()
	return len(o.waiting)
}

// Waiting returns the bytes that no write has begun on.
func (p *Pump) Waiting() (stream, datagrams int) { return p.stream.len(), p.datagrams.len() }

// DatagramDelay returns for how long a datagram has waited for the writer.
func (p *Pump) DatagramDelay(now time.Time) time.Duration {
	o := &p.datagrams
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.waiting) == 0 {
		return 0
	}
	return now.Sub(o.since)
}

// Wake has what was Put written.
func (p *Pump) Wake() {
	for _, o := range [...]*outbox{&p.stream, &p.datagrams} {
		if o.len() > 0 {
			select {
			case o.wake <- struct{}{}:
			default:
			}
		}
	}
}

// Stop ends Run: at once, or gently, when the peer has had time to read what was Put.
func (p *Pump) Stop(gently bool) {
	if gently {
		time.AfterFunc(linger, func() { p.Stop(false) })
		return
	}
	p.stopOnce.Do(func() { close(p.stop) })
}

// Run carries data until the link fails or Stop is called, and closes the link. The functions are called on goroutines
// of their own, must not keep their data, and may wait.
func (p *Pump) Run(stream, datagram func(data []byte)) {
	var running sync.WaitGroup
	running.Go(func() { p.readStream(stream) })
	// A write that fails leaves the stop to the reader, which may still have the peer's last frames to read.
	running.Go(func() { p.write(&p.stream, p.link.Write) })
	if link, ok := p.link.(datagramLink); ok {
		running.Go(func() {
			for data, err := link.ReadDatagram(); err == nil; data, err = link.ReadDatagram() {
				datagram(data)
			}
		})
		running.Go(func() { p.write(&p.datagrams, func(frames []byte) error { return writeDatagrams(link, frames) }) })
	}
	<-p.stop
	p.link.Close()
	running.Wait()
}

func (p *Pump) readStream(take func([]byte)) {
	defer p.Stop(false)
	buffer := make([]byte, minRead)
	for {
		n, err := p.link.Read(buffer)
		if n > 0 || err == nil {
			take(buffer[:n])
		}
		if err != nil {
			return
		}
		if n == len(buffer) && n < maxRead {
			buffer = make([]byte, 2*n)
		}
	}
}

func (p *Pump) write(o *outbox, write func([]byte) error) {
	var data []byte
	for {
		select {
		case <-p.stop:
			return
		case <-o.wake:
		}
		o.mu.Lock()
		data, o.waiting = o.waiting, emptied(data)
		o.mu.Unlock()
		if len(data) > 0 && write(data) != nil {
			p.Stop(true)
			return
		}
	}
}

func writeDatagrams(link datagramLink, frames []byte) error {
	for len(frames) > 0 {
		f, size, _ := parseFrame(frames, len(frames)) // an End made it
		if err := link.WriteDatagram(f.body); err != nil {
			return err
		}
		frames = frames[size:]
	}
	return nil
}

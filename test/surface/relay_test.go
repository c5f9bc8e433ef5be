package surface

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"github.com/throng-relay/throng/cell"
	"github.com/throng-relay/throng/relay"
	"github.com/throng-relay/throng/test/internal/stage"
)

func startRelay(t *testing.T, settings ...string) *relay.Relay {
	r, err := relay.Start(relay.Options{Set: append(settings, "welcome.listen=127.0.0.1:0", "cell.listen=tcp://127.0.0.1:0", "admin.listen=127.0.0.1:0")})
	must(t, err)
	t.Cleanup(func() { _ = r.Close() })
	return r
}

func get(t *testing.T, url string) []byte {
	response, err := http.Get(url)
	must(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	must(t, err)
	return body
}

// metricNames keeps what a query can name: each metric and label, the reasons, and the edges of buckets.
func metricNames(t *testing.T) (lines []string) {
	parser := expfmt.NewTextParser(model.LegacyValidation)
	families, err := parser.TextToMetricFamilies(bytes.NewReader(get(t, "http://"+startRelay(t).Addrs().Admin+"/metrics")))
	must(t, err)
	for name, family := range families {
		if !strings.HasPrefix(name, "throng_") {
			continue
		}
		for _, series := range family.GetMetric() {
			line := name + " " + family.GetType().String()
			for _, label := range series.GetLabel() {
				line += " " + label.GetName()
				lines = append(lines, fmt.Sprintf("%s{%s=%q}", name, label.GetName(), label.GetValue()))
			}
			for _, bucket := range series.GetHistogram().GetBucket() {
				lines = append(lines, fmt.Sprintf(`%s_bucket{le="%g"}`, name, bucket.GetUpperBound()))
			}
			lines = append(lines, line)
		}
	}
	return lines
}

// natsNames runs an origin and an edge, and keeps what the NATS server sees of them.
func natsNames(t *testing.T) []string {
	server, err := stage.BuildNATS(t.TempDir())
	must(t, err)
	monitor := stage.FixedAddress(t)
	broker := stage.StartNATS(t, server, fmt.Sprintf("http: %q", monitor))
	conn, err := nats.Connect(broker.Address, nats.Timeout(stage.Patience))
	must(t, err)
	defer conn.Close()
	traffic, err := conn.SubscribeSync(">")
	must(t, err)
	must(t, conn.Flush())

	origin := startRelay(t, broker.Setting(), "cluster.zone=north")
	link, err := cell.Dial(origin.Addrs().Cell[0], cell.Options{})
	must(t, err)
	defer link.Close()
	startRelay(t, broker.Setting(), "cluster.zone=north", "cluster.role=edge")

	chunks := readChunks(t, traffic, link)
	return slices.Concat(chunks, streams(t, conn), subscriptions(t, monitor))
}

// readChunks plays ticks until both streams have flowed, in chunks of this layout, and lists their subjects.
//
//	feed:8 | offset:8 | bytes:rest
func readChunks(t *testing.T, traffic *nats.Subscription, link *cell.Link) (lines []string) {
	feeds := map[uint64]bool{} // an attach request names the edge's feed, and its reply the origin's
	ends := map[uint64]uint64{}
	subjects, continued := map[string]bool{}, false
	stage.Await(t, "chunks on both streams that begin with their feed and offset, in little-endian", func() bool {
		for range link.Poll() {
			continue
		}
		link.EndTick()
		for message, err := traffic.NextMsg(0); err == nil; message, err = traffic.NextMsg(0) {
			var attach struct {
				Session uint64
				Value   struct{ Feed uint64 }
			}
			if json.Unmarshal(message.Data, &attach) == nil {
				feeds[attach.Session], feeds[attach.Value.Feed] = true, true
			} else if strings.HasSuffix(message.Subject, ".north") && len(message.Data) >= 16 {
				feed, offset := binary.LittleEndian.Uint64(message.Data), binary.LittleEndian.Uint64(message.Data[8:])
				continued = continued || offset > 0 && offset == ends[feed]
				ends[feed], subjects[message.Subject] = offset+uint64(len(message.Data)-16), true
			}
		}
		for feed := range ends {
			if !feeds[feed] {
				return false
			}
		}
		return len(subjects) >= 2 && continued
	})
	for subject := range subjects {
		lines = append(lines, "chunks on "+subject)
	}
	return lines
}

func streams(t *testing.T, conn *nats.Conn) (lines []string) {
	js, err := jetstream.New(conn)
	must(t, err)
	list := js.ListStreams(t.Context())
	for stream := range list.Info() {
		lines = append(lines, fmt.Sprint("stream ", stream.Config.Name, " ", stream.Config.Subjects, " ", stream.Config.Storage))
	}
	must(t, list.Err())
	return lines
}

// subscriptions lists the requests that relays answer, from the server's monitoring port.
func subscriptions(t *testing.T, monitor string) (lines []string) {
	var page struct {
		Connections []struct {
			Subjects []string `json:"subscriptions_list"`
		}
	}
	must(t, json.Unmarshal(get(t, "http://"+monitor+"/connz?subs=1"), &page))
	relayID := regexp.MustCompile(`\.[a-z2-7]{16}\.`)
	for _, connection := range page.Connections {
		for _, subject := range connection.Subjects {
			if subject != ">" && !strings.HasPrefix(subject, nats.InboxPrefix) {
				lines = append(lines, "requests on "+relayID.ReplaceAllString(subject, ".ID."))
			}
		}
	}
	return lines
}

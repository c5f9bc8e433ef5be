package admin

import (
	"embed"
	"encoding/binary"
	"math"
	"net/http"
	"path"
	"strings"
	"time"

	"github.com/throng-relay/throng/internal/inspect"
	"github.com/throng-relay/throng/internal/metrics"
)

const (
	maxMapObjects = 20000 // past this the map shows an even sample
	maxMapRooms   = 1000
)

//go:embed console/*.html console/*.css console/*.js console/*.svg console/vendor/*.js console/vendor/*.css console/vendor/LICENSE
var consoleFiles embed.FS

func serveConsole(w http.ResponseWriter, r *http.Request) {
	name := strings.TrimPrefix(r.URL.Path, "/")
	if name == "" {
		name = "console/index.html"
	}
	data, err := consoleFiles.ReadFile(name)
	if err != nil {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", contentType(name))
	_, _ = w.Write(data) // fails only if the client has gone
}

// contentType does not ask the host, whose table may be wrong, since a browser refuses a module of the wrong type.
func contentType(name string) string {
	switch path.Ext(name) {
	case ".html":
		return "text/html; charset=utf-8"
	case ".css":
		return "text/css; charset=utf-8"
	case ".js":
		return "text/javascript; charset=utf-8"
	case ".svg":
		return "image/svg+xml"
	}
	return "text/plain; charset=utf-8"
}

// totals carries the relay's own time, so that a slow network or browser does not bend the rates.
func (s *Server) totals(*http.Request) (any, error) {
	return struct {
		metrics.Totals
		Time    float64 `json:"time"`
		Started int64   `json:"started"` // tells of a restart
	}{s.options.Metrics.Totals(), float64(time.Now().UnixMilli()) / 1000, s.started.UnixMilli()}, nil
}

func (s *Server) serveMap(w http.ResponseWriter, r *http.Request) {
	room, err := queryNumber(r, "room")
	if err != nil {
		writeError(w, err)
		return
	}
	w.Header().Set("Content-Type", "application/octet-stream")
	_, _ = w.Write(encodeMap(s.options.Engine.Map(room, maxMapObjects))) // fails only if the client has gone
}

// encodeMap writes little-endian words, which console/api.js reads in place.
//
//	total:4 | rooms:4 | objects:4 | room:4 ... | (id:4 | owner:4 | x:f32 | y:f32) ...
//
// Then, to the end, come those of the objects that have more to show, each by its place among them.
//
//	(index:4 | parent:4 | private:4 | size:f32 | range:f32) ...
func encodeMap(m inspect.Map) []byte {
	rooms := m.Rooms[:min(len(m.Rooms), maxMapRooms)]
	b := make([]byte, 0, 4*(3+len(rooms)+4*len(m.Objects)))
	put := func(words ...uint32) {
		for _, word := range words {
			b = binary.LittleEndian.AppendUint32(b, word)
		}
	}
	put(uint32(m.Total), uint32(len(rooms)), uint32(len(m.Objects)))
	put(rooms...)
	for _, o := range m.Objects {
		put(o.ID, o.Owner, math.Float32bits(o.X), math.Float32bits(o.Y))
	}
	for i, o := range m.Objects {
		var private uint32
		if o.Private {
			private = 1
		}
		if o.Private || o.Parent != 0 || o.Size+o.Range > 0 {
			put(uint32(i), o.Parent, private, math.Float32bits(o.Size), math.Float32bits(o.Range))
		}
	}
	return b
}

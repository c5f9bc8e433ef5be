// Package web serves the arena's page. Its script is built from src and sdk/js by `make demo-script`, and is
// committed so that Go alone can build the demo.
package web

import (
	"cmp"
	"embed"
	"encoding/json"
	"net"
	"net/http"
	"net/url"
)

//go:embed static
var static embed.FS

// Relay is where the page finds the relay's web port.
type Relay struct {
	Host string // empty for the page's own
	Port string
	TLS  bool
}

// Handler serves the page at /.
func Handler(relay Relay) http.Handler {
	mux := http.NewServeMux()
	// The host's own table of types may be wrong, and a browser refuses a module of the wrong type.
	for _, file := range []struct{ path, name, contentType string }{
		{"/{$}", "index.html", "text/html"},
		{"/arena.js", "arena.js", "text/javascript"},
		{"/style.css", "style.css", "text/css"},
		{"/icon.svg", "icon.svg", "image/svg+xml"},
	} {
		mux.HandleFunc("GET "+file.path, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", file.contentType+"; charset=utf-8")
			w.Header().Set("Cache-Control", "no-cache")
			w.Header().Set("Content-Security-Policy", "default-src 'self'; connect-src *")
			http.ServeFileFS(w, r, static, "static/"+file.name)
		})
	}
	mux.HandleFunc("GET /relay.json", func(w http.ResponseWriter, r *http.Request) {
		host := cmp.Or(relay.Host, (&url.URL{Host: r.Host}).Hostname())
		base := url.URL{Scheme: "http", Host: net.JoinHostPort(host, relay.Port)}
		if relay.TLS {
			base.Scheme = "https"
		}
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Cache-Control", "no-store")
		_ = json.NewEncoder(w).Encode(base.String()) // fails only if the browser has gone
	})
	return mux
}

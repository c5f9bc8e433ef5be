package admin

import (
	"crypto/sha256"
	"crypto/subtle"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/throng-relay/throng/internal/config"
	"github.com/throng-relay/throng/internal/settings"
)

const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

// A guard keeps out strangers, and the web pages that an operator's browser runs for them.
type guard struct {
	hosts    []string
	hasToken bool
	token    [sha256.Size]byte // a hash, so that comparing takes the same time for any length
}

func newGuard(c config.Admin, token config.Secret) *guard {
	g := &guard{hasToken: token.IsSet(), token: sha256.Sum256(token.Bytes())}
	for _, host := range append([]string{"localhost", c.Listen}, c.Hosts...) {
		g.hosts = append(g.hosts, hostName(host))
	}
	return g
}

// protect applies to every request.
func (g *guard) protect(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", contentPolicy)
		header.Set("Cross-Origin-Opener-Policy", "same-origin")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("Cache-Control", "no-store")
		switch {
		case !g.knowsHost(r.Host) && !g.provesToken(r):
			writeError(w, failf(http.StatusForbidden, "the host name %s is not in admin.hosts", settings.Quote(hostName(r.Host))))
		case isCrossOrigin(r) && !opensConsole(r):
			writeError(w, failf(http.StatusForbidden, "requests from another origin are refused"))
		default:
			r.Body = http.MaxBytesReader(w, r.Body, maxBody)
			next.ServeHTTP(w, r)
		}
	})
}

// private applies to all but the probes and the console's own files.
func (g *guard) private(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if g.hasToken && !g.provesToken(r) {
			w.Header().Set("WWW-Authenticate", `Bearer realm="throng"`)
			writeError(w, failf(http.StatusUnauthorized, "the admin token is missing or wrong"))
			return
		}
		next.ServeHTTP(w, r)
	})
}

func (g *guard) provesToken(r *http.Request) bool {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	given := sha256.Sum256([]byte(strings.TrimSpace(token)))
	return g.hasToken && strings.EqualFold(scheme, "Bearer") && subtle.ConstantTimeCompare(given[:], g.token[:]) == 1
}

// knowsHost defeats DNS rebinding, in which a stranger's name comes to mean this relay. An address cannot be rebound,
// and a browser never leaves the host out.
func (g *guard) knowsHost(host string) bool {
	name := hostName(host)
	_, err := netip.ParseAddr(name)
	return err == nil || host == "" || name != "" && slices.Contains(g.hosts, name)
}

func hostName(hostPort string) string {
	host, _, err := net.SplitHostPort(hostPort)
	if err != nil {
		host = strings.Trim(hostPort, "[]")
	}
	return strings.ToLower(strings.TrimSuffix(host, "."))
}

// isCrossOrigin is stricter than http.CrossOriginProtection, which lets every GET through: a GET can start a profile.
func isCrossOrigin(r *http.Request) bool {
	if site := r.Header.Get("Sec-Fetch-Site"); site != "" {
		return site != "same-origin" && site != "none"
	}
	origin := r.Header.Get("Origin")
	parsed, err := url.Parse(origin)
	return origin != "" && (err != nil || !strings.EqualFold(parsed.Host, r.Host))
}

// opensConsole is true of a link to the console, such as one on a dashboard.
func opensConsole(r *http.Request) bool {
	return r.Method == http.MethodGet && r.URL.Path == "/" && r.Header.Get("Sec-Fetch-Dest") == "document"
}

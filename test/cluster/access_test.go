//go:build outside

package cluster_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/throng-relay/throng/test/internal/stage"
)

// selfSigned returns the files of a certificate that serves as authority, server and client.
func selfSigned(t *testing.T) (certificate, key string) {
	t.Helper()
	public, private, err := ed25519.GenerateKey(nil)
	must(t, err)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, IsCA: true, BasicConstraintsValid: true}
	signed, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	must(t, err)
	packed, err := x509.MarshalPKCS8PrivateKey(private)
	must(t, err)
	write := func(kind string, bytes []byte) string {
		return writeFile(t, string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: bytes})))
	}
	return write("CERTIFICATE", signed), write("PRIVATE KEY", packed)
}

// The permissions are those that docs/cluster.md gives.
func TestNATSWithTLSAndAPassword(t *testing.T) {
	t.Parallel()
	certificate, key := selfSigned(t)
	server := startNATS(t, fmt.Sprintf(`tls { cert_file: %[1]q, key_file: %[2]q, ca_file: %[1]q, verify: true, timeout: 20 }
authorization { timeout: 20, users: [{ user: throng, password: opensesame, permissions {
  publish: ["throng.>", "$JS.>", "$KV.THRONG_RELAYS.>", "_INBOX.>"], subscribe: ["throng.>", "_INBOX.>"] } }] }`, certificate, key))
	with := func(password string) []string {
		return []string{
			"cluster.url=tls://throng:" + password + "@" + server.Address,
			"cluster.tls_ca_file=" + certificate, "cluster.tls_cert_file=" + certificate, "cluster.tls_key_file=" + key,
		}
	}
	z := startZone(t, with("opensesame")...)
	stranger := startRelay(t, append(with("guesswork"), "cluster.role=edge")...)
	z.game.join(t, z.startEdge(t), "away", 1)
	stage.Await(t, "the refusal to be logged", func() bool { return strings.Contains(strings.ToLower(stranger.Output()), "authorization violation") })
	if stranger.Ready(t) || strings.Contains(stranger.Output()+z.origin.Output(), "guesswork") || strings.Contains(z.origin.Output(), "opensesame") {
		t.Error("a wrong password was accepted, or a password was logged")
	}
}

func TestMissingCredentialsAreRefusedAtTheStart(t *testing.T) {
	t.Parallel()
	for _, key := range []string{"cluster.credentials_file", "cluster.tls_ca_file"} {
		argv := stage.Throng([]string{"run"}, "cluster.url=nats://"+stage.FixedAddress(t), key+"="+t.TempDir()+"/missing",
			"welcome.listen=127.0.0.1:0", "cell.listen=tcp://127.0.0.1:0", "admin.listen=")
		p := stage.Start(t, "relay", argv)
		stage.Await(t, "the relay to refuse "+key, func() bool { return p.Err() != nil })
		if text := p.Err().Error(); !strings.Contains(text, "exit status 2") || !strings.Contains(text, key) {
			t.Error(text)
		}
	}
}

func TestCtlListsZones(t *testing.T) {
	t.Parallel()
	url := startNATS(t, "").Setting()
	south := startZone(t, url, "cluster.zone=south", "cluster.name=s1")
	north := startZone(t, url, "cluster.zone=north", "cluster.name=n1")
	edge := south.startEdge(t, "cluster.name=s2", "players.max=5")
	south.game.join(t, edge, "away", 2)
	want := regexp.MustCompile(fmt.Sprintf(`\nnorth +n1 +origin +%s +0/10000 +ready\nsouth +s1 +origin +%s +0/10000 +ready\nsouth +s2 +edge +%s +2/5 +ready\n$`,
		north.origin.Welcome[0], south.origin.Welcome[0], edge.Welcome[0]))
	argv := stage.Throng([]string{"ctl", "zones", "--admin", north.origin.Admin})
	var out []byte
	defer func() { t.Logf("%s", out) }()
	stage.Await(t, "the list", func() bool {
		out, _ = exec.Command(argv[0], argv[1:]...).CombinedOutput()
		return want.Match(out)
	})
}

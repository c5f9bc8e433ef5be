package web

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"sync"
	"time"
)

// Browsers take a certificate by its hash only if it has a P-256 key and lasts for at most 14 days. The margins are
// for their clocks.
const (
	validBefore, validAfter = 24 * time.Hour, 12 * 24 * time.Hour
	renewAfter              = 6 * 24 * time.Hour
)

// ownCertificate is what WebTransport uses without web.cert_file.
type ownCertificate struct {
	mu      sync.Mutex
	current *tls.Certificate
	renewAt time.Time
}

func (o *ownCertificate) get(now time.Time) (*tls.Certificate, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if now.Before(o.renewAt) {
		return o.current, nil
	}
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{
		DNSNames: []string{"localhost"}, NotBefore: now.Add(-validBefore), NotAfter: now.Add(validAfter),
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	template.Subject.CommonName = "Throng"
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return nil, err
	}
	// Round drops the monotonic clock, which stands still while a laptop sleeps.
	o.current, o.renewAt = &tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}, now.Round(0).Add(renewAfter)
	return o.current, nil
}

func (n *Network) certificate(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	if given := n.policy.Load().certificate; given != nil {
		return given, nil
	}
	return n.own.get(time.Now())
}

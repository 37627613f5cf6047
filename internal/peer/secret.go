// Package peer connects the processes of one job. All of them hold the job's secret, which is a private key, and every
// connection is TLS 1.3 on which both ends prove that they hold it. Nothing else is trusted: no name, no authority.
package peer

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/hex"
	"errors"
	"fmt"
)

// Secret is made for one job, and is worthless once that has ended.
type Secret [ed25519.SeedSize]byte

// NewSecret returns a random secret.
func NewSecret() (s Secret) {
	_, _ = rand.Read(s[:]) // it never fails
	return s
}

// Key is the secret's public half.
func (s Secret) Key() string { return keyOf(ed25519.NewKeyFromSeed(s[:]).Public()) }

func keyOf(public any) string {
	key, _ := public.(ed25519.PublicKey)
	return hex.EncodeToString(key)
}

// Trusting is for a client that has no secret yet. It accepts only a server that holds the one with the given key.
func Trusting(key string) *tls.Config {
	return &tls.Config{
		MinVersion: tls.VersionTLS13, SessionTicketsDisabled: true, DynamicRecordSizingDisabled: true,
		InsecureSkipVerify: true, // the key is checked in place of a chain
		VerifyPeerCertificate: func(chain [][]byte, _ [][]*x509.Certificate) error {
			if len(chain) == 1 && key != "" {
				if certificate, err := x509.ParseCertificate(chain[0]); err == nil && keyOf(certificate.PublicKey) == key {
					return nil
				}
			}
			return errors.New("the other end does not have this job's secret")
		},
	}
}

// Mutual is for a client or a server that holds the secret, and accepts only another that does.
func (s Secret) Mutual() (*tls.Config, error) {
	private := ed25519.NewKeyFromSeed(s[:])
	certificate, err := x509.CreateCertificate(rand.Reader, &x509.Certificate{}, &x509.Certificate{}, private.Public(), private)
	if err != nil {
		return nil, fmt.Errorf("make the job's certificate: %w", err)
	}
	config := Trusting(s.Key())
	config.Certificates = []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: private}}
	config.ClientAuth = tls.RequireAnyClientCert
	return config, nil
}

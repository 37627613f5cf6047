package peer

import (
	"crypto/tls"
	"errors"
	"io"
	"net"
	"strings"
	"testing"

	"kozo/internal/problem"
)

func mutual(t *testing.T, s Secret) *tls.Config {
	t.Helper()
	config, err := s.Mutual()
	if err != nil {
		t.Fatal(err)
	}
	return config
}

func listen(t *testing.T) net.Listener {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	return listener
}

// greeter is a server that tells its name to each client that it accepts.
func greeter(t *testing.T, s Secret, name string) (address string) {
	listener := tls.NewListener(listen(t), Named(mutual(t, s), name))
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			_, _ = io.WriteString(conn, name)
			conn.Close()
		}
	}()
	return listener.Addr().String()
}

func greeting(t *testing.T, config *tls.Config, name string, addresses ...string) (string, error) {
	conn, err := Dial(t.Context(), config, name, addresses)
	if err != nil {
		return "", err
	}
	defer conn.Close()
	text, err := io.ReadAll(conn)
	return string(text), err
}

func TestBothEndsMustHoldTheSecret(t *testing.T) {
	ours, theirs := NewSecret(), NewSecret()
	address := greeter(t, ours, "a")
	if got, err := greeting(t, mutual(t, ours), "a", address); got != "a" {
		t.Fatalf("with the secret: %q, %v", got, err)
	}
	otherJob, borrowed := Trusting(ours.Key()), Trusting(ours.Key())
	otherJob.Certificates = mutual(t, theirs).Certificates
	borrowed.Certificates = []tls.Certificate{{
		Certificate: mutual(t, ours).Certificates[0].Certificate, PrivateKey: otherJob.Certificates[0].PrivateKey,
	}}
	for name, config := range map[string]*tls.Config{
		"no certificate": Trusting(ours.Key()), "another job's secret": otherJob, "the certificate without its key": borrowed,
	} {
		if got, err := greeting(t, config, "a", address); got != "" || err == nil {
			t.Errorf("with %s: %q, %v", name, got, err)
		}
	}
	for _, key := range []string{theirs.Key(), ""} {
		if _, err := greeting(t, Trusting(key), "a", address); err == nil || !strings.Contains(err.Error(), "this job's secret") {
			t.Errorf("a client that wants the key %q: %v", key, err)
		}
	}
}

func TestDialPassesOverAddressesThatAreSilentOrLeadElsewhere(t *testing.T) {
	s := NewSecret()
	silent, other, right := listen(t).Addr().String(), greeter(t, s, "b"), greeter(t, s, "a")
	if got, err := greeting(t, mutual(t, s), "a", silent, other, right); got != "a" {
		t.Errorf("got %q, %v", got, err)
	}
	for _, addresses := range [][]string{{other}, nil} {
		if got, err := greeting(t, mutual(t, s), "a", addresses...); err == nil {
			t.Errorf("at %q: %q", addresses, got)
		}
	}
}

func TestListen(t *testing.T) {
	t.Setenv(bindVariable, "127.0.0.1")
	t.Setenv(advertiseVariable, "")
	first, addresses, err := Listen([2]int{})
	if err != nil {
		t.Fatal(err)
	}
	defer first.Close()
	if len(addresses) != 1 || addresses[0] != first.Addr().String() {
		t.Errorf("listens on %s, and names %q", first.Addr(), addresses)
	}
	port := first.Addr().(*net.TCPAddr).Port
	_, _, err = Listen([2]int{port, port})
	if refused, ok := errors.AsType[*problem.Error](err); !ok || !strings.Contains(refused.Fix, "kozo.worker.ports") {
		t.Errorf("with no free port: %v", err)
	}
	t.Setenv(advertiseVariable, "outside:1")
	second, addresses, err := Listen([2]int{})
	if err != nil {
		t.Fatal(err)
	}
	defer second.Close()
	if len(addresses) != 1 || addresses[0] != "outside:1" {
		t.Errorf("names %q", addresses)
	}
}

package sasl

import (
	"bytes"
	"errors"
	"io"
	"net"
	"strings"
	"testing"

	"github.com/jcmturner/gokrb5/v8/crypto"
	"github.com/jcmturner/gokrb5/v8/iana/etypeID"
	"github.com/jcmturner/gokrb5/v8/iana/keyusage"
	"github.com/jcmturner/gokrb5/v8/types"
)

// The tests of package hdfs sign in to real NameNodes. These cover what a real one never does.

func started(t *testing.T, level Protection) (*digest, string) {
	t.Helper()
	d := &digest{user: "chris", password: "secret", clientNonce: "OA6MHXh6VqTrRk", wanted: []Protection{level}}
	challenge := `realm="elwood.innosoft.com",nonce="OA6MG9tEQGm2hh",qop="auth,auth-int,auth-conf",algorithm=md5-sess,charset=utf-8`
	reply, err := d.start(offer{protocol: "imap", server: "elwood.innosoft.com", challenge: []byte(challenge)})
	if err != nil {
		t.Fatal(err)
	}
	return d, string(reply)
}

func TestExampleOfRFC2831(t *testing.T) {
	d, reply := started(t, Authentication)
	if !strings.Contains(reply, "response=d388dad90d4bbd760a152321f2143af7") || d.proof != "rspauth=ea40f60335c427b5527b84dbabcdfffd" {
		t.Errorf("sent %s, and expects %s", reply, d.proof)
	}
}

// wantOnlyIntact checks that a fresh receiver takes the message once, and takes no spoilt copy of it.
func wantOnlyIntact(t *testing.T, wrapped []byte, from int, fresh func() Mechanism) {
	t.Helper()
	for i := from; i < len(wrapped); i++ {
		changed := bytes.Clone(wrapped)
		changed[i]++
		for _, spoilt := range [][]byte{changed, bytes.Clone(wrapped[:i])} {
			if _, err := fresh().unwrap(spoilt); err == nil {
				t.Errorf("a message that was spoilt at byte %d was taken", i)
			}
		}
	}
	receiver := fresh()
	if plain, err := receiver.unwrap(bytes.Clone(wrapped)); err != nil || string(plain) != "reply" {
		t.Errorf("got %q and %v", plain, err)
	}
	if _, err := receiver.unwrap(wrapped); err == nil {
		t.Error("a message was taken twice")
	}
}

func TestDamagedRepliesAreRefused(t *testing.T) {
	for _, level := range []Protection{Integrity, Privacy} {
		server, _ := started(t, level)
		server.out = server.in
		wrapped, _ := server.wrap([]byte("reply"))
		wantOnlyIntact(t, wrapped, 0, func() Mechanism { d, _ := started(t, level); return d })
	}
	key, header := types.EncryptionKey{KeyType: etypeID.AES128_CTS_HMAC_SHA1_96, KeyValue: make([]byte, 16)}, sealedHeader(fromAcceptor|sealed, 7)
	encrypted, err := crypto.GetEncryptedData(append([]byte("reply"), header...), key, keyusage.GSSAPI_ACCEPTOR_SEAL, 0)
	if err != nil {
		t.Fatal(err)
	}
	wantOnlyIntact(t, append(header, encrypted.Cipher...), headerSize, func() Mechanism { return &kerberos{key: key, chosen: Privacy, received: 7} })
}

// scripted is a server that says its piece whatever it hears.
type scripted struct {
	net.Conn
	replies io.Reader
}

func (s scripted) Read(p []byte) (int, error)  { return s.replies.Read(p) }
func (s scripted) Write(p []byte) (int, error) { return len(p), nil }

func TestServerMustProveItselfAndOfferTheProtection(t *testing.T) {
	offering := func(quality string) message {
		return message{state: negotiate, offers: []offer{{method: "TOKEN", challenge: []byte(`nonce="n",qop="` + quality + `"`)}}}
	}
	for want, replies := range map[string][]message{
		"does not offer TOKEN":                 {{state: success}},
		"offers the protection authentication": {offering("auth")},
		"did not prove":                        {offering("auth-conf"), {state: success}},
		"does not know the token's password":   {offering("auth-conf"), {state: success, token: []byte("rspauth=0")}},
	} {
		var script bytes.Buffer
		for _, reply := range replies {
			script.Write(reply.encode())
		}
		_, err := SignIn(scripted{replies: &script}, Token(nil, nil, []Protection{Privacy}))
		if _, refused := errors.AsType[*Refusal](err); !refused || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

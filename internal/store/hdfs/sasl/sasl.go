// Package sasl signs in to a NameNode, with a Kerberos ticket or a delegation token, and then signs or encrypts the
// connection as agreed. The HDFS library can do neither in full: it never protects its requests, and its token
// exchange expects a message that no NameNode sends. So it is told to use simple authentication, on a connection
// from this package.
//
//	client                                 server
//	"hrpc" 9 0 SASL, NEGOTIATE        ->
//	                                  <-   NEGOTIATE, with the methods on offer
//	INITIATE, with one of them        ->
//	RESPONSE                         <->   CHALLENGE, as often as the mechanism needs
//	                                  <-   SUCCESS
//	WRAP                             <->   WRAP, around all that follows, unless only authentication was agreed
package sasl

import (
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"

	"kozo/internal/problem"
)

// Protection is a level of hadoop.rpc.protection. Its value is the bit that stands for it in RFC 4752.
type Protection byte

// The levels, weakest first.
const (
	Authentication Protection = 1 << iota
	Integrity
	Privacy
)

// Levels lists every protection.
func Levels() []Protection { return []Protection{Authentication, Integrity, Privacy} }

func (p Protection) String() string {
	var names []string
	for i, name := range []string{"authentication", "integrity", "privacy"} {
		if p&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	return strings.Join(names, ",")
}

// choose picks the first of the wanted levels that the server offers.
func choose(wanted []Protection, offered Protection) (Protection, error) {
	for _, level := range wanted {
		if offered&level != 0 {
			return level, nil
		}
	}
	return 0, problem.New(problem.Failure, "the NameNode offers the protection %v, which hadoop.rpc.protection does not list", offered).
		WithFix("Use the cluster's own core-site.xml, or set hadoop.rpc.protection=%v.", offered)
}

// Mechanism is one way to sign in, for one connection.
type Mechanism interface {
	// method is Hadoop's name for it.
	method() string
	start(offer offer) ([]byte, error)
	// answer takes a challenge, or the last word that comes with SUCCESS.
	answer(challenge []byte) ([]byte, error)
	// agreed is 0 until the server has proved who it is.
	agreed() Protection
	wrap(plain []byte) ([]byte, error)
	unwrap(wrapped []byte) ([]byte, error)
}

// Refusal is a failure to sign in that is not the network's, nor that of a NameNode that is not active.
type Refusal struct{ Cause error }

func (r *Refusal) Error() string { return "sign in: " + r.Cause.Error() }

const (
	simpleGreeting = "hrpc\x09\x00\x00"
	saslGreeting   = "hrpc\x09\x00\xdf"
)

// SignIn authenticates a new connection. The caller uses the result as if the server took simple authentication.
func SignIn(conn net.Conn, m Mechanism) (net.Conn, error) {
	if _, err := conn.Write([]byte(saslGreeting)); err != nil {
		return nil, err
	}
	reply, err := exchange(conn, message{state: negotiate})
	if err != nil {
		return nil, err
	}
	chosen := slices.IndexFunc(reply.offers, func(o offer) bool { return o.method == m.method() })
	if chosen < 0 {
		return nil, &Refusal{problem.New(problem.Failure, "the NameNode does not offer %s authentication", m.method()).
			WithFix("Check hadoop.security.authentication against the cluster's own core-site.xml.")}
	}
	request := message{state: initiate, offers: []offer{reply.offers[chosen]}}
	request.offers[0].challenge = nil // or the server would not know its own offer
	for request.token, err = m.start(reply.offers[chosen]); err == nil && reply.state != success; {
		if reply, err = exchange(conn, request); err != nil {
			return nil, err
		}
		request = message{state: response}
		if len(reply.token) > 0 {
			request.token, err = m.answer(reply.token)
		}
	}
	if err == nil && m.agreed() == 0 {
		err = errors.New("the server did not prove who it is")
	}
	if err != nil {
		return nil, &Refusal{err}
	}
	return &signedIn{Conn: conn, mechanism: m}, nil
}

func exchange(conn net.Conn, request message) (message, error) {
	if _, err := conn.Write(request.encode()); err != nil {
		return message{}, err
	}
	return readMessage(conn)
}

// signedIn is a connection for one caller at a time.
type signedIn struct {
	net.Conn
	mechanism Mechanism
	greeted   bool
	unread    []byte
}

func (c *signedIn) Write(p []byte) (int, error) {
	switch {
	case !c.greeted && string(p) != simpleGreeting:
		return 0, fmt.Errorf("the HDFS library began with %q", p)
	case !c.greeted:
		c.greeted = true
		return len(p), nil
	case c.mechanism.agreed() == Authentication:
		return c.Conn.Write(p)
	}
	token, err := c.mechanism.wrap(p)
	if err == nil {
		_, err = c.Conn.Write(message{state: wrap, token: token}.encode())
	}
	if err != nil {
		return 0, err
	}
	return len(p), nil
}

func (c *signedIn) Read(p []byte) (int, error) {
	if c.mechanism.agreed() == Authentication {
		return c.Conn.Read(p)
	}
	for len(c.unread) == 0 {
		reply, err := readMessage(c.Conn)
		if err == nil {
			c.unread, err = c.mechanism.unwrap(reply.token)
		}
		if err != nil {
			return 0, err
		}
	}
	n := copy(p, c.unread)
	c.unread = c.unread[n:]
	return n, nil
}

var errDamaged = errors.New("a reply from the NameNode was damaged, altered or out of order")

// Package faulty is a proxy on loopback with which tests spoil the way to a server.
package faulty

import (
	"context"
	"net"
	"sync"
	"sync/atomic"
	"testing"
)

// Action is what becomes of a piece of traffic.
type Action int

const (
	// Pass sends it on.
	Pass Action = iota
	// Cut sends half of it, and closes the connection.
	Cut
	// Swallow drops it, and leaves the connection open.
	Swallow
)

// Piece is what one read from a connection gave. A rule may change its Data.
type Piece struct {
	Data []byte
	// Reply is true on the way from the server.
	Reply bool
	// Before counts the bytes that went the same way earlier on this connection.
	Before int
}

// Rule decides on each piece. It is called from many goroutines, and may sleep to slow the link.
type Rule func(Piece) Action

// Proxy forwards connections to one server.
type Proxy struct {
	Address string
	rule    atomic.Pointer[Rule]
}

// Start runs a proxy until the test ends. It passes everything until Set is called.
func Start(tb testing.TB, server string) *Proxy {
	tb.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		tb.Fatal(err)
	}
	p := &Proxy{Address: listener.Addr().String()}
	p.Set(Always(Pass))
	life, end := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			running.Go(func() { p.serve(life, client, server) })
		}
	})
	tb.Cleanup(func() {
		end()
		listener.Close()
		running.Wait()
	})
	return p
}

// Set changes the rule, for open connections too.
func (p *Proxy) Set(rule Rule) { p.rule.Store(&rule) }

// Always is the rule that treats all traffic alike.
func Always(action Action) Rule { return func(Piece) Action { return action } }

func (p *Proxy) serve(life context.Context, client net.Conn, address string) {
	defer client.Close()
	server, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	defer server.Close()
	done := make(chan struct{}, 2)
	go p.forward(server, client, false, done)
	go p.forward(client, server, true, done)
	select {
	case <-done:
	case <-life.Done():
	}
}

func (p *Proxy) forward(to, from net.Conn, reply bool, done chan<- struct{}) {
	defer func() { done <- struct{}{} }()
	buffer := make([]byte, 32<<10)
	for before := 0; ; {
		n, err := from.Read(buffer)
		if err != nil {
			return
		}
		switch (*p.rule.Load())(Piece{buffer[:n], reply, before}) {
		case Pass:
			_, err = to.Write(buffer[:n])
		case Cut:
			_, _ = to.Write(buffer[:n/2])
			return
		}
		if before += n; err != nil {
			return
		}
	}
}

// ClosedPort returns an address on loopback at which nothing listens. It is the dialling end of a connection that
// lasts until the test ends, so that no other test's listener is given the port.
func ClosedPort(tb testing.TB) string {
	tb.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { listener.Close() })
	dialer := net.Dialer{LocalAddr: &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)}} // bound, so no other dialler shares it
	conn, err := dialer.Dial("tcp", listener.Addr().String())
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { conn.Close() })
	return conn.LocalAddr().String()
}

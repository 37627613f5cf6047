package chaos

import (
	"fmt"
	"math/rand/v2"
	"net"
	"runtime"
	"sync"
	"testing"
)

// hasNetwork says that every address of 127.0.0.0/8 is this machine's, so that each node can have its own.
const hasNetwork = runtime.GOOS == "linux"

// mapOutputFrom is a number of bytes that only map output brings at once: a handshake and an empty answer are shorter.
const mapOutputFrom = 2500

// A fate is what becomes of a connection.
type fate int

const (
	delivered fate = iota
	// flipped changes one byte, and delivers the rest.
	flipped
	severed
	// swallowed delivers nothing more, and tells neither end.
	swallowed
)

// A passage is bytes on a connection between two nodes.
type passage struct {
	client, server int
	// answer says that they come from the server.
	answer bool
	bytes  []byte
}

func (p passage) isMapOutput() bool { return p.answer && len(p.bytes) >= mapOutputFrom }

// A network puts a proxy in front of each node, which asks judge what to do with all that passes.
type network struct {
	tb    testing.TB
	judge func(passage) fate
	// subnet is this network's own, so that no other job's connection holds a port that one of its nodes needs.
	subnet    string
	pumps     sync.WaitGroup
	listeners []net.Listener
}

func newNetwork(tb testing.TB, judge func(passage) fate) *network {
	n := &network{tb: tb, judge: judge, subnet: fmt.Sprintf("127.%d.%d.", 16+rand.IntN(200), rand.IntN(256))}
	tb.Cleanup(n.close)
	return n
}

// close returns once all connections have ended, and judge will not be called again.
func (n *network) close() {
	for _, listener := range n.listeners {
		listener.Close()
	}
	n.pumps.Wait()
}

// attach returns the shell command that puts a node behind its proxy.
func (n *network) attach(node int) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		n.tb.Error(err)
		return "exit 1"
	}
	n.listeners = append(n.listeners, listener)
	own := fmt.Sprint(n.subnet, node, ":", listener.Addr().(*net.TCPAddr).Port)
	n.pumps.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			server, err := net.Dial("tcp", own)
			if err != nil {
				client.Close()
				continue
			}
			from := int(client.RemoteAddr().(*net.TCPAddr).IP.To4()[3])
			n.pumps.Go(func() { n.pump(server, client, passage{client: from, server: node}) })
			n.pumps.Go(func() { n.pump(client, server, passage{client: from, server: node, answer: true}) })
		}
	})
	return fmt.Sprintf("export KOZO_BIND=%s KOZO_ADVERTISE=%s", own, listener.Addr())
}

func (n *network) pump(to, from net.Conn, p passage) {
	defer to.Close()
	defer from.Close()
	buffer := make([]byte, 32<<10)
	for lost := false; ; {
		size, err := from.Read(buffer)
		if err != nil {
			return
		}
		if p.bytes = buffer[:size]; lost {
			continue
		}
		outcome := n.judge(p)
		switch outcome {
		case flipped:
			p.bytes[size/2] ^= 0x10
		case severed, swallowed:
			p.bytes, lost = p.bytes[:size/2], true
		}
		if _, err := to.Write(p.bytes); err != nil || outcome == severed {
			return
		}
	}
}

package hdfs

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net"
	"sync"
	"sync/atomic"
	"time"

	gohdfs "github.com/colinmarc/hdfs/v2"

	"kozo/internal/store/hdfs/sasl"
	"kozo/internal/store/remote"
)

// session is one client of the library with its sockets. The client makes one call at a time and takes no context,
// so each call or open file has a session to itself, and is interrupted by severing it.
type session struct {
	*gohdfs.Client
	// life ends when the session is severed.
	life  context.Context
	sever context.CancelFunc
	// nameNode is the address dialled last.
	nameNode atomic.Value
	// refusal is why a NameNode would not let the session in, which the library keeps only as text, if at all.
	refusal atomic.Pointer[sasl.Refusal]
	// cuts counts the reads from DataNodes that failed.
	cuts atomic.Int64
	// dataNode is the socket to a DataNode that was dialled last.
	dataNode *socket
	// mayReplace is for the next rename.
	mayReplace bool
	// completion is the arguments of the first try at closing the file that is being closed.
	completion []byte
	// expiry closes the session while it is idle.
	expiry *time.Timer
}

type dialFunc = func(ctx context.Context, network, address string) (net.Conn, error)

func (s *session) dialNameNode(of *Store) dialFunc {
	return func(_ context.Context, network, address string) (net.Conn, error) {
		s.nameNode.Store(address)
		conn, err := s.dial(of.dial, network, address, of.rpcTimeout, new(atomic.Int64))
		if err != nil {
			return nil, err
		}
		signedIn, err := of.signIn(s.life, conn, address)
		if refusal, ok := errors.AsType[*sasl.Refusal](err); ok {
			s.refusal.Store(refusal)
		}
		if err != nil {
			conn.Close()
			return nil, err
		}
		return &amended{Conn: signedIn, session: s, retryTime: of.retryTime}, nil
	}
}

func (s *session) dialDataNode(dial dialFunc, limit time.Duration) dialFunc {
	return func(_ context.Context, network, address string) (net.Conn, error) {
		if s.dataNode.reuse(address) {
			return s.dataNode, nil
		}
		conn, err := s.dial(dial, network, address, limit, &s.cuts)
		if err != nil {
			return nil, fmt.Errorf("reach a DataNode: %w", err)
		}
		s.dataNode = conn
		return conn, nil
	}
}

func (s *session) dial(dial dialFunc, network, address string, limit time.Duration, cuts *atomic.Int64) (*socket, error) {
	conn, err := dial(s.life, network, address)
	if err != nil {
		return nil, err
	}
	forget := context.AfterFunc(s.life, func() { conn.Close() })
	watched := remote.Watch(conn, limit)
	return &socket{Conn: watched, address: address, in: bufio.NewReaderSize(watched, 8<<10), forget: forget, cuts: cuts}, nil
}

func (s *session) close() {
	s.sever()
	s.Close()
}

// idleSessions keeps sessions between calls, but not for long: each of them calls the NameNode once a second.
type idleSessions struct {
	mu   sync.Mutex
	list []*session
}

func (p *idleSessions) take() *session {
	p.mu.Lock()
	defer p.mu.Unlock()
	for len(p.list) > 0 {
		last := p.list[len(p.list)-1]
		p.list = p.list[:len(p.list)-1]
		if last.expiry.Stop() {
			return last
		}
	}
	return nil
}

func (p *idleSessions) put(s *session) {
	p.mu.Lock()
	defer p.mu.Unlock()
	s.expiry = time.AfterFunc(3*time.Second, s.close)
	p.list = append(p.list, s)
}

// within gives up on a call that may ask a key server, which the library does with no time-out.
func within[T any](s *session, limit time.Duration, call func() (T, error)) (value T, err error) {
	type result struct {
		value T
		err   error
	}
	done := make(chan result, 1)
	go func() {
		value, err := call()
		done <- result{value, err}
	}()
	select {
	case r := <-done:
		return r.value, r.err
	case <-s.life.Done():
		return value, net.ErrClosed
	case <-time.After(limit):
		return value, fmt.Errorf("no answer from the NameNode or the key server in %v", limit)
	}
}

// Package exchange carries map output from worker to worker.
//
// Each worker keeps a list of its maps' outputs, which only grows. A reduce's worker asks each other worker for one
// portion of all outputs from some place in that list on, so a fetch is a request for each worker, not for each map.
// While maps run it asks now and then, for the reduces that it is to run first. Nobody tells it of each map: only when
// the reduce starts does a manifest say which attempts count.
//
// The request is an HTTP POST of a gob, over package peer's TLS. The answer is, for each output, a header and its runs.
package exchange

import (
	"context"
	"crypto/tls"
	"io"
	"log"
	"math"
	"net"
	"net/http"
	"sync"
	"time"

	"kozo/internal/id"
	"kozo/internal/peer"
	"kozo/internal/shuffle"
	"kozo/internal/task"
)

// Peer is news of a worker: where it listens, or with no addresses, that it is gone.
type Peer struct {
	Name      string
	Addresses []string
}

// Config describes one worker's end of the exchange.
type Config struct {
	Name     string
	Listener net.Listener
	TLS      *tls.Config
	// Patience is how long a worker may fail to deliver before it is reported.
	Patience time.Duration
	// Each reduce's input takes up to Room bytes of memory, and the rest goes to a file in Scratch.
	Room    int
	Scratch string
}

// header describes one attempt's output, and is followed by so many runs.
type header struct {
	Map, Try, Rank, Runs int32
	Disordered           bool
}

type output struct {
	header
	runs []shuffle.Run
}

// portion narrows an output to what one reduce takes.
func (o output) portion(p task.Portion) (output, error) {
	share, err := p.Of(task.Sorted{Runs: o.runs})
	o.runs, o.Runs = share.Runs, int32(len(share.Runs))
	return o, err
}

func (o output) counts(manifest task.Manifest) bool { return int(o.Try) == manifest.Tries[int(o.Map)] }

// Exchange is safe for concurrent use.
type Exchange struct {
	Config
	server *http.Server
	client *http.Client
	packer shuffle.Packer
	// serving is held for reading while outputs are sent, and for good once the exchange is closed.
	serving sync.RWMutex

	mu      sync.Mutex
	outputs []output
	peers   map[string]*remote
	// waiting has the inboxes of reduces that are not running, by partition, and lent those of attempts.
	waiting map[int]*inbox
	lent    map[id.Attempt]*inbox
}

// remote is another worker. Its context ends when it is gone.
type remote struct {
	Peer
	ctx  context.Context
	gone context.CancelCauseFunc
}

// New serves on the listener until Close.
func New(c Config) *Exchange {
	e := &Exchange{Config: c, peers: map[string]*remote{}, waiting: map[int]*inbox{}, lent: map[id.Attempt]*inbox{}}
	e.server = &http.Server{Handler: http.HandlerFunc(e.serve), ReadHeaderTimeout: c.Patience, ErrorLog: log.New(io.Discard, "", 0)}
	e.client = &http.Client{Transport: &http.Transport{
		DialTLSContext: e.dial, DisableCompression: true, IdleConnTimeout: time.Minute,
		MaxIdleConnsPerHost: math.MaxInt, // one for each reduce that asks at once, or each round would shake hands anew
	}}
	go func() { _ = e.server.Serve(tls.NewListener(c.Listener, peer.Named(c.TLS, c.Name))) }() // it ends with Close
	return e
}

// Meet takes news of the other workers.
func (e *Exchange) Meet(peers []Peer) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, p := range peers {
		if known := e.peers[p.Name]; known != nil {
			known.gone(errGone)
			delete(e.peers, p.Name)
		}
		if len(p.Addresses) > 0 && p.Name != e.Name {
			r := &remote{Peer: p}
			r.ctx, r.gone = context.WithCancelCause(context.Background())
			e.peers[p.Name] = r
		}
	}
}

// Put offers a map's output to the reduces.
func (e *Exchange) Put(attempt id.Attempt, rank int, sorted task.Sorted) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.outputs = append(e.outputs, output{
		header{Map: int32(attempt.Task.Number), Try: int32(attempt.Try), Rank: int32(rank), Disordered: sorted.Disordered}, sorted.Runs,
	})
}

func (e *Exchange) own() []output {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.outputs
}

// Close returns once no output is being read. No attempt may be running.
func (e *Exchange) Close() {
	e.server.Close()
	e.serving.Lock()
	e.mu.Lock()
	waiting := e.waiting
	e.waiting = map[int]*inbox{}
	e.mu.Unlock()
	for _, in := range waiting {
		in.close()
	}
	e.client.CloseIdleConnections()
}

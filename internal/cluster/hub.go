package cluster

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"path/filepath"
	"sync"
	"time"

	"kozo/internal/coordinator"
	"kozo/internal/event"
	"kozo/internal/exchange"
	"kozo/internal/id"
	"kozo/internal/job"
	"kozo/internal/launch"
	"kozo/internal/peer"
	"kozo/internal/problem"
	"kozo/internal/store/resolve"
	"kozo/internal/task"
	"kozo/internal/workdir"
)

const (
	// refusalTime is how long after one worker has refused the job another may still take it up.
	refusalTime = 10 * time.Second
	// renewalInterval is the time between fresh grants.
	renewalInterval = 5 * time.Minute
)

// Config is a job that is ready for workers.
type Config struct {
	Brief
	Job         *job.Job
	Workers     int
	Bundle      *workdir.Bundle
	Coordinator *coordinator.Coordinator
	// Grant opens the job's stores, and Lend renews it.
	Grant resolve.Grant
	Lend  func(context.Context) (resolve.Grant, error)
	// Logs gets a folder for each attempt and each worker that has something to keep.
	Logs string
}

// Hub is the launch.Host of a job.
type Hub struct {
	config Config
	secret peer.Secret
	mutual *tls.Config
	log    *task.Log
	// Once ending is done, workers are bidden farewell. When those in links have tidied up, launching is done.
	ending, launching context.Context
	links             sync.WaitGroup

	// mu is never held while the user is told something, which may take long: every order needs it.
	mu sync.Mutex
	// roster is all news of workers so far. Each link passes on what its worker has not heard.
	roster        []exchange.Peer
	grant         *resolve.Grant
	named, joined int
	// refusals are the workers' own reasons for not joining. setback is the first reason of any kind, until it is told.
	refusals   []error
	setback    error
	waitingFor string
}

// Start has a launcher bring workers to the coordinator. The caller calls stop once the job has ended.
func Start(config Config, run launch.Run) (stop func(), err error) {
	h := &Hub{config: config, secret: peer.NewSecret(), grant: &config.Grant, log: &task.Log{Dir: filepath.Join(config.Logs, launcherLog)}}
	if h.mutual, err = h.secret.Mutual(); err != nil {
		return nil, err
	}
	ending, end := context.WithCancel(context.Background())
	launching, stopLaunching := context.WithCancel(context.Background())
	h.ending, h.launching = ending, launching
	var running sync.WaitGroup
	running.Go(h.renew)
	running.Go(func() {
		err := run(launching, h)
		if launching.Err() != nil && err != nil {
			fmt.Fprintln(h.log, err)
		}
		config.Coordinator.Exhausted(cmp.Or(h.refusal(), err, errors.New("the workers have all ended")))
	})
	return func() {
		h.mu.Lock()
		end()
		h.mu.Unlock()
		h.links.Wait()
		stopLaunching()
		running.Wait()
		h.log.Close()
	}, nil
}

// ID implements launch.Host.
func (h *Hub) ID() id.Job { return h.config.ID }

// Key implements launch.Host.
func (h *Hub) Key() string { return h.secret.Key() }

// Log implements launch.Host.
func (h *Hub) Log() io.Writer { return h.log }

// Waiting implements launch.Host.
func (h *Hub) Waiting(reason string) {
	h.mu.Lock()
	repeat := reason == h.waitingFor
	h.waitingFor = reason
	h.mu.Unlock()
	if !repeat {
		h.config.Coordinator.Tell(event.Waiting{Time: time.Now(), Reason: reason})
	}
}

// Serve implements launch.Host. The engine vouches for who is on the channel, so the worker needs no secret yet.
func (h *Hub) Serve(channel launch.Channel) error {
	open := h.mutual.Clone()
	open.ClientAuth, open.VerifyPeerCertificate = tls.NoClientCert, nil
	return h.serve(channel, func() (io.ReadWriter, error) {
		conn, err := awaitGreeting(channel)
		return tls.Server(conn, open), err
	})
}

// Listen implements launch.Host.
func (h *Hub) Listen() ([]byte, error) {
	listener, addresses, err := peer.Listen(h.config.Job.WorkerPorts)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(h.ending, func() { listener.Close() })
	go func() {
		for h.ending.Err() == nil {
			if conn, err := listener.Accept(); err == nil {
				go h.answer(conn)
			} else {
				time.Sleep(100 * time.Millisecond) // as when there are too many open files
			}
		}
	}()
	return json.Marshal(ticket{h.secret, addresses})
}

func (h *Hub) answer(conn net.Conn) {
	secured := tls.Server(conn, peer.Named(h.mutual, hubName))
	ctx, cancel := context.WithTimeout(h.ending, greetingTime)
	defer cancel()
	if secured.HandshakeContext(ctx) != nil {
		conn.Close()
		return
	}
	_ = h.serve(dialled{conn}, func() (io.ReadWriter, error) { return secured, nil }) // the engine replaces such workers itself
}

// dialled is the channel of a worker whose stderr stays with its engine.
type dialled struct{ net.Conn }

func (dialled) Stderr() string { return "" }

// renew keeps the grant fresh.
func (h *Hub) renew() {
	for {
		select {
		case <-h.ending.Done():
			return
		case <-time.After(renewalInterval):
		}
		grant, err := h.config.Lend(h.ending)
		if err != nil {
			h.config.Coordinator.Notify(event.Notice{Topic: "renewal", Warning: true, Text: "the workers' credentials could not be renewed: " + err.Error()})
			continue
		}
		h.mu.Lock()
		h.grant = &grant
		h.mu.Unlock()
	}
}

// admit names a worker and counts its link, unless the job has ended.
func (h *Hub) admit() (name string, ok bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.ending.Err() != nil {
		return "", false
	}
	h.links.Add(1)
	h.named++
	return fmt.Sprintf("worker-%d", h.named), true
}

func (h *Hub) join(l *link, r *ready) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.roster, h.waitingFor = append(h.roster, exchange.Peer{Name: l.name, Addresses: r.Addresses}), ""
	h.config.Coordinator.Join(coordinator.Identity{Name: l.name, Host: l.host, Aliases: r.Aliases}, l)
	h.joined++
}

// lose tells the coordinator before the other workers, so that it does not hear of the loss from a reduce first.
func (h *Hub) lose(name, reason string) {
	h.config.Coordinator.Lose(name, reason)
	h.mu.Lock()
	defer h.mu.Unlock()
	h.roster = append(h.roster, exchange.Peer{Name: name})
}

// refuse takes a worker's reason for not joining. One unfit machine does not fail a job that others can run.
func (h *Hub) refuse(err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.refusals = append(h.refusals, err); h.joined > 0 {
		return
	}
	wait := refusalTime
	if len(h.refusals) >= h.config.Workers {
		wait = 0
	}
	time.AfterFunc(wait, func() {
		if err := h.refusal(); err != nil {
			h.config.Coordinator.Abandon(err)
		}
	})
}

// refusal is the first worker's reason for not joining, while none has joined.
func (h *Hub) refusal() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.joined > 0 || h.refusals == nil {
		return nil
	}
	return h.refusals[0]
}

// Warn implements launch.Host. It tells of the first setback as soon as a worker has joined, and takes nil for none.
func (h *Hub) Warn(setback error) {
	h.mu.Lock()
	setback = cmp.Or(h.setback, setback)
	if h.setback = nil; h.joined == 0 {
		h.setback, setback = setback, nil
	}
	h.mu.Unlock()
	if setback != nil {
		failure := event.Failure{Summary: "the job goes on with fewer workers: " + setback.Error(), Fix: problem.FixOf(setback)}
		h.config.Coordinator.Notify(event.Notice{Topic: "refusal", Warning: true, Text: failure.Text()})
	}
}

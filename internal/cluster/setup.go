package cluster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"kozo/internal/exchange"
	"kozo/internal/id"
	"kozo/internal/launch"
	"kozo/internal/peer"
	"kozo/internal/preflight"
	"kozo/internal/problem"
	"kozo/internal/reaper"
	"kozo/internal/split"
	"kozo/internal/store"
	"kozo/internal/workdir"
	"kozo/internal/worker"
)

const sharedFix = "put it on HDFS, on S3, or on a mount that every node has at the same path"

func (n *node) logDir(attempt id.Attempt) string { return filepath.Join(n.logs, attempt.String()) }

// serve readies this machine for the job, takes orders until ctx is done, and tidies up. An error is a refusal.
func (n *node) serve(ctx context.Context, host string, bundle *io.PipeReader) error {
	defer bundle.Close()
	scratch, err := workdir.NewScratch(n.Limits.Scratch, n.ID)
	if err != nil {
		return err
	}
	dismiss, err := launch.Guard(scratch.Removal()...)
	if err != nil {
		return errors.Join(err, scratch.Remove())
	}
	defer func() {
		if scratch.Remove() == nil {
			dismiss()
		}
	}()
	killStrays := reaper.Watch()
	defer killStrays()

	n.logs, n.Limits.Scratch = filepath.Join(scratch.Dir, "logs"), scratch.Dir
	received := filepath.Join(scratch.Dir, "received")
	files, err := workdir.Unbundle(ctx, bundle, received, n.Files)
	if err != nil {
		return err
	}
	drafts, err := n.reachData(ctx)
	if err != nil {
		return err
	}
	mutual, err := n.Secret.Mutual()
	if err != nil {
		return err
	}
	listener, addresses, err := peer.Listen(n.job.WorkerPorts)
	if err != nil {
		return err
	}
	defer listener.Close()
	w, err := worker.New(ctx, worker.Config{
		ID: n.ID, Job: n.job, Limits: n.Limits, Maps: n.Maps, Files: files, Resolver: n.resolver, Drafts: drafts, LogDir: n.logDir, Uplink: n,
		Exchange: func(room int, scratch string) worker.Outputs {
			// A frozen worker is for the hub to find first. A reduce would take two of them for a fault of its own.
			patience := n.job.WorkerTimeout * 5 / 4
			n.exchange = exchange.New(exchange.Config{Name: n.Name, Listener: listener, TLS: mutual, Patience: patience, Room: room, Scratch: scratch})
			return n.exchange
		},
	})
	if err != nil {
		return err
	}
	defer w.Close() // what it leaves goes with the scratch folder
	os.RemoveAll(received)
	folder, env, err := w.Sample()
	if err == nil {
		err = preflight.Check(n.job, folder, env, n.Maps)
	}
	if err != nil {
		return err
	}

	r := &ready{Addresses: addresses, Aliases: append(peer.Addresses(), strings.ToLower(host))}
	r.Slots, r.Spare, r.Memory = w.Capacity()
	n.worker.Store(w)
	n.outbox.Put(news{Ready: r})
	<-ctx.Done()
	n.mu.Lock()
	defer n.mu.Unlock()
	n.worker.Store(nil)
	return nil
}

// reachData checks that this machine sees the job's input and output, and joins the output's staging.
func (n *node) reachData(ctx context.Context) (store.Drafter, error) {
	for _, piece := range n.Probes {
		if err := n.probe(ctx, piece); err != nil {
			return nil, unseen("input", piece.URI, err)
		}
	}
	output, err := n.resolver.Resolve(ctx, n.Output)
	if err != nil {
		return nil, unseen("output", n.Output, err)
	}
	drafts, err := output.Store.Branch(ctx, output.Path, n.Tag, func(attempt string, receipt []byte) { n.receipts.Store(attempt, receipt) })
	if errors.Is(err, fs.ErrNotExist) {
		err = errors.New("its folder is not the one that the submitter sees")
	}
	if err != nil {
		return nil, unseen("output", n.Output, err)
	}
	return drafts, nil
}

func (n *node) probe(ctx context.Context, piece split.Piece) error {
	file, err := n.resolver.Resolve(ctx, piece.URI)
	if err != nil {
		return err
	}
	info, err := file.Store.Stat(ctx, file.Path)
	if err == nil && info.Size < piece.FileSize {
		err = fmt.Errorf("the file of that name has %d bytes there, and %d for the submitter", info.Size, piece.FileSize)
	}
	return err
}

func unseen(what, uri string, err error) error {
	fix := problem.FixOf(err)
	if fix == "" && strings.HasPrefix(uri, store.LocalRoot) {
		fix = sharedFix
	} else if fix == "" {
		fix = "name the store by an address that the nodes can reach"
	}
	return problem.New(problem.Launch, "the %s %s cannot be seen: %w", what, uri, err).WithFix("%s", fix)
}

package cluster

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"kozo/internal/conf"
	"kozo/internal/coordinator"
	"kozo/internal/event"
	"kozo/internal/job"
	"kozo/internal/launch"
	"kozo/internal/peer"
	"kozo/internal/store/resolve"
	"kozo/internal/workdir"
)

const (
	shippedText = "the content of a shipped file"
	silence     = 30 * time.Second
)

// A bench is a hub whose launcher and workers the test plays.
type bench struct {
	t   *testing.T
	hub *Hub
	// notices is not buffered: until the test takes one, the user's terminal is held up.
	notices chan string
}

func (b *bench) Print(e event.Event) {
	if notice, ok := e.(event.Notice); ok {
		b.notices <- notice.Text
	}
}

func (b *bench) ok(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
}

func newBench(t *testing.T) *bench {
	b, dir := &bench{t: t, notices: make(chan string)}, t.TempDir()
	j := &job.Job{Conf: conf.New(), WorkerTimeout: silence}
	scratch, err := workdir.NewScratch(dir, "job_1_0001")
	b.ok(err)
	t.Cleanup(func() { b.ok(scratch.Remove()) })
	b.ok(os.WriteFile(filepath.Join(dir, "shipped"), []byte(shippedText), 0o600))
	bundle, err := workdir.NewBundle(t.Context(), resolve.Native(j.Conf, dir), scratch, []workdir.File{{Source: filepath.Join(dir, "shipped"), Name: "shipped"}})
	b.ok(err)
	hosts := make(chan launch.Host)
	stop, err := Start(Config{
		Brief: Brief{Conf: j.Conf}, Job: j, Workers: 2, Bundle: bundle, Coordinator: coordinator.New(coordinator.Plan{Job: j}, b), Logs: dir,
		Lend: func(context.Context) (resolve.Grant, error) { return resolve.Grant{}, nil },
	}, func(ctx context.Context, host launch.Host) error {
		hosts <- host
		<-ctx.Done()
		return nil
	})
	b.ok(err)
	t.Cleanup(stop)
	b.hub = (<-hosts).(*Hub)
	return b
}

// askToJoin says hello, and returns the files that it is sent.
func askToJoin(w *wire[news, order]) (files []byte, err error) {
	err = w.send(news{Hello: &hello{Version: version(), Host: "node"}})
	for o := (order{}); err == nil && !o.Bundled; {
		o, err = w.receive()
		files = append(files, o.Bundle...)
	}
	return files, err
}

// start plays a worker up to its greeting. gone gets what Serve returns.
func (b *bench) start() (w *wire[news, order], conn net.Conn, gone chan error) {
	hubEnd, conn := net.Pipe()
	gone = make(chan error, 1)
	go func() { gone <- b.hub.Serve(dialled{hubEnd}) }()
	_, err := io.WriteString(conn, "Welcome to the node!\nno line feed"+greeting)
	b.ok(err)
	return newWire[news, order](tls.Client(conn, peer.Trusting(b.hub.Key()))), conn, gone
}

// join plays a worker that joins, and then listens. It does not pulse, and gives the hub up as a real one would.
func (b *bench) join() (w *wire[news, order], gone chan error) {
	w, conn, gone := b.start()
	_, err := askToJoin(w)
	b.ok(err)
	b.ok(w.send(news{Ready: &ready{Slots: 1}}))
	go w.watch(b.t.Context(), silence, func(error) { conn.Close() })
	go func() {
		for _, err := w.receive(); err == nil; {
			_, err = w.receive()
		}
	}()
	return w, gone
}

func TestOnlyTheJobCanJoinOrReadItsFiles(t *testing.T) {
	t.Setenv("KOZO_BIND", "127.0.0.1")
	b := newBench(t)
	text, err := b.hub.Listen()
	b.ok(err)
	var issued ticket
	b.ok(json.Unmarshal(text, &issued))
	theirs, err := peer.NewSecret().Mutual()
	b.ok(err)
	otherJob := peer.Trusting(b.hub.Key())
	otherJob.Certificates = theirs.Certificates
	for name, config := range map[string]*tls.Config{"no TLS": nil, "no certificate": peer.Trusting(b.hub.Key()), "another job's secret": otherJob} {
		conn, err := net.Dial("tcp", issued.Addresses[0])
		b.ok(err)
		if config != nil {
			config.ServerName = hubName
			conn = tls.Client(conn, config)
		}
		if files, err := askToJoin(newWire[news, order](conn)); err == nil || len(files) > 0 {
			t.Errorf("with %s: %q, %v", name, files, err)
		}
		conn.Close()
	}

	file := filepath.Join(t.TempDir(), "ticket")
	b.ok(os.WriteFile(file, text, 0o600))
	conn, err := Dial(t.Context(), file)
	b.ok(err)
	defer conn.(io.Closer).Close()
	if files, err := askToJoin(newWire[news, order](conn)); !bytes.Contains(files, []byte(shippedText)) {
		t.Errorf("with the ticket: %q, %v", files, err)
	}
	b.hub.mu.Lock()
	defer b.hub.mu.Unlock()
	if b.hub.named != 1 {
		t.Errorf("%d workers were admitted", b.hub.named)
	}
}

func TestSilentWorkerIsGivenUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		_, gone := newBench(t).join()
		if err, took := <-gone, time.Since(began); !strings.Contains(err.Error(), "silent for 30s") || took < silence || took > silence+time.Second {
			t.Errorf("after %s: %v", took, err)
		}
	})
}

func TestHeldUpTerminalLosesNoWorker(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBench(t)
		w, gone := b.join()
		b.ok(w.send(news{Notice: &event.Notice{Text: "see " + logsMark}}))
		select {
		case err := <-gone:
			t.Error(err)
		case <-time.After(10 * silence):
		}
		if text := <-b.notices; text != "see "+b.hub.config.Logs {
			t.Errorf("the notice is %q", text)
		}
		<-gone
	})
}

func TestWorkerThatNeverSaysHelloGivesUpItsSeat(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBench(t)
		_, _, gone := b.start()
		if err := <-gone; !errors.Is(err, launch.ErrUnfit) || !strings.Contains(err.Error(), "silent") {
			t.Errorf("it went with %v", err)
		}
		_, gone = b.join()
		if text := <-b.notices; !strings.Contains(text, "fewer workers") {
			t.Errorf("the notice is %q", text)
		}
		<-gone
	})
}

func TestAnotherVersionIsRefused(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBench(t)
		w, _, gone := b.start()
		b.ok(w.send(news{Hello: &hello{Version: "other"}}))
		if o, err := w.receive(); !o.Farewell || o.Welcome != nil {
			t.Errorf("it was sent %+v, %v", o, err)
		}
		if err := <-gone; !errors.Is(err, launch.ErrUnfit) || !strings.Contains(b.hub.refusal().Error(), "another version") {
			t.Errorf("it went with %v", err)
		}
	})
}

func TestLogsAreCutShortAndRemoved(t *testing.T) {
	b, dir := &bench{t: t}, t.TempDir()
	b.ok(os.Mkdir(filepath.Join(dir, "files"), 0o700))
	b.ok(os.WriteFile(filepath.Join(dir, "stderr"), []byte("said"), 0o600))
	b.ok(os.WriteFile(filepath.Join(dir, "files", "large"), make([]byte, maxSentLogs), 0o600))
	logs := takeLogs(dir)
	if _, err := os.Stat(dir); err == nil || string(logs["stderr"]) != "said" || !bytes.Contains(logs["files/large"], []byte("cut short")) {
		t.Errorf("stderr is %q, the file has %d bytes, and of the folder: %v", logs["stderr"], len(logs["files/large"]), err)
	}
}

package k8s

import (
	"context"
	"encoding/json"
	"errors"
	"strconv"
	"strings"
	"sync"
	"time"

	"kozo/internal/launch"
	"kozo/internal/store/remote"
)

// round is how long one call watches. The next lists the pods afresh, which makes up for a connection that has died.
const round = time.Minute

// watcher follows the job's pods through one `kubectl get --watch`.
type watcher struct {
	kubectl  *kubectl
	selector string
	mu       sync.Mutex
	pods     map[string]*pod
}

// pod holds the latest news of one pod.
type pod struct {
	name string
	// changed has room for one signal, and one reader at a time.
	changed chan struct{}
	mu      sync.Mutex
	state   podState
	heard   time.Time
}

func (p *pod) latest() podState {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.state
}

func (p *pod) update(change func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change()
	select {
	case p.changed <- struct{}{}:
	default:
	}
}

// follow may be called before or after the first news of the pod.
func (w *watcher) follow(name string) *pod {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.pods == nil {
		w.pods = map[string]*pod{}
	}
	if w.pods[name] == nil {
		w.pods[name] = &pod{name: name, changed: make(chan struct{}, 1), heard: time.Now()}
	}
	return w.pods[name]
}

// watch goes on until ctx is done, or the cluster refuses.
func (w *watcher) watch(ctx context.Context) error {
	for {
		began := time.Now()
		if err := w.watchOnce(ctx); errors.Is(err, launch.ErrUnfit) {
			return err
		}
		if time.Since(began) >= round {
			w.giveUp(began)
		} else if remote.Sleep(ctx, time.Second) != nil {
			return nil
		}
	}
}

func (w *watcher) watchOnce(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, round)
	defer cancel()
	call := w.kubectl.call(ctx, "get", "pods", "--selector="+w.selector, "--watch", "--output-watch-events", "--output=json")
	var stderr strings.Builder
	call.Stderr = &stderr
	stdout, err := call.StdoutPipe()
	if err == nil {
		err = call.Start()
	}
	if err != nil {
		return err
	}
	// With nothing to print, a watch would never notice that this process has been killed.
	if dismiss, err := launch.Guard("sh", "-c", `kill "$0"`, strconv.Itoa(call.Process.Pid)); err == nil {
		defer dismiss()
	}
	defer context.AfterFunc(ctx, func() { stdout.Close() })()
	for events := json.NewDecoder(stdout); ; {
		var event struct {
			Type   string
			Object podState
		}
		if events.Decode(&event) != nil || event.Type == "ERROR" {
			break
		}
		p := w.follow(event.Object.Metadata.Name)
		event.Object.gone = event.Type == "DELETED"
		p.update(func() { p.state, p.heard = event.Object, time.Now() })
	}
	cancel()
	if err := w.kubectl.outcome(call.Wait(), stderr.String()); err != nil {
		return refusal("watch the pods", err)
	}
	return nil
}

// giveUp marks the pods that a whole round has not named: they were deleted between two rounds.
func (w *watcher) giveUp(began time.Time) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, p := range w.pods {
		p.update(func() { p.state.gone = p.state.gone || p.heard.Before(began) })
	}
}

package chaos

import (
	"bufio"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"kozo/test/kozotest"
)

// listen answers the gates until stop is called.
func (r *rig) listen() (stop func()) {
	path := filepath.Join(r.gates, "news")
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		r.tb.Fatal(err)
	}
	news, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		r.tb.Fatal(err)
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		for lines := bufio.NewScanner(news); lines.Scan(); {
			var a arrival
			if _, err := fmt.Sscan(lines.Text(), &a.gate, &a.node); err != nil {
				return
			}
			r.arrive(a)
		}
	}()
	anyway := time.AfterFunc(kozotest.Patience/2, func() { // a worker may have been starved before it joined
		r.mu.Lock()
		defer r.mu.Unlock()
		r.begin()
	})
	return func() {
		anyway.Stop()
		fmt.Fprintln(news)
		<-done
		news.Close()
	}
}

func (r *rig) arrive(a arrival) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case a.gate == "passed":
		r.atGate[a.node]--
	case strings.HasPrefix(a.gate, "queue"):
		r.queued = append(r.queued, a)
	case r.begun:
		r.atGate[a.node]++
		r.pass(a)
	default:
		r.atGate[a.node]++
		if r.held = append(r.held, a); len(r.atGate) == r.job.Workers {
			r.begin()
		}
	}
	r.queued = slices.DeleteFunc(r.queued, r.leaveQueue)
}

func (r *rig) begin() {
	if r.begun {
		return
	}
	if r.begun = true; r.assembled != nil {
		r.assembled()
	}
	for _, a := range r.held {
		r.pass(a)
	}
}

func (r *rig) leaveQueue(a arrival) bool {
	if r.admit != nil && !r.admit(a.node) {
		return false
	}
	order := ""
	if hasNetwork {
		order = r.network.attach(a.node)
	}
	r.answer(a, order)
	return true
}

func (r *rig) pass(a arrival) {
	if strings.Contains(a.gate, "_m_") {
		r.reach(inMap, a.node)
	} else {
		r.reach(inReduce, a.node)
	}
	r.answer(a, r.orders[a.node])
}

func (r *rig) answer(a arrival, order string) {
	// It cannot be opened if whoever waited has been killed.
	if gate, err := os.OpenFile(filepath.Join(r.gates, a.gate), os.O_WRONLY|syscall.O_NONBLOCK, 0); err == nil {
		fmt.Fprintln(gate, order)
		gate.Close()
	}
}

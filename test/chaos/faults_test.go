package chaos

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"syscall"

	"kozo/test/chaos/fakeslurm"
)

// A moment is a kind of step in a job's progress.
type moment string

const (
	// At inMap and inReduce a script waits for the test. At inShuffle map output is half way out of a node.
	inMap     moment = "map"
	inShuffle moment = "shuffle"
	inReduce  moment = "reduce"
)

// A fault strikes at the nth moment of a kind: the node that has got there, or if it is aimed aside, another.
type fault struct {
	harm  string
	at    moment
	nth   int
	aside bool
}

func (f fault) String() string {
	if f.aside {
		return fmt.Sprintf("%s aside at %s %d", f.harm, f.at, f.nth)
	}
	return fmt.Sprintf("%s at %s %d", f.harm, f.at, f.nth)
}

func (f fault) needsNetwork() bool {
	return f.at == inShuffle || slices.Contains(networkHarms, f.harm)
}

var (
	nodeHarms    = []string{"kill", "terminate", "freeze", "return", "return-after-end", "fail", "slow"}
	networkHarms = []string{"isolate", "refuse", "garble"}
	streamHarms  = []string{"flip", "cut"}
)

func randomFault(r *rand.Rand, j job) fault {
	f := fault{harm: pick(r, nodeHarms...), at: inMap, nth: 1 + r.IntN(j.Maps), aside: r.IntN(4) == 0}
	if j.Reduces == 0 {
		return f
	}
	f.harm = pick(r, slices.Concat(nodeHarms, networkHarms, streamHarms, []string{"kill"})...)
	switch when := r.IntN(3); {
	case when == 0 || slices.Contains(streamHarms, f.harm):
		f.at, f.nth, f.aside = inShuffle, 1+r.IntN(3), false
	case when == 1 && !slices.Contains(networkHarms, f.harm):
		f.at, f.nth = inReduce, 1+r.IntN(j.Reduces)
	}
	return f
}

// strike harms a node, and returns the fate of the map output that is leaving it, if any is.
func (r *rig) strike(harm string, number int) fate {
	node := r.cluster.Node(number)
	switch harm {
	case "kill":
		r.find(node.Processes).Worker().Signal(syscall.SIGKILL)
	case "terminate": // as an engine does that wants the node back
		r.find(node.Processes).Worker().Signal(syscall.SIGTERM)
	case "freeze": // for good, so the launcher has to remove it
		frozen := r.find(node.Freeze)
		r.frozen = append(r.frozen, frozen...)
	case "return": // once a worker has been given up
		frozen := r.find(node.Freeze)
		r.untilLoss = append(r.untilLoss, frozen...)
	case "return-after-end":
		frozen := r.find(node.Freeze)
		r.untilEnd[number] = append(r.untilEnd[number], frozen...)
		if err := node.Down(); err != nil {
			r.tb.Error(err)
		}
	case "fail":
		r.orders[number] = "exit 1"
		return delivered
	case "slow":
		r.orders[number] = "sleep 1"
		return delivered
	case "flip":
		return flipped
	case "cut":
		return severed
	default:
		r.links[number] = harm
	}
	return swallowed
}

// judge decides what becomes of bytes between two nodes.
func (r *rig) judge(p passage) fate {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.overhear != nil {
		r.overhear(p)
	}
	switch link := r.links[p.server]; {
	case link == "isolate", r.links[p.client] == "isolate":
		return swallowed
	case link == "refuse":
		return severed
	case !p.isMapOutput():
		return delivered
	case link == "garble":
		return flipped
	}
	return r.reach(inShuffle, p.server)
}

// reach counts a moment on a node, and lets the faults strike that wait for it.
func (r *rig) reach(at moment, node int) (outcome fate) {
	r.reached[at]++
	nth := r.reached[at]
	for _, f := range r.faults {
		if f.at != at || f.nth != nth {
			continue
		}
		victim := node
		if f.aside {
			victim = node%r.job.Workers + 1
		}
		r.struck++
		r.tb.Logf("%s: node %d", f, victim)
		outcome = max(outcome, r.strike(f.harm, victim))
	}
	return outcome
}

// find lets go of mu while it lists processes, which on a loaded machine would hold up the whole network.
func (r *rig) find(list func() (fakeslurm.Processes, error)) fakeslurm.Processes {
	r.mu.Unlock()
	defer r.mu.Lock()
	processes, err := list()
	if err != nil {
		r.tb.Error(err)
	}
	return processes
}

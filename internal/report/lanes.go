package report

import (
	"cmp"
	"container/heap"
	"maps"
	"slices"
	"strconv"
	"strings"

	"kozo/internal/doctor"
	"kozo/internal/history"
)

// Server is one of kozo's workers, or a host in Hadoop's history.
type Server struct {
	// Name is empty for the attempts that were never placed.
	Name   string          `json:"name"`
	Worker *history.Worker `json:"worker,omitempty"`
	// State is a worker's, and Reason says why it was lost or avoided.
	State  history.WorkerState `json:"state,omitempty"`
	Reason string              `json:"reason,omitempty"`
	Load   *history.HostLoad   `json:"load,omitempty"`
	Lanes  []Lane              `json:"lanes"`
}

// Lane is a slot, with its bars in order of their start. A server that ran nothing has an empty one.
type Lane struct {
	Name string `json:"name"`
	Bars []*Bar `json:"bars,omitempty"`
}

// layOut gives every attempt a bar in a lane.
func (v *View) layOut(job *history.Job) {
	servers := map[string]*Server{}
	server := func(name string) *Server {
		if servers[name] == nil {
			servers[name] = &Server{Name: line(name)}
		}
		return servers[name]
	}
	workers := map[string]*Server{}
	if job.Run != nil {
		for _, worker := range job.Run.Workers {
			name := strings.ToLower(worker.Host)
			if job.Run.Cluster != nil || name == "" {
				name = strings.TrimSpace(worker.Name + " " + name)
			}
			s := server(name)
			if load, ok := job.Run.Loads[worker.Name]; ok {
				s.Load = &load
			}
			state, reason := worker.State(job.State)
			workers[worker.Name], s.State, s.Reason = s, state, line(reason)
			s.Worker = &history.Worker{Name: line(worker.Name), Host: line(worker.Host), Slots: worker.Slots, Memory: worker.Memory, Joined: worker.Joined}
		}
	}
	bars := v.bars(job)
	slices.SortStableFunc(bars, func(a, b *Bar) int { return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(a.End, b.End)) })
	slotted, unslotted := map[*Server]map[int][]*Bar{}, map[*Server][]*Bar{}
	for _, s := range workers {
		slotted[s] = map[int][]*Bar{}
		for slot := range min(max(s.Worker.Slots, 1), mostIdleSlots) {
			slotted[s][slot] = nil
		}
	}
	for _, bar := range bars {
		if facts := bar.attempt.Facts; facts != nil && workers[facts.Worker] != nil {
			slots := slotted[workers[facts.Worker]]
			slots[facts.Slot] = append(slots[facts.Slot], bar)
		} else {
			s := server(bar.attempt.Host)
			unslotted[s] = append(unslotted[s], bar)
		}
	}
	for _, finding := range v.Findings {
		if finding.Cause == doctor.IdleHost && len(workers) == 0 {
			for _, host := range finding.Hosts {
				server(host)
			}
		}
	}
	v.Servers = slices.SortedFunc(maps.Values(servers), func(a, b *Server) int { return compareNames(a.Name, b.Name) })
	for _, s := range v.Servers {
		for _, slot := range slices.Sorted(maps.Keys(slotted[s])) {
			s.Lanes = append(s.Lanes, Lane{"slot " + strconv.Itoa(slot), slotted[s][slot]})
		}
		s.Lanes = slices.Concat(s.Lanes, pack(unslotted[s], false), pack(unslotted[s], true))
		if len(s.Lanes) == 0 {
			s.Lanes = []Lane{{}}
		}
	}
}

// mostIdleSlots bounds the empty lanes of one worker, whose slot count is the user's to set.
const mostIdleSlots = 1024

// pack lays the reduces, or else the other bars, into the fewest lanes. Hadoop records no slots.
func pack(bars []*Bar, reduces bool) []Lane {
	label := "map "
	if reduces {
		label = "reduce "
	}
	var lanes []Lane
	var busy, free laneQueue // by the end of the last bar, and by number
	for _, bar := range bars {
		if (bar.Kind == history.Reduce) != reduces {
			continue
		}
		for len(busy) > 0 && busy[0].rank <= bar.Start {
			lane := heap.Pop(&busy).(rankedLane).lane
			heap.Push(&free, rankedLane{int64(lane), lane})
		}
		lane := len(lanes)
		if len(free) > 0 {
			lane = heap.Pop(&free).(rankedLane).lane
		} else {
			lanes = append(lanes, Lane{Name: label + strconv.Itoa(lane)})
		}
		lanes[lane].Bars = append(lanes[lane].Bars, bar)
		heap.Push(&busy, rankedLane{max(bar.End, bar.Start+1), lane}) // A bar of no length must not be hidden.
	}
	return lanes
}

type rankedLane struct {
	rank int64
	lane int
}

// laneQueue is a heap with the lowest rank first.
type laneQueue []rankedLane

func (q laneQueue) Len() int           { return len(q) }
func (q laneQueue) Less(i, j int) bool { return q[i].rank < q[j].rank }
func (q laneQueue) Swap(i, j int)      { q[i], q[j] = q[j], q[i] }
func (q *laneQueue) Push(x any)        { *q = append(*q, x.(rankedLane)) }
func (q *laneQueue) Pop() any {
	last := (*q)[len(*q)-1]
	*q = (*q)[:len(*q)-1]
	return last
}

// compareNames puts node2 before node10, and the empty name last.
func compareNames(a, b string) int {
	if a == "" || b == "" {
		return cmp.Compare(len(b), len(a))
	}
	for x, y := a, b; x != "" && y != ""; {
		m, n := len(x)-len(strings.TrimLeft(x, "0123456789")), len(y)-len(strings.TrimLeft(y, "0123456789"))
		if m == 0 || n == 0 {
			m, n = 1, 1
		}
		if order := cmp.Or(cmp.Compare(m, n), strings.Compare(x[:m], y[:n])); order != 0 {
			return order
		}
		x, y = x[m:], y[n:]
	}
	return strings.Compare(a, b)
}

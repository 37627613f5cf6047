package history

import (
	"time"

	"kozo/internal/counter"
	"kozo/internal/event"
	"kozo/internal/id"
)

// The side file is JSON lines: a sideHeader, a Progress that is padded to a fixed width and rewritten in place, and
// then one sideLine for each fact. Readers skip keys that they do not know, so adding one needs no new version.
const (
	sideFormat    = "kozo-job"
	sideVersion   = 1
	progressWidth = 2048

	jhistSuffix    = ".jhist"
	settingsSuffix = "_conf.xml"
	sideSuffix     = ".kozo.jsonl"
)

type sideHeader struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
	Identity
}

type sideLine struct {
	Plan    *Plan        `json:"plan,omitempty"`
	Cluster *Cluster     `json:"cluster,omitempty"`
	Wait    *Incident    `json:"wait,omitempty"`
	Worker  *Worker      `json:"worker,omitempty"`
	Attempt *sideAttempt `json:"attempt,omitempty"`
	Load    *HostLoad    `json:"load,omitempty"`
	Notice  *Notice      `json:"notice,omitempty"`
	End     *sideEnd     `json:"end,omitempty"`
}

type sideAttempt struct {
	ID string `json:"id"`
	AttemptFacts
}

// sideEnd is written for a job that did not succeed, whose .jhist has no place for counters.
type sideEnd struct {
	Failure        *event.Failure `json:"failure,omitempty"`
	Counters       CounterMap     `json:"counters,omitempty"`
	MapCounters    CounterMap     `json:"map_counters,omitempty"`
	ReduceCounters CounterMap     `json:"reduce_counters,omitempty"`
	NoticesDropped int            `json:"notices_dropped,omitempty"`
}

// CounterMap is counters as JSON shows them: by group, then by name.
type CounterMap map[string]map[string]int64

// NewCounterMap sorts a set into its groups.
func NewCounterMap(set counter.Set) CounterMap {
	groups := CounterMap{}
	for key, value := range set {
		if groups[key.Group] == nil {
			groups[key.Group] = map[string]int64{}
		}
		groups[key.Group][key.Name] = value
	}
	return groups
}

func (m CounterMap) counters() Counters {
	set := counter.Set{}
	for group, values := range m {
		for name, value := range values {
			set[counter.Key{Group: group, Name: name}] = value
		}
	}
	return countersOf(set)
}

// Run is what kozo knows of its own job beyond Hadoop's history.
type Run struct {
	Summary
	Plan Plan
	// Cluster is nil for a run on one machine. Waits are what its engine said that it waited for.
	Cluster *Cluster
	Waits   []Incident
	// Workers are in the order in which they joined.
	Workers []Worker
	// Loads holds the latest load of each worker that reported one, by the worker's name.
	Loads   map[string]HostLoad
	Notices []Notice
	// NoticesDropped counts the notices past the side file's limit.
	NoticesDropped int
	// Failure is set if the job ended without success.
	Failure *event.Failure
}

// Summary is a job in brief. Reading it costs the same for a job of any size.
type Summary struct {
	Identity
	Progress
}

// Identity is what is known of a job at its submission.
type Identity struct {
	ID     id.Job `json:"id"`
	Name   string `json:"name"`
	User   string `json:"user"`
	Output string `json:"output,omitempty"`
	Submit Millis `json:"submit_ms,omitempty"`
}

// Progress is how far a job had got when it was last heard of.
type Progress struct {
	State       State  `json:"state"`
	Updated     Millis `json:"updated_ms,omitempty"`
	Launch      Millis `json:"launch_ms,omitempty"`
	Finish      Millis `json:"finish_ms,omitempty"`
	Maps        int    `json:"maps"`
	Reduces     int    `json:"reduces"`
	MapsDone    int    `json:"maps_done"`
	ReducesDone int    `json:"reduces_done"`
	// Map and Reduce are shares from 0 to 1.
	Map    float64 `json:"map_progress"`
	Reduce float64 `json:"reduce_progress"`
	// Active is the number of attempts that were running.
	Active    int   `json:"active_attempts"`
	BytesRead int64 `json:"input_bytes_read,omitempty"`
	// Status is the latest reporter:status message.
	Status string `json:"status,omitempty"`
}

// Elapsed is how long the job ran, or has run by now.
func (s Summary) Elapsed(now time.Time) time.Duration {
	if s.State == Running {
		return s.Submit.Until(millis(now))
	}
	return s.Submit.Until(s.Updated)
}

// Plan is the size of a job's input.
type Plan struct {
	Files      int   `json:"files"`
	InputBytes int64 `json:"input_bytes"`
}

// HostLoad is how busy a worker's whole machine was, from when the worker joined until Time.
type HostLoad struct {
	Worker string `json:"worker"`
	Time   Millis `json:"time_ms"`
	// Busy and IOWait are shares of all the cores' time.
	Busy         float64 `json:"busy"`
	IOWait       float64 `json:"io_wait"`
	SwappedBytes int64   `json:"swapped_bytes"`
}

// Notice is something that the user was told while the job ran.
type Notice struct {
	Time    Millis `json:"time_ms"`
	Warning bool   `json:"warning,omitempty"`
	Text    string `json:"text"`
}

// AttemptFacts is where an attempt ran, and once it has ended, what was measured of it.
type AttemptFacts struct {
	Worker string `json:"worker"`
	Slot   int    `json:"slot"`
	// Input is a map's split, as URI:start+length.
	Input            string           `json:"input,omitempty"`
	ScriptCPU        time.Duration    `json:"script_cpu_ns,omitempty"`
	ScriptPeakMemory int64            `json:"script_peak_bytes,omitempty"`
	InputStall       time.Duration    `json:"input_stall_ns,omitempty"`
	DistinctKeys     int64            `json:"distinct_keys,omitempty"`
	HeavyKeys        []event.KeyCount `json:"heavy_keys,omitempty"`
	StderrTail       string           `json:"stderr_tail,omitempty"`
	Failure          *event.Failure   `json:"failure,omitempty"`
}

// Package event is the one stream in which a coordinator tells of its job. The progress bar, Hadoop's log lines and
// the history are printers of it.
//
// A stream is Submitted, Planned, Launched, then workers, attempts, progress and notices, and last Ended. A job that fails
// early leaves out Launched. Trouble in clearing up comes as notices after Ended, to the face's printer alone.
package event

import (
	"time"

	"kozo/internal/counter"
	"kozo/internal/id"
)

// Event is one of this package's structs, by value. Printers may keep it, and must not change it.
type Event interface{ isEvent() }

// Printer takes a job's events in order, one call at a time, and should not block.
type Printer interface{ Print(Event) }

// Printers hands each event to every printer in turn.
type Printers []Printer

// Print implements Printer.
func (ps Printers) Print(e Event) {
	for _, p := range ps {
		p.Print(e)
	}
}

// State is how an attempt or a job ended.
type State string

// The ways to end, spelt as in Hadoop's histories.
const (
	Succeeded State = "SUCCEEDED"
	Failed    State = "FAILED"
	Killed    State = "KILLED"
)

// Submitted opens the stream.
type Submitted struct {
	Time       time.Time
	Job        id.Job
	Name, User string
	// Output is the output folder's URI.
	Output string
	// Properties are the job's settings with secrets masked.
	Properties map[string]string
}

// Planned gives the job's size.
type Planned struct {
	Time          time.Time
	Maps, Reduces int
	Files         int
	InputBytes    int64
}

// Launched says that the job has passed its checks, and that its workers have been asked for.
type Launched struct {
	Time time.Time
	// Engine is empty for a run on this machine.
	Engine  string
	Workers int
}

// Waiting says what a cluster's engine waits for before it starts more workers.
type Waiting struct {
	Time   time.Time
	Reason string
}

// WorkerJoined precedes the worker's first attempt.
type WorkerJoined struct {
	Time       time.Time
	Name, Host string
	Slots      int
	Memory     int64
}

// WorkerLost follows the end, as killed, of the attempts that the worker was running. Its name is not used again.
type WorkerLost struct {
	Time         time.Time
	Name, Reason string
	// Outputs are the maps that had succeeded there and whose output is gone. They run again if a reduce needs them.
	Outputs []id.Attempt
}

// WorkerAvoided says that a worker gets no more tasks, because they keep failing there.
type WorkerAvoided struct {
	Time         time.Time
	Name, Reason string
}

// AttemptStarted places an attempt in a worker's slot.
type AttemptStarted struct {
	Time    time.Time
	Attempt id.Attempt
	Worker  string
	Slot    int
	// Input is a map's split, as Hadoop prints it: URI:start+length.
	Input string
	// Speculative marks a second attempt at a task that is running slowly. Local marks a map whose input is on its host.
	Speculative, Local bool
}

// AttemptEnded follows each AttemptStarted once.
type AttemptEnded struct {
	Time    time.Time
	Attempt id.Attempt
	State   State
	// Failure is set if the state is Failed. Final says that the task has no attempts left.
	Failure *Failure
	Final   bool
	// Reason says why an attempt was killed while the job went on.
	Reason string
	Outcome
}

// Outcome is what a worker measured of one attempt.
type Outcome struct {
	// ScriptDone is when a map's script ended and its sort began. ShuffleDone is when a reduce had fetched its input,
	// and SortDone when that was ready to be read.
	ScriptDone, ShuffleDone, SortDone time.Time
	Counters                          counter.Set
	// ScriptCPU and ScriptPeakMemory cover the scripts and the children that they waited for.
	ScriptCPU        time.Duration
	ScriptPeakMemory int64
	// InputStall is how long the script's stdin was full: time in which the engine waited for the script.
	InputStall time.Duration
	// DistinctKeys is the number of different keys that a mapper printed: what a combiner could cut its output to.
	// A key counts once for each time that the map's sort buffer filled.
	DistinctKeys int64
	// HeavyKeys are the keys of a reduce that had the most records, the heaviest first.
	HeavyKeys []KeyCount
	// Status is the last reporter:status message.
	Status     string
	StderrTail string
}

// KeyCount is a key, cut to 200 bytes and made valid UTF-8, and its number of records.
type KeyCount struct {
	Key     string `json:"key"`
	Records int64  `json:"records"`
}

// HostLoad is how busy a worker's whole machine has been since the worker joined. It comes every few seconds, and
// once more before the end, except in a job too short to measure.
type HostLoad struct {
	Time   time.Time
	Worker string
	// Busy and IOWait are shares of all the cores' time.
	Busy, IOWait float64
	// SwappedBytes went to or came from swap.
	SwappedBytes int64
}

// Failure explains why an attempt or a job failed. Only Summary is always set.
type Failure struct {
	// Summary is one line, such as "the mapper exited with status 1".
	Summary string `json:"summary"`
	Attempt string `json:"attempt,omitempty"`
	Command string `json:"command,omitempty"`
	// Input names the file and lines, or the partition, that the task read.
	Input string `json:"input,omitempty"`
	// Stderr is the end of the script's own stderr.
	Stderr string `json:"stderr,omitempty"`
	Cause  string `json:"cause,omitempty"`
	Fix    string `json:"fix,omitempty"`
	// Replay is the command that runs the task again.
	Replay string `json:"replay,omitempty"`
	// Timeout is the limit that a script went past without progress.
	Timeout time.Duration `json:"timeout_ns,omitempty"`
}

// Progress comes several times a second while tasks run.
type Progress struct {
	Time time.Time
	// Map and Reduce are the shares done, from 0 to 1.
	Map, Reduce           float64
	MapsDone, ReducesDone int
	// InputBytes is how much of the input the maps have read.
	InputBytes int64
	// Counters are the totals of the tasks that have succeeded so far.
	Counters counter.Set
	// Status is the latest reporter:status message of a running attempt.
	Status string
}

// Notice is something that the user should know and that does not stop the job.
type Notice struct {
	Time time.Time
	// Topic, if set, is shared by notices of which only the first is told.
	Topic   string
	Warning bool
	Text    string
}

// Ended closes the stream.
type Ended struct {
	Time  time.Time
	State State
	// Failure is set unless the job succeeded.
	Failure *Failure
	// Counters is the sum of MapCounters, ReduceCounters and the job's own counters.
	Counters, MapCounters, ReduceCounters counter.Set
}

func (Submitted) isEvent()      {}
func (Planned) isEvent()        {}
func (Launched) isEvent()       {}
func (Waiting) isEvent()        {}
func (WorkerJoined) isEvent()   {}
func (WorkerLost) isEvent()     {}
func (WorkerAvoided) isEvent()  {}
func (AttemptStarted) isEvent() {}
func (AttemptEnded) isEvent()   {}
func (HostLoad) isEvent()       {}
func (Progress) isEvent()       {}
func (Notice) isEvent()         {}
func (Ended) isEvent()          {}

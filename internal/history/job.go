// Package history writes a job's record as it runs, and reads the records of kozo and of every Hadoop since 0.18
// into one model.
//
// A kozo job leaves three files:
//
//	<id>.jhist       "Avro-Binary\n", the schema on one line, then bare Avro events
//	<id>_conf.xml    the settings, with secrets masked
//	<id>.kozo.jsonl  what Hadoop does not record; docs/history.md gives the format
//
// Hadoop's histories are that binary form, the same events as JSON, or lines of KEY="value" pairs.
package history

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"kozo/internal/id"
)

// Millis is a time in milliseconds since the epoch, on the clock of the host that noted it. 0 is unknown.
type Millis int64

func millis(t time.Time) Millis {
	if t.IsZero() {
		return 0
	}
	return Millis(t.UnixMilli())
}

// Time is m in the local zone.
func (m Millis) Time() time.Time { return time.UnixMilli(int64(m)) }

// Until is the time from m to end. It is 0 if either is unknown, or if clocks disagree about their order.
func (m Millis) Until(end Millis) time.Duration {
	if m <= 0 || end < m {
		return 0
	}
	return time.Duration(end-m) * time.Millisecond
}

// State is how far a job, a task or an attempt has got.
type State string

// A record with no end is Unfinished. For a job in the data directory, its lock says whether that means Running
// or Died. Errored is Hadoop's end for a job whose master met an error of its own.
const (
	Unfinished State = "UNFINISHED"
	Running    State = "RUNNING"
	Died       State = "DIED"
	Succeeded  State = "SUCCEEDED"
	Failed     State = "FAILED"
	Killed     State = "KILLED"
	Errored    State = "ERROR"
)

// Ended reports whether an end was recorded.
func (s State) Ended() bool { return s == Succeeded || s == Failed || s == Killed || s == Errored }

// Kind is what a task does.
type Kind string

// Only Hadoop before 0.23 has Setup and Cleanup tasks.
const (
	Map     Kind = "map"
	Reduce  Kind = "reduce"
	Setup   Kind = "setup"
	Cleanup Kind = "cleanup"
)

// Format is how a history was written.
type Format string

// The formats, oldest first.
const (
	TextUnescaped Format = "text-unescaped"
	Text          Format = "text"
	TextBundle    Format = "text-bundle"
	AvroJSON      Format = "avro-json"
	AvroBinary    Format = "avro-binary"
)

// Job is all that a history says of one job.
type Job struct {
	ID                id.Job
	Name, User, Queue string
	// ConfPath is where the job's settings were when it ran.
	ConfPath string
	State    State
	// Error is why the job did not succeed, where the history says.
	Error                  string
	Submit, Launch, Finish Millis
	// Maps and Reduces were declared at the launch, and are unknown without one.
	Maps, Reduces int
	Uber          bool
	// Masters are the starts of YARN's application master. More than one is a restart.
	Masters []Master
	// Tasks are in the order of their first records. A task that never started may be missing.
	Tasks []*Task
	// Counters, MapCounters and ReduceCounters come from the job's end, and may be empty. See Totals.
	Counters, MapCounters, ReduceCounters Counters
	// Settings is nil if no configuration came with the history.
	Settings map[string]string
	// Run is the side file's facts, and nil without one.
	Run *Run

	Format Format
	// Path is the file that was read, if it was a file.
	Path string
	// LogsDir holds the attempts' logs. It is empty for a job that is not in the data directory.
	LogsDir string
	// Stops has an entry for each of the job's files that could not be read to its end.
	Stops []Stop
}

// Master is one start of a job's application master.
type Master struct {
	Start Millis
	Host  string
}

// Task is one map or reduce. Its state is that of its last record, since a finished map can be lost and run again.
type Task struct {
	ID            string
	Kind          Kind
	State         State
	Start, Finish Millis
	// Locations is the hosts that hold a map's split, with commas between them.
	Locations string
	Error     string
	Counters  Counters
	Attempts  []*Attempt
}

// Number is the task's number among those of its kind, or -1 if its id is damaged.
func (t *Task) Number() int {
	number, err := strconv.Atoi(t.ID[strings.LastIndexByte(t.ID, '_')+1:])
	if err != nil {
		return -1
	}
	return number
}

// IsSpeculative also knows a second attempt by its starting while another ran, since most histories do not say.
func (a *Attempt) IsSpeculative() bool {
	for _, other := range a.Task.Attempts {
		if other.Start > 0 && other.Start < a.Start &&
			(other.State == Unfinished || a.Start < cmp.Or(other.FirstFinish, other.Finish) && other.State != Failed) {
			return true
		}
	}
	return a.Speculative
}

// NodeLocal is the Locality of a map that ran on a host that holds its input.
const NodeLocal = "NODE_LOCAL"

// speculative is Hadoop's mark on a second attempt at a slow task.
const speculative = "SPECULATIVE"

// Attempt is one try at a task.
type Attempt struct {
	ID    string
	Task  *Task
	State State
	// Start is unknown for an attempt that was killed while it waited.
	Start, Finish Millis
	// MapDone is when a map began its last sort. ShuffleDone and SortDone divide a reduce.
	MapDone, ShuffleDone, SortDone Millis
	// FirstFinish is when the attempt had succeeded, if its output was lost afterwards and it ended a second time.
	FirstFinish Millis
	// Host is in lower case with no rack, prefix or port, and empty if unknown.
	Host                string
	Container, Locality string
	Speculative         bool
	// WentWithWorker marks an attempt of kozo's that was killed, or lost its output, when its worker was lost.
	WentWithWorker bool
	// Status is the attempt's last status message.
	Status, Error string
	Counters      Counters
	// Facts is nil without a side file.
	Facts *AttemptFacts
}

const (
	historyFile = "history"
	sideFile    = "side file"
)

// Stop is the place past which a file could not be read.
type Stop struct {
	// File is "history" or "side file".
	File string `json:"file"`
	// Offset is where the unread record starts, counted after decompression. Records came before it.
	Offset  int64  `json:"offset"`
	Records int    `json:"records"`
	Reason  string `json:"reason"`
}

func (s Stop) String() string {
	return fmt.Sprintf("the %s stops at byte %d, after %d records: %s", s.File, s.Offset, s.Records, s.Reason)
}

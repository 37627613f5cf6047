// Package job turns Hadoop Streaming's options into a validated description of a job.
package job

import (
	"time"

	"kozo/internal/conf"
	"kozo/internal/input"
	"kozo/internal/keyspec"
	"kozo/internal/output"
	"kozo/internal/record"
	"kozo/internal/split"
)

// Job is all that decides a job's answer. It is derived from Conf alone, and nothing changes it afterwards.
type Job struct {
	Conf *conf.Conf
	Name string
	// Dir is the caller's folder.
	Dir string
	// Face says where the bare paths among Inputs, Output and Shipped are.
	Face Face

	// Inputs are names and globs as the user wrote them, in order, with lists taken apart.
	Inputs []string
	Split  split.Settings
	Input  input.Settings

	Output      string
	Format      output.Settings
	MarkSuccess bool

	// Combiner is nil if there is none, and in a map-only job. It always has Args or Builtin.
	Mapper, Reducer Stage
	Combiner        *Stage
	Reduces         int
	Order           keyspec.Order
	// Partitioning says which applies: Partitioner for Hashed, or Leading for Balanced.
	Partitioning Partitioning
	Partitioner  keyspec.Partitioner
	Leading      keyspec.Leading

	Shipped []Shipped
	// Env is the NAME=value pairs of -cmdenv.
	Env []string
	// Isolate turns off the shipping of files that the commands name.
	Isolate bool

	MapAttempts, ReduceAttempts int
	// Timeout is how long an attempt may go without progress; 0 is for ever.
	Timeout time.Duration
	// SortBytes is io.sort.mb, or 0 if it is not set.
	SortBytes int64

	// SpeculateMaps and SpeculateReduces allow a second attempt at a slow task, on another worker.
	SpeculateMaps, SpeculateReduces bool
	// WorkerFailures is how many attempts may fail on a worker before it is avoided.
	WorkerFailures int
	// WorkerTimeout is how long a worker may be silent before it counts as lost.
	WorkerTimeout time.Duration
	// WorkerPorts are the first and last port to listen on, or zeros for any.
	WorkerPorts [2]int
	// WorkerBinary is the absolute path of the program to ship, or empty for this one.
	WorkerBinary string

	// Warnings are about settings that are accepted but are unlikely to do what the user meant.
	Warnings []string

	environment []string
}

// Face is the command through which a job was given.
type Face int

const (
	// Native is kozo run: options come in any order, and a bare path is local.
	Native Face = iota
	// Hadoop is hadoop jar and mapred streaming: generic options come first, and a bare path is on fs.defaultFS.
	Hadoop
)

// Partitioning is how records are shared among the reducers.
type Partitioning int

const (
	// Hashed is one of Hadoop's partitioners.
	Hashed Partitioning = iota
	// Balanced cuts the sorted keys into ranges of about equal size.
	Balanced
	// Explicit takes the reducer's number from the first field of each line that the mapper prints.
	Explicit
)

// Role is a stage's place in a job, spelt as its option is.
type Role string

// The roles, in the order in which a record meets them.
const (
	Mapper   Role = "mapper"
	Combiner Role = "combiner"
	Reducer  Role = "reducer"
)

// Stages lists the stages that the job has, in order.
func (j *Job) Stages() []*Stage {
	stages := []*Stage{&j.Mapper}
	if j.Combiner != nil {
		stages = append(stages, j.Combiner)
	}
	if j.Reduces > 0 {
		stages = append(stages, &j.Reducer)
	}
	return stages
}

// Stage is a mapper, a combiner or a reducer: a script, or else a class that kozo has built in.
type Stage struct {
	Role Role
	// Command is as the user wrote it, and Args is Command split by Hadoop's rules. Args is nil for a class.
	Command string
	Args    []string
	// Builtin makes the class's filter in front of out. It is nil for a script and for the identity classes.
	Builtin func(out record.Sink) record.Filter

	// InputSeparator goes between key and value on the script's stdin. OmitKey sends a mapper the value alone.
	InputSeparator string
	OmitKey        bool
	// Output divides the lines that the script prints.
	Output record.Fields
	// IgnoreExit lets the script exit with any status.
	IgnoreExit bool
	// ReporterPrefix starts the lines of the script's stderr that give a counter or a status.
	ReporterPrefix string
}

// Shipped is a file, folder or archive that each task finds in its working folder.
type Shipped struct {
	// Source is a URI with nothing escaped, or a bare path on the default store.
	Source string
	// Name is its name in the working folder.
	Name   string
	Unpack bool
}

// Package task runs one attempt at a map or a reduce: it feeds the script, takes what it prints, and counts.
package task

import (
	"kozo/internal/balance"
	"kozo/internal/event"
	"kozo/internal/id"
	"kozo/internal/job"
	"kozo/internal/shuffle"
	"kozo/internal/split"
	"kozo/internal/store"
	"kozo/internal/workdir"
)

// Setup is what all the attempts on one machine share. Nothing in it changes once a slot has it.
type Setup struct {
	Job      *job.Job
	Resolver store.Resolver
	Staging  store.Staging
	Files    *workdir.Cache
	// Env is the scripts' environment, apart from each task's own variables. No name occurs twice.
	Env []string
	// Runs keeps the maps' output, and Scratch is where other runs spill.
	Runs    *shuffle.Store
	Scratch string
	// MaxRecord is the longest line that an attempt will hold.
	MaxRecord int
	PipeSize  int
	// Cores is how many attempts the machine is meant to run at once.
	Cores int
	// LogDir names the folder for an attempt's stderr and the files that it leaves.
	LogDir func(id.Attempt) string
	// Notify may be called from any goroutine.
	Notify func(event.Notice)
	// Probe is nil in a real run.
	Probe Probe
}

// Assignment asks for one attempt.
type Assignment struct {
	Attempt id.Attempt
	Slot    int
	// Split is a map's input.
	Split split.Split
	// Sampling, for a map, and Range, for a reduce, are set under the balanced partitioner.
	Sampling balance.Sampling
	Range    shuffle.Range
	// Last says that a failure would end the job, so it is worth explaining in full.
	Last bool
}

// Report is how an attempt ended.
type Report struct {
	Attempt id.Attempt
	State   event.State
	Failure *event.Failure
	// Hopeless says that another attempt would fail alike, or that one is no longer safe.
	Hopeless bool
	// Unseparated counts a mapper's lines that had no separator.
	Unseparated int64
	// Samples describe a map's output under the balanced partitioner.
	Samples []balance.Sample
	event.Outcome
}

// Status is how far a running attempt has got.
type Status struct {
	Attempt id.Attempt
	// Done is the share of its input that it has read.
	Done    float64
	Message string
}

// Sorted is sorted records: a map's output, or a reduce's input.
type Sorted struct {
	// Runs are in input order.
	Runs []shuffle.Run
	// Disordered says that a combiner printed keys out of order.
	Disordered bool
}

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
	Drafts   store.Drafter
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
	// Sampling is set for a map under the balanced partitioner.
	Sampling balance.Sampling
	// A reduce's input is its Portion of the output in the Manifest.
	Portion  Portion
	Manifest Manifest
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
	// Unfetched is set for a reduce that counts as killed because it could not get its input.
	Unfetched *Unfetched
	// Receipt stands for the files that a remote worker has written, if there are any.
	Receipt []byte
	event.Outcome
}

// Status is how far a running attempt has got.
type Status struct {
	Attempt id.Attempt
	// Done is the share of its input that it has read.
	Done float64
	// Size is the bytes of a reduce's input, once it has them.
	Size    int64
	Message string
}

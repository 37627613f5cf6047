// Package cluster joins a coordinator to workers on other machines. A Hub is the coordinator's end, and Work is the
// whole life of a worker.
//
// They speak gobs over TLS, on a channel from the launcher or a connection that the worker has dialled:
//
//	worker                          hub
//	hello                       →
//	                            ←   welcome, the bundle of files
//	ready, or a refusal         →
//	reports and notices         ↔   orders
//	                            ←   farewell
//	gone, once it has tidied    →
//
// From the welcome on, both send a pulse at intervals, and each gives the other up after a time of silence. There is
// no reconnecting: a worker that has lost the hub exits, so it cannot return with a stale view of the job.
package cluster

import (
	"runtime/debug"
	"time"

	"kozo/internal/conf"
	"kozo/internal/event"
	"kozo/internal/exchange"
	"kozo/internal/id"
	"kozo/internal/peer"
	"kozo/internal/split"
	"kozo/internal/store/resolve"
	"kozo/internal/task"
	"kozo/internal/workdir"
	"kozo/internal/worker"
)

const (
	// greeting opens a worker's stdout. Whatever a site's login scripts print before it is skipped.
	greeting = "\x00kozo worker\n"
	// hubName is the name by which workers dial the hub.
	hubName = "coordinator"
	// greetingTime is how long each end waits for the other before it knows the job's own time-out.
	greetingTime = time.Minute
)

// version must be the same at both ends, so the protocol needs no other.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		return info.Main.Version
	}
	return ""
}

// ticket is what a worker needs to dial the hub.
type ticket struct {
	Secret    peer.Secret
	Addresses []string
}

type hello struct{ Version, Host string }

// Brief is what every worker is told of its job.
type Brief struct {
	ID     id.Job
	Conf   *conf.Conf
	Limits worker.Limits
	// Maps is about how many each worker will run.
	Maps int
	// Output is the output folder's URI, and Tag names its staging.
	Output, Tag string
	// Probes are pieces of the input by which a worker checks that it sees the same files.
	Probes []split.Piece
}

type welcome struct {
	Brief
	Name   string
	Secret peer.Secret
	Files  []workdir.File
}

// order is a message from the hub. One with nothing set is a pulse.
type order struct {
	Welcome *welcome
	Grant   *resolve.Grant
	// Bundle is the next bytes of the job's files, and Bundled follows the last.
	Bundle  []byte
	Bundled bool
	// Peers is news since the last order, and is taken before the rest.
	Peers []exchange.Peer
	Start *task.Assignment
	// Kill has slots, and Prefetch and Forget have partitions.
	Kill, Prefetch, Forget []int
	Farewell               bool
}

type ready struct {
	Slots, Spare int
	Memory       int64
	// Aliases are the machine's names and IP addresses. Addresses are where its map output is served.
	Aliases, Addresses []string
}

type pulse struct {
	Running []task.Status
	Load    *event.HostLoad
}

type report struct {
	task.Report
	// Sent is by the worker's clock, as the report's times are.
	Sent time.Time
	// Logs has the files of the attempt's log folder.
	Logs map[string][]byte
}

// news is a message from a worker, with one field set.
type news struct {
	Hello   *hello
	Ready   *ready
	Refusal *event.Failure
	Pulse   *pulse
	Report  *report
	Notice  *event.Notice
	Gone    bool
}

// Package launch is what the engines' launchers share. A launcher only starts and stops workers: it knows nothing of
// tasks, and success is judged by kozo's own protocol, never by an engine's exit status.
//
// A worker is this program, started in one of two ways:
//
//	kozo worker --key KEY       speaks on its stdin and stdout; KEY is public
//	kozo worker --ticket FILE   dials the coordinator; FILE holds the job's secret
//
// It speaks first. It exits 0 if the job has ended or the coordinator cannot be reached, and 1 if another worker should
// take its place. Its scripts inherit its environment, and its scratch folder is in $TMPDIR unless the job names one.
package launch

import (
	"context"
	"io"

	"kozo/internal/conf"
	"kozo/internal/id"
	"kozo/internal/job"
)

// Launcher readies an engine for a job, or refuses a set-up that cannot work. It starts nothing yet, and fills in the
// request's CPUs and Memory where it has defaults of its own, since the workers size themselves by those.
type Launcher func(context.Context, *Request) (Run, error)

// Run keeps the workers running until ctx is done, and then removes all that it made. It returns sooner, with the
// reason, once no worker is left and no more will come.
type Run func(context.Context, Host) error

// Request is a job's wish for workers.
type Request struct {
	job.Cluster
	Conf *conf.Conf
	// Binary is the program to ship.
	Binary string
}

// Host is the job that the workers are for. It is safe for concurrent use.
type Host interface {
	ID() id.Job
	// Key is the value of a worker's --key.
	Key() string
	// Serve speaks with the worker on a channel until it has gone, closes the channel, and says why it went. An error
	// that matches ErrUnfit says that another worker in its place would fare no better.
	Serve(Channel) error
	// Listen serves the workers that dial in, and returns the content of their --ticket file.
	Listen() (ticket []byte, err error)
	// Waiting tells the user what the engine is waiting for. A repeat is not told again.
	Waiting(reason string)
	// Warn tells the user why the job has to go on with fewer workers, once it has any.
	Warn(error)
	// Log is the file for what the engine's client prints, shown by `kozo logs`.
	Log() io.Writer
}

// Channel is a worker's stdin and stdout. Close ends the worker, if need be by force, and unblocks Read and Write.
type Channel interface {
	io.ReadWriteCloser
	// Stderr is the end of what the worker and the engine's client have printed there. It is complete after Close.
	Stderr() string
}

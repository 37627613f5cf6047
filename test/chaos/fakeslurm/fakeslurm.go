// Package fakeslurm lets `kozo run --on slurm` start real workers on this machine, with no Slurm and no root.
//
// Each srun gets a new node, numbered from 1 in the order of asking, so a worker that replaces a lost one is on a node
// of its own. A node's worker and scripts have its number in $NODE, and its private folder in $TMPDIR. All nodes have
// this machine's name.
package fakeslurm

import (
	_ "embed"
	"errors"
	"os"
	"path/filepath"
	"syscall"

	"kozo/internal/show"
)

//go:embed srun.sh
var srun string

// Cluster is a folder with Slurm's commands and the nodes' files.
type Cluster struct{ dir string }

// New makes a cluster in dir, an absolute path, whose nodes run the program kozo.
//
// Each srun runs the shell lines of prolog before it starts its node. They may export variables for that node, or wait
// as a queue would, and must leave stdin and stdout alone.
func New(dir, kozo, prolog string) (*Cluster, error) {
	err := errors.Join(os.MkdirAll(filepath.Join(dir, "bin"), 0o700), os.MkdirAll(filepath.Join(dir, "nodes"), 0o700))
	// A child forked now would inherit an open script, and running that would fail with "text file busy".
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	for name, text := range map[string]string{
		"bin/srun":    srun,
		"bin/sinfo":   "#!/bin/sh\necho 'main* 1000 1 1024'\n",
		"bin/squeue":  "#!/bin/sh\n",
		"bin/scancel": "#!/bin/sh\n",
		"prolog":      prolog + "\n",
		"worker":      "#!/bin/sh\nexec " + show.Command(kozo) + ` "$@"` + "\n",
	} {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o700))
	}
	return &Cluster{dir}, err
}

// Bin is the folder to put first on PATH.
func (c *Cluster) Bin() string { return filepath.Join(c.dir, "bin") }

// Options send a job to the cluster. A worker has one slot unless --worker-cpus says otherwise. What is shipped is a
// script that runs kozo, which costs much less than a copy for each node.
func (c *Cluster) Options() []string {
	return []string{"--on", "slurm", "-D", "kozo.worker.binary=" + filepath.Join(c.dir, "worker")}
}

// Files lists what is in the nodes' private folders.
func (c *Cluster) Files() []string {
	paths, _ := filepath.Glob(filepath.Join(c.dir, "nodes", "*", "*")) // a folder that cannot be read lists nothing
	return paths
}

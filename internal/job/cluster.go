package job

// Cluster asks an engine for workers. A zero field leaves the choice to the engine.
type Cluster struct {
	// Engine is yarn, slurm or k8s, and empty for a run on this machine.
	Engine  string
	Workers int
	// Memory and CPUs are for each worker and its scripts.
	Memory int64
	CPUs   int
	// Queue is YARN's. Partition and Account are Slurm's. Namespace and Image are Kubernetes'.
	Queue, Partition, Account, Namespace, Image string
	// Options are passed to the engine's client as they are.
	Options []string
}

package slurm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"

	"kozo/internal/job"
	"kozo/internal/launch"
	"kozo/internal/problem"
	"kozo/internal/show"
)

const (
	mib = 1 << 20
	// memoryPerCPU is the most that a worker asks for by default.
	memoryPerCPU = 2 << 30
	// unscheduledMemory is taken for a CPU's share where Slurm does not count memory.
	unscheduledMemory = 1 << 30
)

// room is where workers may run: a partition, or the allocation in which kozo runs.
type room struct {
	nodes int
	// cpus and memory are what the smallest node offers.
	cpus   int
	memory int64
	// names is set for an allocation.
	names []string
}

func (r room) allocated() bool { return r.names != nil }

func findRoom(ctx context.Context, wish job.Cluster) (room, error) {
	if os.Getenv("SLURM_JOB_ID") != "" {
		return allocation(ctx, wish)
	}
	listing, err := ask(ctx, "sinfo", "--all", "--noheader", "--exact", "--format=%P %D %c %m")
	if err != nil {
		return room{}, problem.New(problem.Launch, "%w: %w", launch.ErrUnfit, err).WithFix("Run kozo where sinfo lists the cluster.")
	}
	wanted := strings.Split(cmp.Or(wish.Partition, os.Getenv("SLURM_PARTITION")), ",")
	return smallest(listing, func(partition string) bool {
		name, isDefault := strings.CutSuffix(partition, "*")
		return slices.Contains(wanted, name) || isDefault && wanted[0] == ""
	}), nil
}

// smallest sums up the chosen partitions in a listing by sinfo. If there are none it gives a modest node: whether
// the partition exists is for srun to say.
func smallest(listing string, chosen func(partition string) bool) room {
	var r room
	for line := range strings.Lines(listing) {
		var partition string
		var nodes, cpus int
		var megabytes int64
		if _, err := fmt.Sscan(line, &partition, &nodes, &cpus, &megabytes); err != nil || nodes == 0 || !chosen(partition) {
			continue
		}
		// A tenth of the memory is left for what a site keeps back. Where memory is not scheduled, a node claims 1 MB.
		memory := megabytes * mib / 10 * 9
		if megabytes == 1 {
			memory = int64(cpus) * unscheduledMemory
		}
		r = room{nodes: r.nodes + nodes, cpus: min(cmp.Or(r.cpus, cpus), cpus), memory: min(cmp.Or(r.memory, memory), memory)}
	}
	if r.nodes == 0 {
		return room{nodes: 1, cpus: 1, memory: unscheduledMemory}
	}
	return r
}

func allocation(ctx context.Context, wish job.Cluster) (room, error) {
	for _, setting := range [][2]string{{"partition", wish.Partition}, {"account", wish.Account}} {
		name, wanted := setting[0], setting[1]
		if actual := os.Getenv("SLURM_JOB_" + strings.ToUpper(name)); wanted != "" && !slices.Contains(strings.Split(wanted, ","), actual) {
			return room{}, problem.New(problem.Launch, "%w: kozo runs inside Slurm job %s, whose %s is %q and not %q",
				launch.ErrUnfit, os.Getenv("SLURM_JOB_ID"), name, actual, wanted).
				WithFix("Give --%s to salloc or sbatch, or run kozo on a login node.", name)
		}
	}
	granted, err := ask(ctx, "squeue", "--noheader", "--jobs="+os.Getenv("SLURM_JOB_ID"), "--states=RUNNING", "--Format=NodeList:|,tres-alloc:")
	nodes, resources, running := strings.Cut(ownLine(granted, os.Getenv("SLURM_JOB_NODELIST")), "|")
	if !running {
		return room{}, problem.New(problem.Launch, "%w: SLURM_JOB_ID names job %s: %w", launch.ErrUnfit, os.Getenv("SLURM_JOB_ID"),
			cmp.Or(err, errors.New("it is not running"))).WithFix("If that allocation has ended, leave its shell or unset SLURM_JOB_ID.")
	}
	names, err := ask(ctx, "scontrol", "show", "hostnames", nodes)
	r := room{names: strings.Fields(names), cpus: fewestCPUs(os.Getenv("SLURM_JOB_CPUS_PER_NODE"))}
	perNode, _ := strconv.ParseInt(os.Getenv("SLURM_MEM_PER_NODE"), 10, 64)
	r.nodes, r.memory = len(r.names), cmp.Or(perNode*mib, memoryOfACPU(resources)*int64(r.cpus))
	return r, err
}

// ownLine picks this job out of squeue's listing. One task of an array has the array's own id, for which squeue lists
// them all.
func ownLine(listing, nodes string) string {
	lines := strings.Split(strings.TrimSpace(listing), "\n")
	return lines[max(slices.IndexFunc(lines, func(line string) bool { return strings.HasPrefix(line, nodes+"|") }), 0)]
}

// memoryOfACPU reads a job's resources, such as cpu=6,mem=1.50G,node=3. The environment lacks a site's default memory.
func memoryOfACPU(resources string) int64 {
	var cpus, amount float64
	var unit rune
	_, err := fmt.Sscanf(resources, "cpu=%f,mem=%f%c", &cpus, &amount, &unit)
	if megabytes := amount * math.Pow(1024, float64(strings.IndexRune("MGT", unit))) / cpus; err == nil && megabytes > 1 {
		return int64(megabytes) * mib
	}
	return unscheduledMemory
}

// fewestCPUs reads a list such as 72(x2),36.
func fewestCPUs(list string) int {
	var counts []int
	for entry := range strings.SplitSeq(list, ",") {
		count, _, _ := strings.Cut(entry, "(")
		n, _ := strconv.Atoi(count)
		counts = append(counts, max(n, 1))
	}
	return slices.Min(counts)
}

func (r room) workersPerNode(workers int) int { return (workers + r.nodes - 1) / r.nodes }

// share fills in the sizes that the user has left open. Slurm packs small jobs onto one node, so a worker takes the
// largest share of a node that lets all workers run at once.
func (r room) share(wish *job.Cluster) error {
	perNode := r.workersPerNode(wish.Workers)
	wish.CPUs = cmp.Or(wish.CPUs, max(r.cpus/perNode, 1))
	if !r.allocated() {
		wish.Memory = cmp.Or(wish.Memory, min(r.memory/int64(r.cpus), memoryPerCPU)*int64(wish.CPUs)/mib*mib)
		return nil
	}
	wish.Memory = cmp.Or(wish.Memory, r.memory/int64(perNode)/mib*mib)
	// Slurm does not add up steps that overlap.
	if wish.CPUs*perNode > r.cpus || wish.Memory*int64(perNode) > r.memory {
		return problem.New(problem.Launch, "%w: this allocation has %s with %s and %s each, too little for %s with %s and %s each",
			launch.ErrUnfit, show.Count(int64(r.nodes), "node"), show.Count(int64(r.cpus), "CPU"), show.Bytes(r.memory),
			show.Count(int64(wish.Workers), "worker"), show.Count(int64(wish.CPUs), "CPU"), show.Bytes(wish.Memory)).
			WithFix("Lower --workers, --worker-cpus or --worker-memory, or ask salloc or sbatch for more.")
	}
	return nil
}

// places deals out an allocation's nodes in turn, each as often as it may hold a worker.
func (r room) places(workers int) chan string {
	places := make(chan string, len(r.names)*r.workersPerNode(workers))
	for i := range cap(places) {
		places <- r.names[i%len(r.names)]
	}
	return places
}

package slurm

import (
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"kozo/internal/job"
	"kozo/internal/launch"
)

func TestSmallest(t *testing.T) {
	const listing = "main* 10 64 256000\nmain* 2 32 512000\nempty 0 0 0\nbare 4 8 1\n"
	for partition, want := range map[string]room{
		"main*":   {nodes: 12, cpus: 32, memory: 230400 * mib},
		"bare":    {nodes: 4, cpus: 8, memory: 8 << 30},
		"empty":   {nodes: 1, cpus: 1, memory: 1 << 30},
		"unknown": {nodes: 1, cpus: 1, memory: 1 << 30},
	} {
		got := smallest(listing, func(name string) bool { return name == partition })
		if got.nodes != want.nodes || got.cpus != want.cpus || got.memory != want.memory {
			t.Errorf("%s: got %v, want %v", partition, got, want)
		}
	}
}

func TestFewestCPUs(t *testing.T) {
	for list, want := range map[string]int{"72(x2),36": 36, "4(x3)": 4, "2,8": 2, "": 1} {
		if got := fewestCPUs(list); got != want {
			t.Errorf("%q: got %d, want %d", list, got, want)
		}
	}
}

func TestMemoryOfACPU(t *testing.T) {
	for resources, want := range map[string]int64{
		"cpu=3,mem=1500M,node=3,billing=3": 500 * mib, "cpu=6,mem=1.50G,node=3": 256 * mib, "cpu=512,mem=2T,node=4": 4 << 30,
		"cpu=4,node=2": 1 << 30, "cpu=4,mem=2M,node=2": 1 << 30, "": 1 << 30,
	} {
		if got := memoryOfACPU(resources); got != want {
			t.Errorf("%q: got %d, want %d", resources, got, want)
		}
	}
}

func TestDefaultSizesFitAndSpread(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for range 2000 {
		r := room{nodes: 1 + random.IntN(20), cpus: 1 + random.IntN(128)}
		r.memory = int64(r.cpus) * (100 + random.Int64N(8000)) * mib
		if random.IntN(2) == 0 {
			r.names = make([]string, r.nodes)
		}
		wish := job.Cluster{Workers: 1 + random.IntN(min(r.nodes*r.cpus, 3*r.nodes))}
		if err := r.share(&wish); err != nil {
			t.Fatalf("%v: %v", r, err)
		}
		onANode := min(r.cpus/wish.CPUs, int(r.memory/wish.Memory))
		if onANode*r.nodes < wish.Workers || wish.Workers <= r.nodes && onANode > 1 {
			t.Fatalf("a node of %v holds %d workers of %+v", r, onANode, wish)
		}
	}
}

func TestAnAllocationIsNotOverfilled(t *testing.T) {
	r := room{nodes: 2, cpus: 4, memory: 1000 * mib, names: []string{"a", "b"}}
	for _, wish := range []job.Cluster{{Workers: 9}, {Workers: 3, CPUs: 3}, {Workers: 4, Memory: 501 * mib}} {
		if err := r.share(&wish); !errors.Is(err, launch.ErrUnfit) {
			t.Errorf("%+v: got %v", wish, err)
		}
	}
}

// The real engine is in test/clusters, with neither arrays nor a second cluster.
func TestAllocationIsTheTasksOwn(t *testing.T) {
	for listing, want := range map[string]string{
		"n1|cpu=2,mem=2G\nn2|cpu=2,mem=2G\n": "n2",
		"CLUSTER: other\nn3|cpu=2,mem=2G\n":  "n3",
	} {
		bin := t.TempDir()
		for name, script := range map[string]string{"squeue": "printf '" + listing + "'", "scontrol": `echo "$3"`} {
			if err := os.WriteFile(filepath.Join(bin, name), []byte("#!/bin/sh\n"+script), 0o700); err != nil {
				t.Fatal(err)
			}
		}
		t.Setenv("PATH", bin+":"+os.Getenv("PATH"))
		t.Setenv("SLURM_JOB_ID", "7")
		t.Setenv("SLURM_JOB_NODELIST", "n2")
		if r, err := findRoom(t.Context(), job.Cluster{}); err != nil || !slices.Equal(r.names, []string{want}) {
			t.Errorf("%q: got %q and %v", listing, r.names, err)
		}
	}
}

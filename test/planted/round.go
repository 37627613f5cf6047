package planted

import (
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"reflect"
	"slices"

	"kozo/internal/doctor"
)

// Engine is what runs the jobs.
type Engine string

// The engines.
const (
	Kozo Engine = "kozo"
	YARN Engine = "yarn"
	// Slurm is kozo with its workers on Slurm, and StandIn with real workers behind a stand-in for srun.
	Slurm   Engine = "slurm"
	StandIn Engine = "standin"
)

// yarnSlots is what three nodes of 2 GiB leave for tasks beside the application master.
const yarnSlots = 5

// Label is what was planted in a run.
type Label struct {
	Engine Engine `json:"engine"`
	// Cause is empty for a healthy run.
	Cause doctor.Cause `json:"cause,omitempty"`
	// Host is the one that the finding must name, if the fault is a host's.
	Host string `json:"host,omitempty"`
	// Twin names the run of the same job with the fault fixed.
	Twin string `json:"twin,omitempty"`
}

// Run is one job to run.
type Run struct {
	Name string
	Label
	job job
}

// round is one healthy job, and a variation on it for each fault. Its seed picks the sizes and the faults' strengths.
type round struct {
	engine Engine
	seed   int
	random *rand.Rand
	slots  int
	// mapSeconds and reduceSeconds are what a script of the healthy job takes.
	mapSeconds, reduceSeconds float64
	base                      job
	runs                      []Run
}

// Round lists the runs of one seed: faulty jobs, their twins, and healthy jobs that tempt false alarms.
func Round(engine Engine, seed int) []Run {
	r := &round{engine: engine, seed: seed, random: rand.New(rand.NewPCG(uint64(seed), 6))}
	if engine == Slurm || engine == StandIn {
		r.onSlurm()
		return r.runs
	}
	r.slots, r.mapSeconds, r.reduceSeconds = 3+r.random.IntN(4), r.between(1, 2), r.between(1, 2)
	waves, reduces := 1+r.random.IntN(3), r.slots
	if engine == YARN {
		r.slots, r.mapSeconds, r.reduceSeconds = yarnSlots, r.between(3, 4), r.between(3, 4)
		waves, reduces = 1, 4
	}
	r.base = job{Files: r.files(waves*r.slots, 2000), Reduces: reduces, Slots: r.slots, MapCost: r.mapSeconds / 2000}
	r.base.ReduceCost = r.reduceSeconds * float64(reduces) / float64(r.base.records())
	r.healthy("base", r.base)
	r.taskFaults()
	r.keyFaults()
	r.shapeFaults()
	r.sortFaults()
	if engine == YARN {
		r.clusterFaults()
	}
	r.temptations()
	if engine == Kozo {
		r.starvedMerge()
	}
	return r.runs
}

func (r *round) between(low, high float64) float64 { return low + r.random.Float64()*(high-low) }

// files gives sizes within 8% of records.
func (r *round) files(count, records int) []int {
	sizes := make([]int, count)
	for i := range sizes {
		sizes[i] = int(float64(records) * r.between(0.92, 1.08))
	}
	return sizes
}

// vary returns a changed copy of a job.
func vary(j job, change func(*job)) job {
	j.Files, j.Settings, j.Options = slices.Clone(j.Files), slices.Clone(j.Settings), slices.Clone(j.Options)
	change(&j)
	return j
}

// add returns the run's name. It starts the random numbers afresh, so that a change to one job leaves the rest alone.
func (r *round) add(what string, label Label, j job) string {
	name := fmt.Sprintf("%s-%d-%s", r.engine, r.seed, what)
	r.runs = append(r.runs, Run{name, label, j})
	r.random = rand.New(rand.NewPCG(uint64(r.seed), uint64(crc32.ChecksumIEEE([]byte(name)))))
	return name
}

// healthy adds a run unless the round has the same job already, and returns its name.
func (r *round) healthy(what string, j job) string {
	for _, run := range r.runs {
		if reflect.DeepEqual(run.job, j) {
			return run.Name
		}
	}
	return r.add(what, Label{Engine: r.engine}, j)
}

// plant adds a healthy job, and the same job with a fault.
func (r *round) plant(cause doctor.Cause, twin job, fault func(*job)) {
	label := Label{Engine: r.engine, Cause: cause, Twin: r.healthy(string(cause)+"-twin", twin)}
	r.add(string(cause), label, vary(twin, fault))
}

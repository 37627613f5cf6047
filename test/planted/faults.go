package planted

import (
	"fmt"
	"slices"
	"time"

	"kozo/internal/doctor"
)

func attempts(phase string, task int, tries string) string {
	return fmt.Sprintf("*_%s_%06d_%s@*", phase, task, tries)
}

// lateMap picks a map of the last wave. One that starts earlier may be slow and yet delay nothing.
func (r *round) lateMap() int { return len(r.base.Files) - 1 - r.random.IntN(r.slots) }

func (r *round) taskFaults() {
	r.plant(doctor.SlowMap, r.base, func(j *job) { j.Victim, j.Slow = attempts("m", r.lateMap(), "*"), r.between(3, 6) })
	r.plant(doctor.SlowReduce, r.base, func(j *job) {
		j.Victim, j.Slow = attempts("r", r.random.IntN(j.Reduces), "*"), r.between(3, 6)
	})
	r.plant(doctor.FailedAttempts, r.base, func(j *job) {
		tries := []string{"0", "[01]", "[012]"}[r.random.IntN(3)]
		j.Victim, j.Slow, j.Fail = attempts("m", r.lateMap(), tries), 1, true
		if r.random.IntN(2) == 0 {
			j.Victim = attempts("r", r.random.IntN(j.Reduces), tries)
		}
	})
	r.add(string(doctor.JobFailed), Label{Engine: r.engine, Cause: doctor.JobFailed}, vary(r.base, func(j *job) {
		j.Victim, j.Fail, j.MapCost, j.Settings = attempts("m", 1, "*"), true, 0, []string{"mapreduce.map.maxattempts=2"}
	}))
	r.plant(doctor.BigInput, r.base, func(j *job) {
		total, share := j.records(), r.between(2.6, 4)/float64(max(r.slots, 5))
		j.Files, j.GzipFirst = r.files(len(j.Files), int(float64(total)*(1-share))/(len(j.Files)-1)), r.random.IntN(3) > 0
		j.Files[0] = int(float64(total) * share)
	})
}

func (r *round) keyFaults() {
	r.plant(doctor.HotKey, r.base, func(j *job) { j.Keys.Hot = r.between(0.5, 0.9) })
	r.plant(doctor.UnevenPartitions, r.base, func(j *job) { j.Keys.Crowded = r.between(0.5, 0.9) })
	wide := r.base
	if r.engine == Kozo {
		wide.ReduceCost *= r.between(1, 3)
	}
	r.plant(doctor.TooFewReducers, wide, func(j *job) { j.Reduces = 1 })
}

func (r *round) shapeFaults() {
	long := vary(r.base, func(j *job) { j.Files, j.Reduces, j.MapCost = r.files(r.slots, 2000), 0, j.MapCost*r.between(3, 5) })
	if r.engine == Kozo {
		long.Reduces, long.ReduceCost = r.base.Reduces, r.base.ReduceCost/3
	}
	r.plant(doctor.LastWave, long, func(j *job) { j.Files = r.files(r.slots+1, j.records()/(r.slots+1)) })

	brief, pieces := r.base, 4+r.random.IntN(2)
	if r.engine == Kozo { // A script that loads something stands in for the JVM.
		brief, pieces = vary(r.base, func(j *job) { j.Files, j.Start = r.files(r.slots, 2000), r.between(0.08, 0.25) }), 20+r.random.IntN(20)
	}
	r.plant(doctor.SmallFiles, brief, func(j *job) { j.Files = r.files(pieces*r.slots, j.records()/(pieces*r.slots)) })
}

func (r *round) sortFaults() {
	combined := vary(r.base, func(j *job) {
		j.Keys.Distinct, j.Copies, j.Combine = 200+r.random.IntN(800), 20, true
		j.ReduceCost = r.between(2, 4) * j.ReduceCost / 20
	})
	r.plant(doctor.NoCombiner, combined, func(j *job) { j.Combine = false })
	if r.engine == YARN {
		roomy := vary(r.base, func(j *job) {
			j.Files, j.Copies, j.Pad, j.Reduces, j.MapCost, j.ReduceCost = r.files(2, 50_000), 4, 400, 4, 0, 0
			j.Settings = []string{"mapreduce.task.io.sort.mb=150"}
		})
		r.plant(doctor.ExcessSpills, roomy, func(j *job) {
			j.Settings = []string{"mapreduce.task.io.sort.mb=1", fmt.Sprint("mapreduce.task.io.sort.factor=", 2+r.random.IntN(2))}
		})
	}
}

// starvedMerge is the one way to make kozo write records again: many spills, and no memory to merge them at once.
func (r *round) starvedMerge() {
	roomy := job{Files: r.files(6, 20_000), Copies: 1, Pad: 2000 + r.random.IntN(2000), Reduces: 2, Slots: 2}
	r.plant(doctor.ExcessSpills, roomy, func(j *job) {
		j.Settings, j.Options = []string{"mapreduce.task.io.sort.mb=1"}, []string{"--memory", "24m"}
	})
}

// clusterFaults need hosts, heartbeats or a network, which a job on one machine does not have.
func (r *round) clusterFaults() {
	r.plant(doctor.SlowHost, r.base, func(j *job) { j.Victim, j.Slow = fmt.Sprint("*@127.0.0.1", 1+r.random.IntN(3)), r.between(3, 4) })
	r.plant(doctor.SlowStart, r.base, func(j *job) {
		j.Settings = []string{fmt.Sprint("yarn.app.mapreduce.am.scheduler.heartbeat.interval-ms=", 4000+500*r.random.IntN(4))}
	})
	queued := vary(r.base, func(j *job) { j.Files, j.Reduces = r.files(3*r.slots, 2000), 0 })
	r.plant(doctor.IdleHost, queued, func(j *job) { j.Pause = time.Duration(r.between(27, 31)) * time.Second })
	r.plant(doctor.SlowShuffle, r.base, func(j *job) {
		const recordBytes = 17
		j.ShuffleRate = int(float64(recordBytes*j.records()/j.Reduces*2/r.slots) / r.between(8, 14))
	})
}

// temptations are healthy jobs with a symptom that a naive rule would report.
func (r *round) temptations() {
	r.healthy("reduces-wait", vary(r.base, func(j *job) {
		j.Files, j.Reduces, j.MapCost, j.ReduceCost = r.files(3, 2000), 2, 3*j.MapCost, j.ReduceCost/8
		j.Settings = []string{"mapreduce.job.reduce.slowstart.completedmaps=0"}
	}))
	r.healthy("short-last-split", vary(r.base, func(j *job) {
		j.Files[len(j.Files)-1], j.GzipFirst, j.Reduces = 100, true, 0
	}))
	if r.engine == YARN {
		return
	}
	r.healthy("two-sizes", vary(r.base, func(j *job) { j.Files = slices.Concat(r.files(r.slots, 3000), r.files(r.slots, 600)) }))
	r.healthy("empty-partitions", vary(r.base, func(j *job) {
		j.Keys.Distinct, j.Reduces, j.ReduceCost, j.Combine = 2, 2*r.slots, j.ReduceCost/2, true
	}))
	r.healthy("quick-failure", vary(r.base, func(j *job) { j.Victim, j.Fail = attempts("m", 0, "0"), true }))
	r.healthy("one-light-reducer", vary(r.base, func(j *job) { j.Reduces, j.ReduceCost = 1, j.ReduceCost/20 }))
	r.healthy("light-skew", vary(r.base, func(j *job) { j.Keys.Hot, j.ReduceCost = 0.8, j.ReduceCost/20 }))
	r.healthy("two-reduce-waves", vary(r.base, func(j *job) { j.Reduces = 2 * r.slots }))
	r.healthy("many-waves", vary(r.base, func(j *job) { j.Files, j.MapCost = r.files(8*r.slots+1, 2000), j.MapCost/2; j.ReduceCost /= 8 }))
}

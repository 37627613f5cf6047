package doctor

import (
	"fmt"
	"strconv"
	"strings"

	"kozo/internal/conf"
	"kozo/internal/history"
	"kozo/internal/show"
)

// engine is what scheduled a job.
type engine int

const (
	onTrackers engine = iota // Hadoop up to 1.x, and 0.21
	onYARN
	onKozo
)

// platform is what ran a job: how it spells its settings, and what is normal for it.
type platform struct {
	engine   engine
	settings map[string]string
	// asked is nil except in a cluster run of kozo's.
	asked *history.Cluster
	// oldNames is set for the versions that know only the mapred.* names.
	oldNames bool
	norms
}

// norms are what an engine takes when nothing is wrong, in seconds.
type norms struct {
	// jitter is how much two runs of a short job differ.
	jitter float64
	// gap is how long a free slot waits for its next task, and launch is how long a job waits for its first.
	// Up to twice as long is no fault.
	gap, launch float64
	// joining is the longest that a cluster with room takes to start kozo's workers.
	joining float64
	// usualStartup is what a task takes before its first record, and longestStartup is that on a crowded host.
	usualStartup, longestStartup float64
	// poll is how late a reduce learns that a map has ended.
	poll float64
	// fewWaves is the most waves of maps in which start-up is not worth counting.
	fewWaves int
}

func platformOf(job *history.Job) platform {
	p := platform{settings: job.Settings, oldNames: job.Format != history.AvroJSON && job.Format != history.AvroBinary}
	switch {
	case job.Run != nil && job.Run.Cluster != nil:
		p.engine, p.asked, p.norms = onKozo, job.Run.Cluster, clusterNorms(job.Run.Cluster.Engine)
	case job.Run != nil || job.Format == history.AvroBinary && len(job.Masters) == 0:
		p.engine, p.norms = onKozo, norms{
			jitter: shortest.Seconds(), gap: 0.05, launch: 0.5, usualStartup: 0.002, longestStartup: 0.5, fewWaves: 7,
		}
	case len(job.Masters) > 0:
		p.engine, p.norms = onYARN, norms{jitter: 2.5, gap: 2, launch: 6, usualStartup: 2, longestStartup: 7, poll: 1, fewWaves: 3}
	default:
		p.engine, p.norms = onTrackers, norms{jitter: 3, gap: 0.75, launch: 10, usualStartup: 2, longestStartup: 7, poll: 6, fewWaves: 3}
	}
	return p
}

func clusterNorms(engine string) norms {
	n := norms{jitter: 1, gap: 0.1, launch: 1, joining: 8, usualStartup: 0.004, longestStartup: 0.5, poll: 0.25, fewWaves: 7}
	switch engine {
	case "yarn": // A client, an application master and a container each start a JVM.
		n.launch, n.joining = 8, 25
	case "k8s":
		n.launch, n.joining = 3, 15
	}
	return n
}

// hasHosts is false for a job that ran on the user's own machine.
func (p *platform) hasHosts() bool { return p.engine != onKozo || p.asked != nil }

// setting returns a property by its current name or a former one, and "" if the history does not have it.
func (p *platform) setting(name string) string {
	value, ok := p.settings[name]
	if !ok {
		for _, old := range conf.OldNames(name) {
			if value, ok = p.settings[old]; ok {
				break
			}
		}
	}
	return strings.TrimSpace(value)
}

// number returns a setting, or fallback unless it is above 0.
func (p *platform) number(name string, fallback float64) float64 {
	if value, err := strconv.ParseFloat(p.setting(name), 32); err == nil && value > 0 && value < 1e18 {
		return value
	}
	return fallback
}

// spell gives a property's current name as the job's version spells it.
func (p *platform) spell(name string) string {
	if old := conf.OldNames(name); p.oldNames && len(old) > 0 {
		return old[0]
	}
	return name
}

// option is the -D option that sets a property.
func (p *platform) option(name string, value any) string {
	return show.Command("-D", fmt.Sprintf("%s=%v", p.spell(name), value))
}

// fujitsu reports whether the job ran on Fujitsu's file system, which has its own setting for the size of a split.
func (p *platform) fujitsu() bool {
	for name := range p.settings {
		if strings.HasPrefix(name, "pdfs.") {
			return true
		}
	}
	return false
}

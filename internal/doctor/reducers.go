package doctor

import (
	"cmp"
	"fmt"
	"strings"
)

// wholeKeys reports whether the job hashes whole keys, as it does by default.
func (e *exam) wholeKeys() bool {
	partitioner := cmp.Or(e.setting("mapred.partitioner.class"), e.setting("mapreduce.job.partitioner.class"))
	return partitioner == "" || strings.HasSuffix(partitioner, ".HashPartitioner")
}

// acrossKeys reports whether the reducer seems to sum up all that it reads, as `wc -l` and `head` do: it printed a few
// records for many keys. Another number of reducers would give another answer.
func (e *exam) acrossKeys() bool {
	output, groups := sum(e.reduces.tasks, outputOf), sum(e.reduces.tasks, groupsOf)
	return output > 0 && output < groups/2 && output <= 1000*float64(len(e.reduces.tasks))
}

// reducerOptions are those that give the job so many reducers, if that keeps its answer.
func (e *exam) reducerOptions(reduces int) []string {
	if e.acrossKeys() || e.setting("mapred.partitioner.class") == "explicit" {
		return nil
	}
	options := []string{e.option("mapreduce.job.reduces", reduces)}
	if e.engine == onKozo && len(e.reduces.tasks) == 1 && e.wholeKeys() {
		options = append(options, "-partitioner balanced")
	}
	return options
}

// reduceSlots is how many reduces could have run at once. On Hadoop it is a lower bound.
func (e *exam) reduceSlots() int {
	slots := max(e.slotsFor(&e.reduces), len(e.job.Hosts()))
	if e.engine == onYARN {
		memory := e.number("mapreduce.map.memory.mb", 1024) / e.number("mapreduce.reduce.memory.mb", 1024)
		slots = max(slots, int(float64(len(e.plan.maps.slots))*min(memory, 1)))
		if len(e.maps.tasks) == e.plan.maps.firstWave { // No map had to wait, so there may well have been more room.
			slots = max(slots, 2)
		}
	}
	return slots
}

func (e *exam) tooFewReducers() {
	s := &e.reduces
	if !e.open(s) {
		return
	}
	slots, groups, records := e.reduceSlots(), sum(s.tasks, groupsOf), sum(s.tasks, recordsOf)
	c := cut{tasks: slots, slots: slots, fixed: min(s.typical.copying, e.poll)}
	if groups >= 0 {
		c.tasks = int(min(float64(slots), groups))
	}
	if keys := heavyKeys(s.tasks...); len(keys) > 0 && records > 0 {
		c.largest = float64(keys[0].Records) / records
	}
	if 2*len(s.tasks) > c.tasks || greatest(s.tasks, workOf).work < e.least(redesign) { // More reducers need not copy faster.
		return
	}
	seconds, ok := e.adoptCut(s, c, redesign)
	if !ok {
		return
	}
	f := Finding{
		Cause: TooFewReducers, Seconds: seconds, Fix: e.reducerOptions(c.tasks),
		Summary: fmt.Sprintf("%s did work that %d could have shared", many(len(s.tasks), "reduce"), c.tasks),
		Advice:  fmt.Sprintf("Use %s.", many(c.tasks, "reducer")),
	}
	tasks := append([]*task{}, s.tasks...)
	f.Attempts, f.Evidence = longestFirst(tasks), e.accounts(tasks)
	switch {
	case e.acrossKeys():
		f.Advice = "The reducer printed far fewer records than it had keys, so its answer may depend on seeing them all. " +
			fmt.Sprintf("If so, use %s and merge their answers in a second job.", many(c.tasks, "reducer"))
	case len(f.Fix) > 1:
		f.Advice += " With the balanced partitioner their part files, read in order, are still one sorted whole."
	case len(s.tasks) == 1:
		f.Advice += " The output is then several part files, each sorted by itself."
	}
	e.report(f)
}

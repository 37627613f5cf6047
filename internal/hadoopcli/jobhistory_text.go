package hadoopcli

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"kozo/internal/counter"
	"kozo/internal/history"
	"kozo/internal/printable"
	"kozo/internal/show"
)

// printHistoryText prints what Hadoop's history viewer does, with tasks in the history's order and no log links.
func printHistoryText(w io.Writer, job *history.Job, all bool) {
	printHistoryHead(w, job)
	fmt.Fprintf(w, "\nTask Summary\n%s\nKind\tTotal\tSuccessful\tFailed\tKilled\tStartTime\tFinishTime\n\n", rule(28))
	for _, k := range historyKinds() {
		s := summarizeKind(job, k.kind)
		fmt.Fprintf(w, "%s\t%d\t%d\t\t%d\t%d\t%s\t%s\n", k.label, s.Total, s.Successful, s.Failed, s.Killed,
			timeSince(s.Start, 0), timeSince(s.Finish, s.Start))
	}
	fmt.Fprintf(w, "%s\n\n", rule(28))
	printAnalysis(w, job)
	printTaskList(w, job, history.Failed)
	if all {
		printTaskList(w, job, history.Succeeded)
		for _, k := range historyKinds() {
			printAttemptList(w, job, k)
		}
	}
	printLostByHost(w, job, history.Failed)
	printLostByHost(w, job, history.Killed)
}

func printHistoryHead(w io.Writer, job *history.Job) {
	fmt.Fprintf(w, "\nHadoop job: %s\n%s\nUser: %s\nJobName: %s\nJobConf: %s\n",
		job.ID, rule(37), printable.Line(job.User), printable.Line(job.Name), job.ConfPath)
	fmt.Fprintf(w, "Submitted At: %s\nLaunched At: %s\nFinished At: %s\nStatus: %s\n",
		timeSince(job.Submit, 0), timeSince(job.Launch, job.Submit), timeSince(job.Finish, job.Launch), viewedStatus(job))
	if job.State == history.Succeeded {
		const row = "|%-30s|%-30s|%-10s|%-10s|%-10s"
		fmt.Fprintf(w, "Counters: \n\n"+row+"|\n%s\n", "Group Name", "Counter name", "Map Value", "Reduce Value", "Total Value",
			strings.Repeat("-", 87))
		ofMaps, ofReduces := phaseCounters(job)
		for _, group := range inHadoopOrder(job.Counters) {
			for _, count := range group.Counters {
				key := counter.Key{Group: group.Name, Name: count.Name}
				fmt.Fprintf(w, row+"\n", printable.Line(group.Label), printable.Line(count.Label),
					show.Number(ofMaps[key]), show.Number(ofReduces[key]), show.Number(count.Value))
			}
		}
	}
	fmt.Fprintf(w, "\n%s\n", rule(37))
}

// phaseCounters adds up the tasks for a history from before Hadoop recorded each phase's counters.
func phaseCounters(job *history.Job) (ofMaps, ofReduces counter.Set) {
	if job.MapCounters.Len()+job.ReduceCounters.Len() == 0 {
		return job.Sum(history.Map).Set(), job.Sum(history.Reduce).Set()
	}
	return job.MapCounters.Set(), job.ReduceCounters.Set()
}

func printAnalysis(w io.Writer, job *history.Job) {
	if job.State != history.Succeeded {
		fmt.Fprintln(w, "No Analysis available as job did not finish")
		return
	}
	start := func(a *history.Attempt) history.Millis { return a.Start }
	shuffled := func(a *history.Attempt) history.Millis { return a.ShuffleDone }
	finish := func(a *history.Attempt) history.Millis { return a.Finish }
	fmt.Fprintf(w, "\nAnalysis\n%s\n", rule(9))
	printStage(w, job, "map", history.Map, start, finish)
	printStage(w, job, "shuffle", history.Reduce, start, shuffled)
	printStage(w, job, "reduce", history.Reduce, shuffled, finish)
	fmt.Fprintln(w, rule(9))
}

func printStage(w io.Writer, job *history.Job, stage string, kind history.Kind, from, to func(*history.Attempt) history.Millis) {
	attempts := slices.DeleteFunc(startedAttempts(job, kind), func(a *history.Attempt) bool { return a.State != history.Succeeded })
	if len(attempts) == 0 {
		return
	}
	length := func(a *history.Attempt) history.Millis { return to(a) - from(a) }
	slices.SortStableFunc(attempts, func(a, b *history.Attempt) int { return cmp.Compare(length(b), length(a)) })
	var total history.Millis
	for _, attempt := range attempts {
		total += length(attempt)
	}
	best := attempts[len(attempts)-1]
	fmt.Fprintf(w, "\nTime taken by best performing %s task %s: %s\n", stage, best.Task.ID, timeTaken(length(best)))
	fmt.Fprintf(w, "Average time taken by %s tasks: %s\n", stage, timeTaken(total/history.Millis(len(attempts))))
	fmt.Fprintf(w, "Worse performing %s tasks: \nTaskId\t\tTimetaken\n", stage)
	for _, attempt := range attempts[:min(10, len(attempts))] {
		fmt.Fprintf(w, "%s %s\n", attempt.Task.ID, timeTaken(length(attempt)))
	}
	last := slices.MaxFunc(attempts, func(a, b *history.Attempt) int { return cmp.Compare(a.Finish, b.Finish) })
	fmt.Fprintf(w, "The last %s task %s finished at (relative to the Job launch time): %s\n",
		stage, last.Task.ID, timeSince(to(last), job.Launch))
}

// printTaskList repeats its heading for each task, as Hadoop does.
func printTaskList(w io.Writer, job *history.Job, state history.State) {
	for _, k := range historyKinds() {
		for _, task := range job.Tasks {
			if task.Kind != k.kind || viewedState(task) != state {
				continue
			}
			heading, locations := "", ""
			if k.kind == history.Map {
				heading, locations = "\tInputSplits", "\t"+task.Locations
			}
			fmt.Fprintf(w, "\n%s %s task list for %s\nTaskId\t\tStartTime\tFinishTime\tError%s\n%s\n", state, k.taskType, job.ID, heading, rule(52))
			fmt.Fprintf(w, "%s\t%s\t%s\t%s%s\n", task.ID, timeSince(task.Start, 0), timeSince(task.Finish, task.Start), task.Error, locations)
		}
	}
}

func printAttemptList(w io.Writer, job *history.Job, k historyKind) {
	heading := ""
	if k.kind == history.Reduce {
		heading = "\tShuffleFinished\tSortFinished"
	}
	fmt.Fprintf(w, "\n%s task list for %s\nTaskId\t\tStartTime%s\tFinishTime\tHostName\tError\tTaskLogs\n%s\n", k.taskType, job.ID, heading, rule(52))
	for _, attempt := range startedAttempts(job, k.kind) {
		fmt.Fprintf(w, "%s\t%s\t", attempt.ID, timeSince(attempt.Start, 0))
		if k.kind == history.Reduce {
			shuffled, sorted := reduceTimes(attempt)
			fmt.Fprintf(w, "%s\t%s", timeSince(shuffled, attempt.Start), timeSince(sorted, shuffled))
		}
		fmt.Fprintf(w, "%s\t%s\t%sn/a\n", timeSince(attempt.Finish, attempt.Start), attempt.Host, attempt.Error)
	}
}

func printLostByHost(w io.Writer, job *history.Job, state history.State) {
	tasks := map[string][]string{}
	for _, attempt := range startedAttempts(job) {
		if attempt.State == state {
			tasks[attempt.Host] = append(tasks[attempt.Host], attempt.Task.ID)
		}
	}
	if len(tasks) > 0 {
		fmt.Fprintf(w, "\n%s task attempts by nodes\nHostname\tFailedTasks\n%s\n", state, rule(31))
	}
	for _, host := range slices.Sorted(maps.Keys(tasks)) {
		slices.Sort(tasks[host])
		fmt.Fprintf(w, "%s\t%s, \n", host, strings.Join(slices.Compact(tasks[host]), ", "))
	}
}

func rule(width int) string { return strings.Repeat("=", width) }

// timeSince prints a time, and how long after start it came if that is known.
func timeSince(at, start history.Millis) string {
	if at == 0 {
		return ""
	}
	text := at.Time().Format("2-Jan-2006 15:04:05")
	if start == 0 {
		return text
	}
	return fmt.Sprintf("%s (%s)", text, timeTaken(at-start))
}

func timeTaken(ms history.Millis) string {
	seconds, text := ms/1000, ""
	if hours := seconds / 3600; hours != 0 {
		text += fmt.Sprintf("%dhrs, ", hours)
	}
	if minutes := seconds % 3600 / 60; minutes != 0 {
		text += fmt.Sprintf("%dmins, ", minutes)
	}
	return fmt.Sprintf("%s%dsec", text, seconds%60)
}

package doctor

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"kozo/internal/history"
	"kozo/internal/show"
)

// failure is the attempts that went wrong in one way.
type failure struct {
	reason   string
	attempts []*history.Attempt
}

// wasLost reports whether an attempt failed, or had succeeded and then lost its output or its host. A speculative
// attempt that lost its race is not among them, nor is one that was pre-empted.
func wasLost(a *history.Attempt) bool {
	return a.State == history.Failed || a.State == history.Killed &&
		(a.FirstFinish > 0 || a.WentWithWorker || strings.Contains(a.Error, "Lost task tracker") ||
			strings.Contains(a.Error, "unusable node") || strings.Contains(a.Error, "*lost* node"))
}

// failures groups the lost attempts by their errors, the largest group first.
func (e *exam) failures() []*failure {
	var groups []*failure
	byKind := map[string]*failure{}
	for attempt := range e.job.Attempts(history.Map, history.Reduce) {
		if !wasLost(attempt) {
			continue
		}
		reason := reasonOf(attempt)
		kind := ErrorKind(reason)
		if byKind[kind] == nil {
			byKind[kind] = &failure{reason: reason}
			groups = append(groups, byKind[kind])
		}
		byKind[kind].attempts = append(byKind[kind].attempts, attempt)
	}
	slices.SortStableFunc(groups, func(a, b *failure) int { return cmp.Compare(len(b.attempts), len(a.attempts)) })
	return groups
}

// reasonOf is an attempt's error on one line: its start, and the deepest cause or the script's last words.
func reasonOf(a *history.Attempt) string {
	switch { // Why the worker was lost is told once, with the worker.
	case a.WentWithWorker && a.FirstFinish > 0:
		return "its output was lost with its worker"
	case a.WentWithWorker:
		return "its worker was lost"
	}
	first, rest, _ := strings.Cut(strings.TrimSpace(a.Error), "\n")
	last := ""
	if at := strings.LastIndex(rest, "Caused by: "); at >= 0 {
		last, _, _ = strings.Cut(rest[at+len("Caused by: "):], "\n")
	}
	if a.Facts != nil && a.Facts.Failure != nil {
		stderr := strings.TrimSpace(a.Facts.Failure.Stderr)
		first, last = a.Facts.Failure.Summary, stderr[strings.LastIndexByte(stderr, '\n')+1:]
	}
	first = strings.TrimPrefix(strings.TrimSpace(first), "Error: ")
	if last = strings.TrimSpace(last); !strings.Contains(first, last) {
		first = clip(first, 200) + ": " + last
	}
	return cmp.Or(clip(first, 400), "no reason was recorded")
}

// ErrorKind drops the words of an error that differ between attempts: those with digits, apart from an exit status.
func ErrorKind(reason string) string {
	var kept []string
	before := ""
	for word := range strings.FieldsSeq(reason) {
		if !strings.ContainsFunc(word, unicode.IsDigit) || before == "code" || before == "status" || before == "of" {
			kept = append(kept, word)
		}
		before = word
	}
	return strings.Join(kept, " ")
}

// describeFailures fills in a finding's evidence, and returns all the lost attempts.
func (e *exam) describeFailures(f *Finding, groups []*failure) []*history.Attempt {
	const shown = 4
	var all []*history.Attempt
	for i, group := range groups {
		if all = append(all, group.attempts...); i >= shown {
			continue
		}
		line := group.attempts[0].ID
		if more := len(group.attempts) - 1; more > 0 {
			line += fmt.Sprintf(" and %d more", more)
		}
		if places, counts := placesOf(group.attempts, e.placeOf); e.hasHosts() && len(places) > 0 {
			names := namesOf(places)
			for i, p := range places {
				if len(places) > 1 {
					names[i] = fmt.Sprintf("%s (%d)", cmp.Or(p.worker, p.host), counts[p])
				}
			}
			line += ", on " + some(names)
		}
		f.Evidence = append(f.Evidence, line+": "+group.reason)
	}
	if len(groups) > shown {
		f.Evidence = append(f.Evidence, fmt.Sprintf("There were %s of error in all.", many(len(groups), "kind")))
	}
	for _, attempt := range all {
		f.Attempts = append(f.Attempts, attempt.ID)
	}
	places, _ := placesOf(all, e.placeOf)
	f.blame(places)
	return all
}

func (e *exam) failedAttempts() {
	groups, restarts := e.failures(), max(len(e.job.Masters)-1, 0)
	if len(groups) == 0 && restarts == 0 {
		return
	}
	fixed := e.plan
	for _, s := range []*stage{&e.maps, &e.reduces} {
		lengths := map[*task]float64{}
		for _, t := range s.tasks {
			if slices.ContainsFunc(t.Task.Attempts, wasLost) {
				lengths[t] = lengthOf(t)
			}
		}
		fixed = fixed.with(s, fixed.of(s).firstTime(lengths))
	}
	if restarts > 0 { // The attempts that died with a master leave no record, only a hole.
		fixed = fixed.prompt(e.norms)
	}
	if len(e.casualties()) > 0 { // Their slots stood empty afterwards.
		fixed = fixed.staffed(e.workerSlots(), e.norms)
	}
	seconds, ok := e.adopt(fixed, plainFault)
	if !ok {
		return
	}
	f := Finding{Cause: FailedAttempts, Seconds: seconds}
	lost := e.describeFailures(&f, groups)
	f.Summary, f.Advice = fmt.Sprintf("the work of %s was lost and done again", many(len(lost), "attempt")), e.failureAdvice(lost)
	e.blameCasualties(&f, lost)
	if restarts > 0 {
		restarted := fmt.Sprintf("the application master was restarted %s, and the attempts then running were lost", often(restarts))
		if len(lost) > 0 {
			f.Evidence = append(f.Evidence, "Also, "+restarted+".")
		} else {
			f.Summary, f.Hosts, f.Advice = restarted, []string{e.job.Masters[0].Host}, "Find why it ended: "+e.logsCommand(nil)
		}
	}
	e.report(f)
}

func (e *exam) failureAdvice(lost []*history.Attempt) string {
	if len(lost) == 0 {
		return ""
	}
	tasks := map[*history.Task]bool{}
	for _, attempt := range lost {
		tasks[attempt.Task] = true
	}
	hosts, counts := placesOf(lost, e.placeOf)
	if len(hosts) > 0 && len(tasks) > 2 && 4*counts[hosts[0]] >= 3*len(lost) && len(e.places(e.placeOf)) > 2 {
		return fmt.Sprintf("%s of them were on %s: check that host, or take it out of service.", percent(float64(counts[hosts[0]]), float64(len(lost))), hosts[0])
	}
	if facts := lost[0].Facts; facts != nil && facts.Failure != nil && facts.Failure.Fix != "" {
		return facts.Failure.Fix
	}
	for _, known := range []struct{ sign, advice string }{
		{"Timed out", "A task was silent for longer than " + e.spell("mapreduce.task.timeout") + ". Make it report progress, or raise that."},
		{"failed to report status", "A task was silent for longer than " + e.spell("mapreduce.task.timeout") + ". Make it report progress, or raise that."},
		{"memory limit", "A task outgrew its container, which holds the script as well as the JVM. Raise mapreduce." + string(lost[0].Task.Kind) + ".memory.mb."},
		{"Java heap space", "A task's JVM ran out of memory. Raise its -Xmx."},
		{"Lost task tracker", "A TaskTracker stopped answering. Its own log and the system's may say why."},
		{"fetch", "Reduces could not fetch the maps' output. Check that the hosts can resolve and reach each other."},
		{"FETCHES", "Reduces could not fetch the maps' output. Check that the hosts can resolve and reach each other."},
		{"subprocess failed", "The script failed, and Hadoop keeps its stderr only in the logs: " + e.logsCommand(lost[0])},
	} {
		if strings.Contains(lost[0].Error, known.sign) {
			return known.advice
		}
	}
	return "Find the cause in the logs: " + e.logsCommand(lost[0])
}

// logsCommand says how to read an attempt's logs, or with nil, the job's.
func (e *exam) logsCommand(attempt *history.Attempt) string {
	switch {
	case e.engine == onYARN && attempt != nil && attempt.Container != "":
		return show.Command("yarn", "logs", "-applicationId", e.job.ID.Application(), "-containerId", attempt.Container)
	case e.engine == onYARN || attempt == nil:
		return show.Command("yarn", "logs", "-applicationId", e.job.ID.Application())
	case e.engine == onKozo:
		return show.Command("kozo", "logs", attempt.ID)
	}
	return fmt.Sprintf("logs/userlogs/%s on %s", attempt.ID, cmp.Or(attempt.Host, "its host"))
}

// jobFailed counts the whole of the job's time as lost.
func (e *exam) jobFailed() {
	f := Finding{Cause: JobFailed, Seconds: e.elapsed, Summary: "the job did not succeed, and its history gives no reason"}
	why, groups := e.job.Failure(), e.failures()
	// The errors of a task that failed for good ended the job, however common the others were.
	failed := func(a *history.Attempt) bool { return a.State == history.Failed }
	var culprit *history.Task
	most := 0
	for _, task := range e.job.Tasks {
		if n := len(filter(task.Attempts, failed)); task.State == history.Failed && n > most {
			culprit, most = task, n
		}
	}
	fatal := func(a *history.Attempt) bool { return a.Task == culprit && failed(a) }
	slices.SortStableFunc(groups, func(a, b *failure) int {
		return cmp.Compare(len(filter(b.attempts, fatal)), len(filter(a.attempts, fatal)))
	})
	lost := e.describeFailures(&f, groups)
	f.Evidence = append(e.accountOfCasualties(), f.Evidence...)
	culprits := filter(lost, fatal)
	f.Advice = e.failureAdvice(append(culprits, lost...))
	switch {
	case why != nil && e.engine == onKozo:
		f.Summary, f.Advice, f.Try = why.Summary, cmp.Or(why.Fix, f.Advice), why.Replay
		for _, detail := range []struct{ label, text string }{{"input", why.Input}, {"stderr", why.Stderr}, {"cause", why.Cause}} {
			if detail.text != "" {
				f.Evidence = append(f.Evidence, detail.label+": "+strings.TrimRight(detail.text, "\n"))
			}
		}
	case e.job.State == history.Killed:
		f.Summary = fmt.Sprintf("the job was killed, with %d of %s done", len(e.maps.tasks), many(e.job.Maps, "map"))
		if why != nil {
			f.Evidence = append([]string{firstLine(why.Summary)}, f.Evidence...)
		}
	case len(culprits) > 0:
		f.Summary = fmt.Sprintf("%s failed %s: %s", culprit.ID, often(most), reasonOf(culprits[0]))
	case why != nil:
		f.Summary = firstLine(cmp.Or(why.Cause, why.Summary))
	case len(groups) > 0:
		f.Summary = "the job did not succeed; the commonest error was: " + groups[0].reason
	}
	e.report(f)
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return clip(line, 400)
}

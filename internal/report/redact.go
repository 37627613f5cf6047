package report

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"kozo/internal/conf"
	"kozo/internal/event"
	"kozo/internal/history"
)

// Redacted is the view of a job without its keys, stderr and paths.
//
// They are taken out of a copy of the history before the doctor sees it, so no sentence can quote them. Free text is
// never searched for what to remove: only what is known to be harmless is kept.
func Redacted(job *history.Job) *View {
	r := redactor{
		harmless: regexp.MustCompile(`^(map|reduce) \d+:|\b(java|org\.apache)\.[\w.$]+(Exception|Error)\b|` +
			`the (mapper|combiner|reducer) (exited with status \d+|was killed by signal \d+|timed out)|` +
			`(failed with code|nonzero status of|Exit code is) \d+|failed to report status for \d+ seconds|Timed out after \d+ secs|` +
			`subprocess failed|unusable node|\*lost\* node|MAX_FAILED_UNIQUE_FETCHES|Lost task tracker|Too many fetch.failures|Child Error|error in shuffle|Java heap space|No space left on device|` +
			`output was lost|output could not be fetched|running beyond (physical|virtual) memory limits|Speculation|preempted`),
		plainValue: regexp.MustCompile(`^(-?[\d.]+[kKmMgGf]?|true|false|-Xmx\d+[mMgG]|org\.apache\.hadoop\.[\w.$]+|yarn|local|native|hadoop|balanced|explicit|aggregate|NONE)$`),
		keys:       map[string]string{}, files: map[string]string{},
	}
	v := New(r.job(job))
	v.Redacted = true
	for i := range v.Findings {
		v.Findings[i].Try = "" // It would not run without its paths.
	}
	v.Counters = slices.DeleteFunc(v.Counters, func(group CounterGroup) bool { // Scripts often name counters after keys.
		return !strings.HasPrefix(group.name, "org.apache.hadoop.")
	})
	v.Settings = slices.DeleteFunc(v.Settings, func(setting [2]string) bool { return setting[1] == conf.Mask })
	return v
}

type redactor struct {
	harmless, plainValue *regexp.Regexp
	// keys and files hold the stand-in for each.
	keys, files map[string]string
}

func (r redactor) job(original *history.Job) *history.Job {
	job := *original
	job.Name, job.Error = withoutPaths(job.Name), r.reason(job.Error)
	job.ConfPath, job.Path, job.LogsDir = "", "", ""
	job.Stops = slices.Clone(job.Stops)
	for i := range job.Stops {
		job.Stops[i].Reason = conf.Mask
	}
	job.Settings = maps.Clone(job.Settings)
	for name, value := range job.Settings {
		if strings.Contains(name, "/") || !r.plainValue.MatchString(value) {
			job.Settings[name] = conf.Mask // The doctor may still see that it is set.
		}
	}
	if job.Run != nil {
		run := *job.Run
		run.Name, run.Output, run.Status, run.Notices, run.Failure = job.Name, "", "", nil, r.failure(run.Failure)
		run.Waits, run.Workers = nil, slices.Clone(run.Workers)
		for i := range run.Workers {
			worker := &run.Workers[i]
			worker.Lost, worker.Avoided = r.incident(worker.Lost), r.incident(worker.Avoided)
		}
		job.Run = &run
	}
	job.Tasks = make([]*history.Task, len(original.Tasks))
	for i, originalTask := range original.Tasks {
		task := *originalTask
		task.Error, task.Attempts = r.reason(task.Error), slices.Clone(task.Attempts)
		for j, attempt := range task.Attempts {
			task.Attempts[j] = r.attempt(*attempt, &task)
		}
		job.Tasks[i] = &task
	}
	return &job
}

func (r redactor) attempt(attempt history.Attempt, task *history.Task) *history.Attempt {
	attempt.Task, attempt.Status, attempt.Error = task, "", r.reason(attempt.Error)
	if attempt.Facts != nil {
		facts := *attempt.Facts
		facts.Input, facts.StderrTail, facts.Failure, facts.HeavyKeys = r.input(facts.Input), "", r.failure(facts.Failure), slices.Clone(facts.HeavyKeys)
		for i, key := range facts.HeavyKeys {
			facts.HeavyKeys[i].Key = standIn(r.keys, "key", key.Key)
		}
		attempt.Facts = &facts
	}
	return &attempt
}

// input keeps a split's range and its file's codec, which explain a map's size.
func (r redactor) input(split string) string {
	if split == "" {
		return ""
	}
	file, extent := split, ""
	if at := strings.LastIndexByte(split, ':'); at > 0 && strings.Trim(split[at+1:], "0123456789") == "+" {
		file, extent = split[:at], split[at:]
	}
	for _, codec := range []string{".gz", ".bz2", ".deflate", ".lz4", ".snappy", ".zst"} {
		if strings.HasSuffix(file, codec) {
			extent = codec + extent
		}
	}
	return standIn(r.files, "file", file) + extent
}

func standIn(known map[string]string, noun, text string) string {
	if known[text] == "" {
		known[text] = fmt.Sprintf("%s-%d", noun, len(known)+1)
	}
	return known[text]
}

func (r redactor) failure(f *event.Failure) *event.Failure {
	if f == nil {
		return nil
	}
	return &event.Failure{Summary: r.reason(f.Summary), Attempt: f.Attempt}
}

func (r redactor) incident(i *history.Incident) *history.Incident {
	if i == nil {
		return nil
	}
	return &history.Incident{Time: i.Time, Reason: r.reason(i.Reason)}
}

// reason keeps the stock phrases of an error, since the rest may quote records.
func (r redactor) reason(message string) string {
	if message == "" {
		return ""
	}
	return cmp.Or(strings.Join(slices.Compact(r.harmless.FindAllString(message, 6)), " "), conf.Mask)
}

func withoutPaths(name string) string {
	words := strings.Split(name, " ")
	for i, word := range words {
		if strings.ContainsAny(word, `/\`) {
			words[i] = conf.Mask
		}
	}
	return strings.Join(words, " ")
}

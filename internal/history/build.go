package history

import (
	"bytes"
	"cmp"
	"strings"

	"kozo/internal/id"
)

// builder folds records into jobs. Records about one id add up, and later values win.
type builder struct {
	format   Format
	jobs     []*Job
	tasks    map[string]*Task
	attempts map[string]*Attempt
	// words and hosts let a job's attempts share their repeated strings.
	words, hosts map[string]string
	// settings holds a bundle's configurations, which may come before or after their histories.
	settings map[id.Job]map[string]string
}

func newBuilder(format Format) *builder {
	b := &builder{format: format, words: map[string]string{}, hosts: map[string]string{}, settings: map[id.Job]map[string]string{}}
	b.nextJob()
	return b
}

func (b *builder) nextJob() {
	b.jobs = append(b.jobs, &Job{Format: b.format, State: Unfinished})
	b.tasks, b.attempts = map[string]*Task{}, map[string]*Attempt{}
}

func (b *builder) job() *Job { return b.jobs[len(b.jobs)-1] }

// add takes a record, and reports whether it was about anything.
func (b *builder) add(rec *record) bool {
	switch {
	case rec.has(attemptID) && rec.has(taskID):
		b.addAttempt(rec)
	case rec.has(taskID):
		b.addTask(rec)
	case rec.has(jobID):
		b.addJob(rec)
	case rec.has(masterHost):
		b.job().Masters = append(b.job().Masters, Master{Millis(rec.number(startTime)), b.host(rec.texts[masterHost])})
	case rec.has(settingsName):
		name := strings.TrimSuffix(strings.TrimRight(string(rec.texts[settingsName]), "!\r"), settingsSuffix)
		b.settings[id.Job(name[max(0, strings.LastIndex(name, "job_")):])] = parseSettings(rec.texts[settingsText])
	default:
		return false
	}
	return true
}

func (b *builder) addJob(rec *record) {
	if b.job().ID != "" && string(b.job().ID) != string(rec.texts[jobID]) && rec.has(userName) {
		b.nextJob()
	}
	job := b.job()
	job.ID = cmp.Or(job.ID, id.Job(rec.texts[jobID]))
	b.setText(&job.Name, rec, jobName)
	b.setText(&job.User, rec, userName)
	b.setText(&job.Queue, rec, queueName)
	b.setText(&job.ConfPath, rec, confPath)
	b.setText(&job.Error, rec, errorText)
	setTime(&job.Submit, rec, submitTime)
	setTime(&job.Launch, rec, launchTime)
	setTime(&job.Finish, rec, finishTime)
	job.Maps = cmp.Or(max(0, int(rec.number(totalMaps))), job.Maps)
	job.Reduces = cmp.Or(max(0, int(rec.number(totalReduces))), job.Reduces)
	job.Uber = job.Uber || rec.number(uberized) != 0
	setCounters(&job.Counters, rec, ownCounters)
	setCounters(&job.MapCounters, rec, mapCounters)
	setCounters(&job.ReduceCounters, rec, reduceCounters)
	if state := stateOf(rec); state.Ended() {
		job.State = state
	} else if rec.number(finishTime) > 0 && !rec.has(endState) && (b.format == AvroJSON || b.format == AvroBinary) {
		job.State = Succeeded // Avro's JOB_FINISHED has no status.
	}
}

func (b *builder) task(rec *record) *Task {
	task := b.tasks[string(rec.texts[taskID])]
	if task == nil {
		task = &Task{ID: string(rec.texts[taskID]), Kind: kindOf(rec), State: Unfinished}
		b.tasks[task.ID] = task
		b.job().Tasks = append(b.job().Tasks, task)
	}
	return task
}

func (b *builder) addTask(rec *record) {
	task := b.task(rec)
	if task.Start == 0 {
		setTime(&task.Start, rec, startTime)
	}
	setTime(&task.Finish, rec, finishTime)
	b.setText(&task.Locations, rec, splitLocations)
	if state := stateOf(rec); state.Ended() {
		task.State, task.Error, task.Counters = state, b.word(rec.texts[errorText]), *rec.counters(ownCounters)
		if n := len(task.Attempts); n > 0 && task.Attempts[n-1].Counters.equal(task.Counters) {
			task.Counters = task.Attempts[n-1].Counters
		}
	}
}

func (b *builder) addAttempt(rec *record) {
	attempt := b.attempts[string(rec.texts[attemptID])]
	if attempt == nil {
		attempt = &Attempt{ID: string(rec.texts[attemptID]), Task: b.task(rec), State: Unfinished}
		b.attempts[attempt.ID] = attempt
		attempt.Task.Attempts = append(attempt.Task.Attempts, attempt)
	}
	if state := stateOf(rec); state.Ended() {
		if attempt.State == Succeeded && state != Succeeded {
			attempt.FirstFinish = attempt.Finish
		}
		attempt.State = state
	}
	setTime(&attempt.Start, rec, startTime)
	setTime(&attempt.Finish, rec, finishTime)
	setTime(&attempt.MapDone, rec, mapDoneTime)
	setTime(&attempt.ShuffleDone, rec, shuffleDoneTime)
	setTime(&attempt.SortDone, rec, sortDoneTime)
	attempt.Host = cmp.Or(b.host(rec.texts[hostName]), attempt.Host, b.host(rec.texts[trackerName]))
	attempt.Container = cmp.Or(string(rec.texts[containerID]), attempt.Container)
	attempt.Speculative = attempt.Speculative || string(rec.texts[avatar]) == speculative
	b.setText(&attempt.Locality, rec, locality)
	b.setText(&attempt.Status, rec, statusText)
	b.setText(&attempt.Error, rec, errorText)
	setCounters(&attempt.Counters, rec, ownCounters)
}

func (b *builder) word(text []byte) string {
	word, ok := b.words[string(text)]
	if !ok {
		if word = string(text); len(b.words) < 1<<12 {
			b.words[word] = word
		}
	}
	return word
}

// host gives one spelling to /rack/host, host and tracker_host:localhost/127.0.0.1:54153.
func (b *builder) host(text []byte) string {
	host, ok := b.hosts[string(text)]
	if !ok {
		host, _, _ = strings.Cut(string(text), ":")
		host = strings.TrimPrefix(host[strings.LastIndexByte(host, '/')+1:], "tracker_")
		if host == "UNKNOWN" {
			host = ""
		}
		host = strings.ToLower(host)
		b.hosts[string(text)] = host
	}
	return host
}

func (b *builder) setText(to *string, rec *record, f field) {
	if rec.has(f) {
		*to = b.word(rec.texts[f])
	}
}

func setTime(to *Millis, rec *record, f field) {
	if value := rec.number(f); value > 0 {
		*to = Millis(value)
	}
}

func setCounters(to *Counters, rec *record, f field) {
	if set := rec.counters(f); set.Len() > 0 {
		*to = *set
	}
}

func stateOf(rec *record) State {
	switch string(rec.texts[endState]) {
	case "SUCCEEDED", "SUCCESS":
		return Succeeded
	case "FAILED":
		return Failed
	case "KILLED":
		return Killed
	case "ERROR":
		return Errored
	}
	return Unfinished
}

func kindOf(rec *record) Kind {
	switch string(rec.texts[taskType]) {
	case "SETUP", "JOB_SETUP":
		return Setup
	case "CLEANUP", "JOB_CLEANUP":
		return Cleanup
	}
	if bytes.Contains(rec.texts[taskID], []byte("_r_")) {
		return Reduce
	}
	return Map
}

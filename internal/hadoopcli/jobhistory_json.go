package hadoopcli

import (
	"encoding/json"
	"io"
	"strings"

	"kozo/internal/counter"
	"kozo/internal/history"
)

type jsonObject = map[string]any

// printHistoryJSON prints the object that Hadoop's history viewer does.
func printHistoryJSON(w io.Writer, job *history.Job, all bool) {
	summaries, taskTypes := map[string]kindSummary{}, map[history.Kind]string{}
	for _, k := range historyKinds() {
		summaries[strings.ToLower(k.label)], taskTypes[k.kind] = summarizeKind(job, k.kind), k.taskType
	}
	tasks := []jsonObject{}
	for _, task := range job.Tasks {
		if state := viewedState(task); state == history.Failed || all && state == history.Succeeded {
			tasks = append(tasks, taskJSON(task, taskTypes[task.Kind], all))
		}
	}
	view := jsonObject{
		"hadoopJob": job.ID, "user": job.User, "jobName": job.Name, "jobConf": job.ConfPath, "status": viewedStatus(job),
		"submittedAt": job.Submit, "launchedAt": job.Launch, "finishedAt": job.Finish, "taskSummary": summaries, "tasks": tasks,
	}
	if job.State == history.Succeeded {
		ofMaps, ofReduces := phaseCounters(job)
		view["counters"] = countersJSON(job.Counters, func(key counter.Key, value int64) jsonObject {
			return jsonObject{"counterName": key.Name, "mapValue": ofMaps[key], "reduceValue": ofReduces[key], "totalValue": value}
		})
	}
	_ = json.NewEncoder(w).Encode(view) // w keeps the error.
}

func taskJSON(task *history.Task, taskType string, all bool) jsonObject {
	view := jsonObject{"taskId": task.ID, "type": taskType, "status": viewedState(task), "startTime": task.Start, "finishTime": task.Finish}
	if task.Error != "" {
		view["error"] = task.Error
	}
	if task.Kind == history.Map {
		view["inputSplits"] = task.Locations
	}
	if !all {
		return view
	}
	view["counters"] = countersJSON(task.Counters, func(key counter.Key, value int64) jsonObject {
		return jsonObject{"counterName": key.Name, "value": value}
	})
	// Hadoop's layout has room for one attempt. This is the last, unless an earlier one won.
	var shown *history.Attempt
	for _, attempt := range task.Attempts {
		if attempt.Start > 0 && (shown == nil || shown.State != history.Succeeded) {
			shown = attempt
		}
	}
	view["attempts"] = attemptJSON(shown)
	return view
}

func attemptJSON(attempt *history.Attempt) jsonObject {
	if attempt == nil {
		return jsonObject{}
	}
	view := jsonObject{"attemptId": attempt.ID, "startTime": attempt.Start, "finishTime": attempt.Finish, "hostName": attempt.Host}
	if attempt.Task.Kind == history.Reduce {
		view["shuffleFinished"], view["sortFinished"] = reduceTimes(attempt)
	}
	if attempt.Error != "" {
		view["error"] = attempt.Error
	}
	return view
}

func countersJSON(counters history.Counters, entry func(counter.Key, int64) jsonObject) map[string][]jsonObject {
	groups := map[string][]jsonObject{}
	for _, group := range counters.Groups() {
		name := group.Name
		if name == "Shuffle Errors" {
			name = "org.apache.hadoop.mapreduce.task.reduce.Fetcher.ShuffleErrors"
		}
		for _, count := range group.Counters {
			groups[name] = append(groups[name], entry(counter.Key{Group: group.Name, Name: count.Name}, count.Value))
		}
	}
	return groups
}

package history

import "errors"

// errShort says that a record goes on past the bytes at hand.
var errShort = errors.New("the file ends in the middle of a record")

// A decoder reads the record at the start of b into rec, and returns its length. Blank space counts as a record with
// no fields. last says that the file has no more bytes. rec is valid for as long as b is.
type decoder interface {
	decode(b []byte, last bool, rec *record) (int, error)
}

// field is a fact that the model takes from a record, whatever a format calls it.
type field uint8

const (
	ignored field = iota
	jobID
	taskID
	attemptID
	jobName
	userName
	queueName
	confPath
	taskType
	endState
	errorText
	statusText
	hostName
	trackerName
	masterHost
	containerID
	locality
	avatar
	splitLocations
	settingsName
	settingsText

	submitTime
	launchTime
	startTime
	finishTime
	mapDoneTime
	shuffleDoneTime
	sortDoneTime
	totalMaps
	totalReduces
	uberized

	ownCounters
	mapCounters
	reduceCounters
	fieldCount
)

func (f field) isNumber() bool   { return f >= submitTime && f < ownCounters }
func (f field) isCounters() bool { return f >= ownCounters }

// fieldNamed knows both the Avro and the text names.
func fieldNamed(name []byte) field {
	switch string(name) {
	case "jobid", "JOBID":
		return jobID
	case "taskid", "TASKID":
		return taskID
	case "attemptId", "TASK_ATTEMPT_ID":
		return attemptID
	case "jobName", "JOBNAME":
		return jobName
	case "userName", "USER":
		return userName
	case "jobQueueName", "JOB_QUEUE":
		return queueName
	case "jobConfPath", "JOBCONF":
		return confPath
	case "taskType", "TASK_TYPE":
		return taskType
	case "jobStatus", "taskStatus", "status", "JOB_STATUS", "TASK_STATUS":
		return endState
	case "error", "diagnostics", "ERROR", "FAIL_REASON":
		return errorText
	case "state", "STATE_STRING":
		return statusText
	case "hostname", "HOSTNAME":
		return hostName
	case "trackerName", "TRACKER_NAME":
		return trackerName
	case "nodeManagerHost":
		return masterHost
	case "containerId":
		return containerID
	case "locality", "LOCALITY":
		return locality
	case "avataar", "AVATAAR":
		return avatar
	case "splitLocations", "SPLITS":
		return splitLocations
	case "submitTime", "SUBMIT_TIME":
		return submitTime
	case "launchTime", "LAUNCH_TIME":
		return launchTime
	case "startTime", "START_TIME":
		return startTime
	case "finishTime", "FINISH_TIME":
		return finishTime
	case "mapFinishTime":
		return mapDoneTime
	case "shuffleFinishTime", "SHUFFLE_FINISHED":
		return shuffleDoneTime
	case "sortFinishTime", "SORT_FINISHED":
		return sortDoneTime
	case "totalMaps", "TOTAL_MAPS":
		return totalMaps
	case "totalReduces", "TOTAL_REDUCES":
		return totalReduces
	case "uberized":
		return uberized
	case "counters", "totalCounters", "COUNTERS":
		return ownCounters
	case "mapCounters", "MAP_COUNTERS":
		return mapCounters
	case "reduceCounters", "REDUCE_COUNTERS":
		return reduceCounters
	}
	return ignored
}

// record is one event of any format. An empty text, a 0 or an empty set is a field that the record lacks.
type record struct {
	texts   [submitTime][]byte
	numbers [ownCounters - submitTime]int64
	sets    [fieldCount - ownCounters]Counters
}

func (r *record) has(f field) bool { return len(r.texts[f]) > 0 }

func (r *record) setText(f field, text []byte) {
	if f < submitTime {
		r.texts[f] = text
	}
}

func (r *record) number(f field) int64 { return r.numbers[f-submitTime] }

func (r *record) setNumber(f field, value int64) {
	if f.isNumber() {
		r.numbers[f-submitTime] = value
	}
}

func (r *record) counters(f field) *Counters { return &r.sets[f-ownCounters] }

// decimal reads the integer at the start of b, and returns its length, which is 0 if there is none that fits.
func decimal(b []byte) (value int64, n int) {
	if len(b) > 0 && b[0] == '-' {
		n = 1
	}
	first := n
	var magnitude uint64
	for ; n < len(b) && b[n]-'0' <= 9; n++ {
		magnitude = magnitude*10 + uint64(b[n]-'0')
	}
	if n == first || n-first > 19 || magnitude > 1<<63-1+uint64(first) {
		return 0, 0
	}
	if first == 1 {
		return -int64(magnitude), n
	}
	return int64(magnitude), n
}

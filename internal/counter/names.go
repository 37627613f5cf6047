package counter

import "slices"

const (
	jobGroup    = "org.apache.hadoop.mapreduce.JobCounter"
	taskGroup   = "org.apache.hadoop.mapreduce.TaskCounter"
	inputGroup  = "org.apache.hadoop.mapreduce.lib.input.FileInputFormatCounter"
	outputGroup = "org.apache.hadoop.mapreduce.lib.output.FileOutputFormatCounter"
)

type group struct{ name, label string }

var builtinGroups = []group{
	{jobGroup, "Job Counters "},
	{taskGroup, "Map-Reduce Framework"},
	{inputGroup, "File Input Format Counters "},
	{outputGroup, "File Output Format Counters "},
}

// Hadoop's built-in counters, in the order that it prints them.
var (
	FailedMaps      = declare(jobGroup, "NUM_FAILED_MAPS", "Failed map tasks")
	FailedReduces   = declare(jobGroup, "NUM_FAILED_REDUCES", "Failed reduce tasks")
	KilledMaps      = declare(jobGroup, "NUM_KILLED_MAPS", "Killed map tasks")
	KilledReduces   = declare(jobGroup, "NUM_KILLED_REDUCES", "Killed reduce tasks")
	LaunchedMaps    = declare(jobGroup, "TOTAL_LAUNCHED_MAPS", "Launched map tasks")
	LaunchedReduces = declare(jobGroup, "TOTAL_LAUNCHED_REDUCES", "Launched reduce tasks")
	DataLocalMaps   = declare(jobGroup, "DATA_LOCAL_MAPS", "Data-local map tasks")
	MapMillis       = declare(jobGroup, "MILLIS_MAPS", "Total time spent by all map tasks (ms)")
	ReduceMillis    = declare(jobGroup, "MILLIS_REDUCES", "Total time spent by all reduce tasks (ms)")

	MapInputRecords      = declare(taskGroup, "MAP_INPUT_RECORDS", "Map input records")
	MapOutputRecords     = declare(taskGroup, "MAP_OUTPUT_RECORDS", "Map output records")
	MapOutputBytes       = declare(taskGroup, "MAP_OUTPUT_BYTES", "Map output bytes")
	MaterializedBytes    = declare(taskGroup, "MAP_OUTPUT_MATERIALIZED_BYTES", "Map output materialized bytes")
	CombineInputRecords  = declare(taskGroup, "COMBINE_INPUT_RECORDS", "Combine input records")
	CombineOutputRecords = declare(taskGroup, "COMBINE_OUTPUT_RECORDS", "Combine output records")
	ReduceInputGroups    = declare(taskGroup, "REDUCE_INPUT_GROUPS", "Reduce input groups")
	ReduceShuffleBytes   = declare(taskGroup, "REDUCE_SHUFFLE_BYTES", "Reduce shuffle bytes")
	ReduceInputRecords   = declare(taskGroup, "REDUCE_INPUT_RECORDS", "Reduce input records")
	ReduceOutputRecords  = declare(taskGroup, "REDUCE_OUTPUT_RECORDS", "Reduce output records")
	SpilledRecords       = declare(taskGroup, "SPILLED_RECORDS", "Spilled Records")
	ShuffledMaps         = declare(taskGroup, "SHUFFLED_MAPS", "Shuffled Maps ")
	CPUMillis            = declare(taskGroup, "CPU_MILLISECONDS", "CPU time spent (ms)")

	BytesRead    = declare(inputGroup, "BYTES_READ", "Bytes Read")
	BytesWritten = declare(outputGroup, "BYTES_WRITTEN", "Bytes Written")
)

type description struct {
	rank  int
	label string
}

var builtins = map[Key]description{}

func declare(group, name, label string) Key {
	key := Key{group, name}
	builtins[key] = description{len(builtins), label}
	return key
}

func describe(key Key) description {
	if d, ok := builtins[key]; ok {
		return d
	}
	return description{len(builtins), key.Name}
}

func groupRank(name string) int {
	if i := slices.IndexFunc(builtinGroups, func(g group) bool { return g.name == name }); i >= 0 {
		return i
	}
	return len(builtinGroups)
}

func groupLabel(name string) string {
	if i := groupRank(name); i < len(builtinGroups) {
		return builtinGroups[i].label
	}
	return name
}

// Builtins is the number of built-in counters.
func Builtins() int { return len(builtins) }

package job

// Usage describes the options.
const Usage = `Job:
  -input PATH...            files, folders or globs; may be repeated, or a list with commas
  -output DIR               the folder for the results, which must not exist
  -mapper COMMAND           split at spaces and quotes, and run without a shell
  -combiner COMMAND         runs on each map's sorted output
  -reducer COMMAND          or NONE for a map-only job, or aggregate
  -numReduceTasks N         the number of reducers and of part files (1); 0 for a map-only job
  -partitioner CLASS        org.apache.hadoop.mapred.lib.KeyFieldBasedPartitioner, or HashPartitioner;
                            balanced: even ranges of the sorted keys; explicit: a line's first field is the reducer
  -inputformat CLASS        TextInputFormat, KeyValueTextInputFormat, SequenceFileAsTextInputFormat,
                            org.apache.hadoop.mapred.lib.NLineInputFormat or CombineTextInputFormat
  -inputreader SPEC         StreamXmlRecordReader,begin=TEXT,end=TEXT
  -outputformat CLASS       org.apache.hadoop.mapred.TextOutputFormat or SequenceFileOutputFormat
  -lazyOutput               write no empty part files
  -cmdenv NAME=VALUE        set a variable for the commands
  -file FILE...             put local files in each task's working folder
  -background               start the job and return
  -verbose                  say more
  -help                     print this text

Generic (the hadoop and mapred commands take these only before the others):
  -D NAME=VALUE             set a property, by its old or its new name
  -conf FILE                read properties from a Hadoop XML file
  -fs URI                   the file system of bare paths
  -files URI[#NAME],...     put files or folders in each task's working folder
  -archives URI[#NAME],...  the same for archives, which are unpacked

Resources:
  --memory SIZE             the budget for the job's data, such as 256M or 1.5G
  --slots N                 how many tasks run at once
  --scratch DIR             where data past the budget goes
  --isolate                 ship only the files given with -file, -files and -archives
  --json                    report as JSON

Cluster (there, --memory, --slots and --scratch apply to each worker):
  --on ENGINE               run on yarn, slurm or k8s
  --workers N               how many workers to ask for, up to 10000
  --worker-memory SIZE      the memory of each worker and its scripts
  --worker-cpus N           the cores of each worker
  --queue NAME              YARN's queue
  --partition NAME          Slurm's partition
  --account NAME            Slurm's account
  --namespace NAME          Kubernetes' namespace
  --image NAME              Kubernetes' container image, which must have the scripts' interpreters
  --engine-option WORD      one more word for the engine's client, such as --time=30; may be repeated

Older spellings work too: -jobconf, -cacheFile, -cacheArchive, -dfs and -additionalconfspec.
`

// arity says how many values an option takes.
type arity int

const (
	flag arity = iota
	single
	// repeated takes one value each time it is given, and list takes all the words up to the next option.
	repeated
	list
	// verbatim is repeated, with a value that is for another program and may look like an option.
	verbatim
)

type option struct {
	name  string
	arity arity
	// own marks an option that Hadoop does not have.
	own bool
}

var options = [...]option{
	{"input", list, false}, {"file", list, false}, {"cacheFile", list, false}, {"cacheArchive", list, false},
	{"jobconf", repeated, false}, {"cmdenv", repeated, false},
	{"output", single, false}, {"mapper", single, false}, {"combiner", single, false}, {"reducer", single, false},
	{"numReduceTasks", single, false}, {"partitioner", single, false}, {"io", single, false},
	{"inputformat", single, false}, {"inputreader", single, false}, {"outputformat", single, false},
	{"mapdebug", single, false}, {"reducedebug", single, false},
	{"dfs", single, false}, {"additionalconfspec", single, false},
	{"lazyOutput", flag, false}, {"background", flag, false}, {"verbose", flag, false}, {"debug", flag, false},
	{"help", flag, false}, {"info", flag, false},
	{"memory", single, true}, {"slots", single, true}, {"scratch", single, true},
	{"isolate", flag, true}, {"json", flag, true}, {"h", flag, true},
	{"on", single, true}, {"workers", single, true}, {"worker-memory", single, true}, {"worker-cpus", single, true},
	{"queue", single, true}, {"partition", single, true}, {"account", single, true},
	{"namespace", single, true}, {"image", single, true}, {"engine-option", verbatim, true},
}

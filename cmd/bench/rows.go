package main

import (
	"fmt"
	"slices"
	"strings"
)

// A row of the wide benchmark is one feature, or one shape of input. Its texts are bash, which finds the input's
// folder in $INPUT, the same before packing in $PLAIN, the scripts in $SCRIPTS, and a folder for setup in $MADE.
type row struct {
	name, title string
	// input is the largest of the three. pack makes the files of $INPUT from those of $PLAIN, in the folder "out".
	input input
	pack  string

	// A job has cat as its mapper and one cat as its reducer, unless it says otherwise.
	mapper, reducer string
	reducers        int
	properties      []string
	options         string
	// face comes before the job's options, in place of "kozo run".
	face string
	// A tool's command stands in for the job, and hadoop for Hadoop's. Both run after setup.
	setup, command, hadoop string

	// pipeline prints the answer. If it only stands for the answer, and does other work, it is not timed.
	pipeline string
	untimed  bool
	// read prints what a contestant left in "out" as text, where that is not plain.
	read  string
	order arrangement

	// duck and floor enter DuckDB, and a command that does the physical work alone.
	duck     bool
	floor    string
	hadoopAt size
	// starts is how many scripts the largest job starts, where those are many.
	starts int
	// near is the tuned row to compare the time per byte with, and reason is why the work itself may cost more.
	near, reason string
	needs        []string
}

// An arrangement is the order that a row's output must have.
type arrangement int

const (
	sortedParts arrangement = iota
	sortedWhole
	sortedByScore
	unsorted
)

const (
	lib      = "org.apache.hadoop.mapred.lib."
	compress = "mapreduce.output.fileoutputformat.compress"
	none     = "NONE"

	plainText  = `cat "$PLAIN"/*`
	sorted     = byKey + ` -S 6G`
	plainSort  = plainText + ` | ` + sorted + ` | cat`
	countWords = plainText + ` | "$SCRIPTS/words.awk" | ` + sorted + ` | "$SCRIPTS/sum.awk"`
	asText     = `for part in out/part-*; do "$KOZO" hadoop fs -text "file://$PWD/$part"; done`
	sequence   = "-outputformat org.apache.hadoop.mapred.SequenceFileOutputFormat"
	bareLines  = "stream.map.input.ignoreKey=true"

	// usual is the largest size of most rows.
	usual = 200 * mB
)

func rows() []row {
	return slices.Concat(tunedRows(), shapeRows(), featureRows(), formatRows(), toolRows())
}

func wordCount(r row) row {
	r.mapper, r.reducer, r.pipeline = "words.awk", "sum.awk", countWords
	if r.input.files == 0 {
		r.input = file(prose, usual/5)
	}
	return r
}

func byScores(r row) row {
	r.input, r.pipeline, r.order = file(wordScores, usual/2), plainText+` | `+byScore+` -S 6G | cat`, sortedByScore
	return r
}

// tunedRows are small copies of the workloads that kozo was tuned on.
func tunedRows() []row {
	return []row{
		{name: "random", title: "sort, random keys", input: file(randomKeys, usual), duck: true},
		{name: "words", title: "sort, repeated words", input: file(wordOnes, usual/4), duck: true},
		byScores(row{name: "fields", title: "`-k1,1 -k2,2nr`", duck: true}),
		wordCount(row{name: "awk", title: "word count in awk"}),
	}
}

func shapeRows() []row {
	sort := func(s shape, title string) row {
		return row{name: s.name, title: title, input: file(s, usual), duck: true, near: "random"}
	}
	crlf, empty := sort(crlfLines, "CRLF lines"), sort(emptyValues, "empty values")
	crlf.pipeline = plainText + ` | tr -d '\r' | ` + sorted + ` | cat`
	empty.input.size, empty.near, empty.duck = usual/4, "words", false // DuckDB takes an empty field for a null
	const processes = "a process for each task"
	return []row{
		crlf, empty,
		sort(largeValues, "1 MB values"),
		sort(oneKey, "one key only"),
		sort(reversedKeys, "reversed input"),
		sort(longPrefix, "keys that share 200 bytes"),
		sort(kanjiKeys, "multi-byte text"),
		{name: "distinct", title: "short keys, all distinct", input: file(distinctOnes, usual/4), duck: true, near: "words"},
		{
			name: "fifty", title: "map output 50 times the input", input: file(randomKeys, usual/50), mapper: "fifty.awk",
			pipeline: plainText + ` | "$SCRIPTS/fifty.awk" | ` + sorted + ` | cat`, near: "random", reason: "50 times the bytes",
		},
		{
			name: "reducers", title: "1,000 reducers", input: file(randomKeys, usual), reducers: 1000, starts: 1000,
			near: "random", reason: processes + ", and 1,000 files to sync",
		},
		{
			name: "splits", title: "10,000 splits", input: manyFiles, starts: manyFiles.files, hadoopAt: medium,
			near: "random", reason: processes,
		},
		{
			name: "grid", title: "2,000 splits and 200 reducers", input: input{shape: randomKeys, files: 2000, size: usual / 2000},
			reducers: 200, starts: 2200, hadoopAt: never, near: "random", reason: processes,
		},
	}
}

var manyFiles = input{shape: randomKeys, files: 10_000, size: 5 * kB}

func featureRows() []row {
	random := file(randomKeys, usual)
	const sum = `"$SCRIPTS/sum.awk"`
	return []row{
		{
			name: "face", title: "the `hadoop` command", input: random, near: "random", hadoopAt: never,
			face: `"$KOZO" hadoop jar hadoop-streaming.jar -fs file:///`,
		},
		{
			name: "maponly", title: "map-only", input: random, reducer: none, pipeline: plainText + ` | cat`, order: unsorted,
			floor: `cp "$INPUT"/* out && sync out`, near: "random",
		},
		wordCount(row{name: "combiner", title: "combiner", options: "-combiner sum.awk", near: "awk"}),
		wordCount(row{
			name: "combiners", title: "combiner and 100 reducers", options: "-combiner sum.awk", reducers: 100,
			starts: 300, near: "awk", reason: "a combiner for each map and reducer",
		}),
		{
			name: "aggregate", title: "`aggregate`", input: file(typedOnes, usual/2), reducer: "aggregate", near: "words",
			pipeline: plainText + ` | ` + sorted + ` | ` + sum + ` | cut -d: -f2-`,
		},
		byScores(row{
			name: "keyfield", title: "key-field partitioner, 8 reducers", reducers: 8, near: "fields",
			properties: []string{"mapreduce.partition.keypartitioner.options=-k1,1"}, options: "-partitioner " + lib + "KeyFieldBasedPartitioner",
		}),
		{
			name: "balanced", title: "`balanced`, 8 reducers", input: random, reducers: 8, options: "-partitioner balanced",
			order: sortedWhole, duck: true, hadoopAt: never, near: "random",
		},
		{
			name: "explicit", title: "`explicit`, 2 reducers", input: random, reducers: 2, options: "-partitioner explicit",
			pack:     `mkdir out && ` + plainText + ` | awk '{ print NR % 2 FS $0 }' FS='\t' >out/0.txt`,
			pipeline: `cat "$INPUT"/* | cut -f2- | ` + sorted + ` | cat`, hadoopAt: never, near: "random",
		},
		{
			name: "classes", title: "built-in mapper and reducer", input: random, near: "random",
			mapper: lib + "IdentityMapper", reducer: lib + "IdentityReducer", options: "-inputformat KeyValueTextInputFormat",
			properties: []string{"mapreduce.job.output.key.class=org.apache.hadoop.io.Text"},
		},
		{
			name: "archive", title: "an archive of 2,000 files", input: input{shape: randomKeys, files: 2000, size: 25 * kB},
			setup: `tar -czf "$MADE/side.tgz" -C "$PLAIN" . && echo >"$MADE/line"`, order: unsorted,
			command:  `"$KOZO" run ` + readArchive,
			hadoop:   `"$HADOOP/bin/hadoop" jar "$HADOOP/hadoop-streaming.jar" ` + readArchive,
			pipeline: `mkdir side && tar -xzf "$MADE/side.tgz" -C side && cat side/*`,
		},
	}
}

const readArchive = `-archives "$MADE/side.tgz#side" -input "$MADE/line" -output out -mapper 'sh -c "cat side/*.txt"' -reducer NONE`

// formatRows are map-only jobs that read or write a format, and so time little else.
func formatRows() []row {
	visits := file(keyedLog, usual)
	copying := func(r row) row {
		r.reducer, r.order, r.near = none, unsorted, "random"
		if r.input.files == 0 {
			r.input = visits
		}
		if r.pipeline == "" {
			r.pipeline, r.untimed, r.floor = plainText, true, `cp "$PLAIN"/* out && sync out`
		}
		return r
	}
	packing := func(options string, properties ...string) string {
		return `"$KOZO" run -D mapreduce.input.fileinputformat.split.minsize=1000000000000` + defines(properties) +
			` -input "$PLAIN" -output out -mapper cat -reducer NONE ` + options + ` && rm out/_SUCCESS`
	}
	all := []row{
		copying(row{name: "keyvalue", title: "read `KeyValueText`", options: "-inputformat KeyValueTextInputFormat", pipeline: plainText + " | cat"}),
		copying(row{
			name: "nline", title: "read `NLine`", options: "-inputformat " + lib + "NLineInputFormat", pipeline: plainText + " | cat",
			properties: []string{bareLines, "mapreduce.input.lineinputformat.linespermap=50000"},
		}),
		copying(row{
			name: "combine", title: "read 10,000 files as `CombineText`", input: manyFiles, pipeline: plainText + " | cat",
			options: "-inputformat " + lib + "CombineTextInputFormat", properties: []string{bareLines}, reason: "10,000 files to open and check",
		}),
		copying(row{
			name: "xml", title: "read XML records", input: file(xmlPages, usual), pipeline: plainText + ` | sed 's/$/\t/'`,
			options: `-inputreader 'StreamXmlRecordReader,begin=<page>,end=</page>'`,
		}),
	}
	for _, kind := range []string{none, "RECORD", "BLOCK"} {
		title, properties := "SequenceFile", []string(nil)
		if kind != none {
			title, properties = fmt.Sprint("SequenceFile, `", kind, "`"), []string{compress + "=true", compress + ".type=" + kind}
		}
		reason := map[string]string{"RECORD": "a deflate stream for each value", "BLOCK": "deflate"}[kind]
		all = append(all,
			copying(row{
				name: "read-" + kind, title: "read " + title, pack: packing(sequence, properties...),
				options: "-inputformat SequenceFileAsTextInputFormat", reason: reason,
			}),
			copying(row{name: "write-" + kind, title: "write " + title, options: sequence, properties: properties, read: asText, reason: reason}))
	}
	for _, c := range []struct {
		name, class, extension, tool string
		size                         int64
		hadoopAt                     size
	}{
		{"gzip", "Gzip", ".gz", "pigz", usual, large},
		{"bzip2", "BZip2", ".bz2", "lbzip2", usual / 4, large},
		{"zstd", "ZStandard", ".zst", "zstd -T0", usual, never}, // Hadoop has it only in its native library
		{"deflate", "Default", ".deflate", "pigz -z", usual, large},
		{"snappy", "Snappy", "", "", usual, large},
		{"lz4", "Lz4", "", "", usual, large},
	} {
		properties := []string{compress + "=true", compress + ".codec=org.apache.hadoop.io.compress." + c.class + "Codec"}
		read := row{name: "read-" + c.name, title: "read one " + c.name + " file", pack: packing("", properties...)}
		write := row{name: "write-" + c.name, title: "write " + c.name, properties: properties, read: asText}
		if c.tool != "" {
			read.pack, read.pipeline = `mkdir out && `+plainText+` | `+c.tool+` >out/0`+c.extension, `cat "$INPUT"/* | `+c.tool+` -d | cat`
			write.pipeline, write.read = plainText+` | cat | `+c.tool, `for part in out/part-*; do `+c.tool+` -d <"$part"; done`
			read.reason, write.reason = "decompression", "compression"
		}
		for _, r := range []row{read, write} {
			r.input, r.hadoopAt = file(keyedLog, c.size), c.hadoopAt
			if c.tool != "" {
				r.needs = strings.Fields(c.tool)[:1]
			}
			all = append(all, copying(r))
		}
	}
	return all
}

// toolRows are the commands other than run. Those that read a history get one with a task for each input file.
func toolRows() []row {
	const (
		job     = `"$KOZO" run -input "$INPUT" -output "$MADE/out" -mapper cat -reducer cat`
		history = `"$KOZO_HOME"/jobs/*/*.jhist`
		tasks   = `ls "$INPUT" | wc -l`
		maps    = `grep -o '"maps": *[0-9]*' out/part-0 | tr -cd '0-9\n'`
	)
	reading := func(r row) row {
		r.input, r.setup, r.untimed, r.order = input{shape: randomKeys, files: 3000, size: kB}, job, true, unsorted
		r.command, r.floor = "mkdir out && "+r.command, "cat "+history+" >/dev/null"
		return r
	}
	return []row{
		{
			name: "try", title: "`try`", input: file(prose, usual), untimed: true, pipeline: "echo 3", read: `grep -c ': *fine: ' out/part-0`,
			command: `mkdir out && "$KOZO" try -input "$INPUT" -mapper "$SCRIPTS/words.awk" -reducer "$SCRIPTS/sum.awk" >out/part-0`,
		},
		{
			name: "replay", title: "`replay` of a reduce", input: file(randomKeys, usual), setup: job, near: "random",
			command: `job=$(ls "$KOZO_HOME/jobs") && mkdir out && "$KOZO" replay "attempt_${job#job_}_r_000000_0" -o out/part-0`,
		},
		reading(row{
			name: "doctor", title: "`doctor`, 3,000 tasks", command: `"$KOZO" doctor --json >out/part-0`, read: maps, pipeline: tasks,
			hadoop: `"$HADOOP/bin/mapred" job -history all ` + history + ` >/dev/null`,
		}),
		reading(row{
			name: "html", title: "`report` as HTML, 3,000 tasks", command: `"$KOZO" report -o out/job.html`,
			read: `grep -o '_m_[0-9]*_0' out/job.html | sort -u | wc -l`, pipeline: tasks,
		}),
		reading(row{
			name: "xlsx", title: "`report` as xlsx, 3,000 tasks", command: `"$KOZO" report -o out/job.xlsx`, needs: []string{"unzip"},
			read: `unzip -p out/job.xlsx | grep -ao '_m_[0-9]*_0' | sort -u | wc -l`, pipeline: tasks,
		}),
		reading(row{
			name: "pages", title: "`ui`: start, and serve a job of 3,000 tasks", command: `"$SCRIPTS/page.sh" >out/part-0`,
			read: `grep -o '_m_[0-9]*_0' out/part-0 | sort -u | wc -l`, pipeline: tasks, needs: []string{"curl", "openssl"},
		}),
	}
}

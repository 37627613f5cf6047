package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
)

// A contestant is a program that can run a workload. Its command leaves the file or folder "out" where it runs.
type contestant struct {
	name, title string
	version     []string // prints it, and fails if the contestant is not installed
	command     func(r *race) []string
	discards    bool // leaves no output
	judges      bool // its first output is the answer that the others must give
	once        bool
	fetch       string // a script that makes "out", if the command leaves its output elsewhere
}

const (
	// The shell commands find the race's paths in their environment.
	byKey    = `LC_ALL=C sort -s -t "$TAB" -k1,1 --parallel="$CORES"`
	byScore  = byKey + ` -k2,2nr`
	unpacked = `gzip -dcf "$INPUT"/*`
)

var scoreProperties = []string{
	"stream.num.map.output.key.fields=2",
	"mapreduce.job.output.key.comparator.class=org.apache.hadoop.mapred.lib.KeyFieldBasedComparator",
	"mapreduce.partition.keycomparator.options=-k1,1 -k2,2nr",
}

func contestants(kozo, hadoopHome string) []contestant {
	python := func(code string) []string { return []string{"python3", "-c", code} }
	hadoop := filepath.Join(hadoopHome, "bin", "hadoop")
	streaming := func(jvm string, properties []string, r *race) []string {
		command := []string{"env", "HADOOP_OPTS=" + jvm, hadoop, "jar", filepath.Join(hadoopHome, "hadoop-streaming.jar")}
		return append(command, r.streamingOptions(append(properties, "hadoop.tmp.dir="+r.scratch))...)
	}
	return []contestant{
		{name: "kozo", title: "kozo", command: func(r *race) []string {
			command := append([]string{kozo, "run"}, r.streamingOptions(nil)...)
			if r.budgeted {
				command = append(command, "--memory", fmt.Sprint(budget, "M"), "--scratch", r.scratch)
			}
			return command
		}},
		{name: "sort", title: "GNU sort", version: []string{"sort", "--version"}, command: gnuSort},
		{name: "duckdb", title: "DuckDB", version: []string{"duckdb", "--version"}, command: duckDB},
		{name: "clickhouse", title: "ClickHouse", version: python("import chdb; print('chdb', chdb.__version__)"), command: clickHouse},
		{name: "polars", title: "Polars", version: python("import polars; print(polars.__version__)"), command: polars},
		{name: "floor", title: "floor", command: floor, discards: true},
		{name: "pipeline", title: "pipeline", command: pipeline},
		{name: "madoop", title: "madoop", version: []string{"madoop", "--version"}, command: madoop},
		{name: "hadoop", title: "tuned Hadoop", version: []string{hadoop, "version"}, command: func(r *race) []string {
			jvm, properties := hadoopTuning(r.input)
			return streaming(jvm, properties, r)
		}},
		{name: "untuned", title: "untuned Hadoop", version: []string{hadoop, "version"}, command: func(r *race) []string {
			return streaming("", nil, r)
		}},
	}
}

// probe returns the first line of the contestant's version, or an error if it is not installed.
func (c contestant) probe() (string, error) {
	if c.version == nil {
		return "", nil
	}
	out, err := exec.Command(c.version[0], c.version[1:]...).Output()
	line, _, _ := strings.Cut(string(out), "\n")
	return line, err
}

func (r *race) streamingOptions(properties []string) []string {
	if r.byScore {
		properties = append(properties, scoreProperties...)
	}
	var options []string
	for _, property := range properties {
		options = append(options, "-D", property)
	}
	mapper, reducer := "cat", "cat"
	if !r.isSort() {
		mapper, reducer = r.mapper, r.reducer
		options = append(options, "-files", r.script(mapper)+","+r.script(reducer))
	}
	return append(options, "-input", r.inputDir, "-output", "out", "-mapper", mapper, "-reducer", reducer)
}

func hadoopTuning(in input) (jvm string, properties []string) {
	jvm, sortMB := "-Xms4g -Xmx12g -XX:+UseParallelGC", 400
	if in.size < mB {
		sortMB = 4
	}
	if in.size*int64(in.files) < mB {
		jvm = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
	}
	return jvm, []string{
		fmt.Sprint("mapreduce.local.map.tasks.maximum=", runtime.NumCPU()),
		fmt.Sprint("mapreduce.local.reduce.tasks.maximum=", runtime.NumCPU()),
		fmt.Sprint("mapreduce.task.io.sort.mb=", sortMB),
		"io.file.buffer.size=131072",
		"mapreduce.task.io.sort.factor=100",
		"mapreduce.reduce.input.buffer.percent=0.7",
		"mapreduce.client.progressmonitor.pollinterval=20",
		"mapreduce.client.completion.pollinterval=20",
	}
}

func shell(script string) []string { return []string{"bash", "-e", "-o", "pipefail", "-c", script} }

func gnuSort(r *race) []string {
	sort, memory := byKey, "6G"
	if r.byScore {
		sort = byScore
	}
	if r.budgeted {
		memory = fmt.Sprint(budget, "M")
	}
	return shell(sort + " -S " + memory + ` "$INPUT"/* >out`)
}

func pipeline(r *race) []string {
	read := `cat "$INPUT"/*`
	if r.input.gzipped {
		read = unpacked
	}
	return shell(read + ` | "$MAPPER" | ` + byKey + ` -S 6G | "$REDUCER" >out`)
}

// floor runs the scripts alone: the mapper on one share of the input for each core, then the reducer on sorted input.
func floor(r *race) []string {
	return shell(`for share in "$REFERENCE"/share*; do "$MAPPER" <"$share" >/dev/null & mappers+=($!); done
for mapper in "${mappers[@]}"; do wait "$mapper"; done
exec "$REDUCER" <"$REFERENCE/sorted" >/dev/null`)
}

func madoop(r *race) []string {
	return []string{
		"madoop", "-input", r.inputDir, "-output", "out", "-numReduceTasks", "1",
		"-mapper", r.script(r.mapper), "-reducer", r.script(r.reducer),
	}
}

func duckDB(r *race) []string {
	columns, order := `'k':'varchar','v':'varchar'`, "k"
	if r.byScore {
		columns, order = `'k':'varchar','n':'varchar','v':'varchar'`, "k, n::double desc"
	}
	return []string{"duckdb", "-init", os.DevNull, "-c", fmt.Sprintf(`copy (select * from read_csv(getenv('INPUT') || '/0000.txt',
		delim='\t', header=false, quote='', escape='', auto_detect=false, columns={%s}) order by %s)
		to 'out' (header false, delimiter '\t', quote '', escape '')`, columns, order)}
}

func clickHouse(r *race) []string {
	columns, order := "k String, v String", "k"
	if r.byScore {
		columns, order = "k String, n String, v String", "k, toFloat64(n) desc"
	}
	return []string{"python3", "-c", fmt.Sprintf(`import chdb, os
chdb.query("insert into function file('out', 'TSVRaw') select * from file({input:String}, 'TSVRaw', '%s') order by %s",
    params={"input": os.environ["INPUT"] + "/0000.txt"})`, columns, order)}
}

func polars(r *race) []string {
	order := "pl.nth(0)"
	if r.byScore {
		order = "pl.nth(0), pl.nth(1).cast(pl.Float64), descending=[False, True]"
	}
	return []string{"python3", "-c", fmt.Sprintf(`import os, polars as pl
rows = pl.scan_csv(os.environ["INPUT"] + "/0000.txt", separator="\t", has_header=False, quote_char=None, infer_schema=False)
rows.sort(%s).sink_csv("out", separator="\t", include_header=False, quote_style="never")`, order)}
}

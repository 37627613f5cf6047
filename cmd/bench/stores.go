package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// An errand is a workload on the servers that scripts/services starts. Its inputs are uploaded before the race, and
// its commands find them in $HDFS/in and $S3/in.
type errand struct {
	workload
	// arguments are those of "fs". Without them the errand is its workload's job, on each store.
	arguments string
	// fetch is a script that makes the file "out" of what the command left.
	fetch string
}

func errands(smallFiles int) []errand {
	large, small := input{shape: orderedKeys, files: 1, size: gB}, input{shape: orderedKeys, files: smallFiles, size: 5 * kB}
	all := []errand{{
		workload:  workload{name: "call", title: "one call: `-cat` of 5 KB", input: input{shape: orderedKeys, files: 1, size: 5 * kB}},
		arguments: `-cat "$HDFS/in/0000.txt" >out`,
	}}
	for _, w := range []workload{
		{name: "large", title: "1 GB", input: large},
		{name: "small", title: fmt.Sprint(smallFiles, " files of 5 KB"), input: small},
	} {
		for _, e := range []errand{
			{arguments: `-put "$INPUT" "$HDFS/out"`, fetch: `"$KOZO" hadoop fs -cat "$HDFS/out/*" >out`},
			{arguments: `-get "$HDFS/in" got`, fetch: `cat got/* >out`},
			{arguments: `-cat "$HDFS/in/*" >out`},
		} {
			verb, _, _ := strings.Cut(e.arguments, " ")
			e.workload = workload{name: w.name + verb, title: "`" + verb + "` of " + w.title, input: w.input}
			all = append(all, e)
		}
	}
	for _, w := range workloads() {
		if w.name == "random" || w.name == "awk" {
			all = append(all, errand{workload: w})
		}
	}
	return all
}

// field returns kozo and Hadoop for a file-shell command, and kozo on each store for a job.
func (e errand) field(s settings) []contestant {
	if e.arguments != "" {
		jvm := ""
		if e.name == "call" {
			jvm, _ = hadoopTuning(e.input)
		}
		fs := func(program ...string) func(*race) []string {
			return func(*race) []string {
				return slices.Concat(shell(`exec "$@" fs `+e.arguments), []string{"bash"}, program)
			}
		}
		return []contestant{
			{name: "kozo", title: "kozo", command: fs(s.kozo, "hadoop"), fetch: e.fetch},
			{name: "hadoop", title: "Hadoop", command: fs("env", "HADOOP_OPTS="+jvm, filepath.Join(s.hadoop, "bin", "hadoop")), fetch: e.fetch},
		}
	}
	on := func(variable string) contestant {
		root := os.Getenv(variable)
		return contestant{
			name: variable, title: "kozo on " + variable, fetch: `"$KOZO" hadoop fs -get "$` + variable + `/out" out`,
			command: func(r *race) []string {
				options := r.streamingOptions(nil)
				options[slices.Index(options, "-input")+1], options[slices.Index(options, "-output")+1] = root+"/in", root+"/out"
				return append([]string{s.kozo, "run"}, options...)
			},
		}
	}
	return []contestant{contestants(s.kozo, "")[0], on("HDFS"), on("S3")}
}

func storeGoals() []goal {
	all := []goal{{"one call: speed-up over Hadoop", []string{"call"}, speedUp("hadoop"), geometricMean, 40, 0}}
	for _, name := range []string{"large-put", "large-get", "large-cat", "small-put", "small-get", "small-cat"} {
		all = append(all, goal{name + ": speed-up over Hadoop", []string{name}, speedUp("hadoop"), geometricMean, 2, 0})
	}
	for _, name := range []string{"random", "awk"} {
		for _, store := range []string{"HDFS", "S3"} {
			title := name + " on " + store
			all = append(all,
				goal{title + ": time over local files, with the server on the same cores", []string{name}, speedUp(store), geometricMean, 0, 1.3},
				goal{title + ": CPU time over local files, without the server's", []string{name}, cpuOverLocal(store), geometricMean, 0, 1.3})
		}
	}
	return all
}

func cpuOverLocal(store string) func(results, string) (float64, bool) {
	return func(all results, workload string) (float64, bool) {
		remote, ok := all.valid(workload, store)
		local, okLocal := all.valid(workload, "kozo")
		return remote.cpu.Seconds() / local.cpu.Seconds(), ok && okLocal
	}
}

// useServers gives this process's children the servers' settings, and a new folder on each.
func useServers(s settings, root string) error {
	if s.hadoop == "" || os.Getenv("KOZO_TEST_HDFS") == "" || os.Getenv("KOZO_TEST_S3_ENDPOINT") == "" {
		return errors.New("-stores needs Hadoop, HDFS and S3: run scripts/services start DIR hdfs s3, and source DIR/env")
	}
	site := "<configuration>"
	for name, value := range map[string]string{
		"dfs.replication": "1", "fs.s3a.path.style.access": "true", "fs.s3a.endpoint": os.Getenv("KOZO_TEST_S3_ENDPOINT"),
		"fs.s3a.access.key": os.Getenv("KOZO_TEST_S3_ACCESS_KEY"), "fs.s3a.secret.key": os.Getenv("KOZO_TEST_S3_SECRET_KEY"),
	} {
		site += "<property><name>" + name + "</name><value>" + value + "</value></property>"
	}
	folder := "/tmp/bench-" + rand.Text()
	return errors.Join(
		os.WriteFile(filepath.Join(root, "core-site.xml"), []byte(site+"</configuration>"), 0o600),
		os.Setenv("HADOOP_CONF_DIR", root), os.Setenv("KOZO", s.kozo),
		os.Setenv("HDFS", os.Getenv("KOZO_TEST_HDFS")+folder), os.Setenv("S3", "s3a://"+os.Getenv("KOZO_TEST_S3_BUCKET")+folder))
}

func (e errand) run(ctx context.Context, s settings, root string) (_ map[string]result, err error) {
	r, err := prepare(ctx, e.workload, s, root)
	if err != nil {
		return nil, err
	}
	const remove = `"$KOZO" hadoop fs -rm -r -f -skipTrash `
	defer func() { err = errors.Join(err, r.untimed(context.WithoutCancel(ctx), root, remove+`"$HDFS" "$S3"`)) }()
	r.tidy = remove + `"$HDFS/out" "$S3/out"`
	upload := `"$KOZO" hadoop fs -put "$INPUT" "$HDFS/in"`
	if e.arguments == "" {
		upload += "\n" + `"$KOZO" hadoop fs -put "$INPUT" "$S3/in"`
	} else if r.input.files > 1 {
		whole := filepath.Join(root, "whole")
		if err := r.untimed(ctx, root, `cat "$INPUT"/* >whole`); err != nil {
			return nil, err
		}
		if r.want, err = digestFile(whole, nil); err != nil {
			return nil, err
		}
	}
	if err := r.untimed(ctx, root, upload+"\nsync"); err != nil {
		return nil, err
	}
	return r.run(ctx, e.field(s), s), ctx.Err()
}

// raceOnStores runs the chosen errands and prints their results.
func raceOnStores(ctx context.Context, out io.Writer, s settings, root string) (results, error) {
	chosen, err := pick(errands(s.smallFiles), s.workloads)
	if err != nil {
		return nil, err
	}
	if s.kozo, err = binary(s, root); err != nil {
		return nil, err
	}
	if err := useServers(s, root); err != nil {
		return nil, err
	}
	all := results{}
	rows := [][]string{{"Workload", "Contestant", "Wall seconds", "CPU seconds", "Runs"}}
	for _, e := range chosen {
		if all[e.name], err = e.run(ctx, s, root); err != nil {
			return nil, fmt.Errorf("%s: %w", e.name, err)
		}
		for _, c := range e.field(s) {
			if r, ok := all.valid(e.name, c.name); ok {
				rows = append(rows, []string{e.title, c.title, figure(r.wall.Seconds()), figure(r.cpu.Seconds()), fmt.Sprint(r.runs)})
			}
		}
	}
	printTable(out, rows)
	printGoals(out, storeGoals(), all)
	return all, nil
}

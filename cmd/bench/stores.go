package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Each race on the stores is a verb or a job, on a store, at a size. -workloads narrows any of the three.
const (
	storeNames = "local hdfs s3"
	// "few" is a tenth of "many" files of 5 KB, and "tree" is as many, ten to a folder.
	sizeNames = "5KB 100MB 1GB few many tree"
	jobNames  = "random awk"
)

func verbNames() (names []string) {
	for _, v := range fileVerbs() {
		names = append(names, v.name)
	}
	return append(names, strings.Fields(jobNames)...)
}

// storeWords lists the words that -workloads takes with -stores.
func storeWords() []string {
	return slices.Concat(verbNames(), strings.Fields(storeNames), strings.Fields(sizeNames))
}

// narrow returns the choices that are among the words, or all of them if none is.
func narrow(choices, words []string) []string {
	named := slices.DeleteFunc(slices.Clone(choices), func(choice string) bool { return !slices.Contains(words, choice) })
	if len(named) == 0 {
		return choices
	}
	return named
}

func inputOfSize(size string, manyFiles int) input {
	in := input{shape: orderedKeys, files: 1, size: 5 * kB}
	switch size {
	case "100MB":
		in.size = 100 * mB
	case "1GB":
		in.size = gB
	case "few":
		in.files = max(1, manyFiles/10)
	case "many", "tree":
		in.files = manyFiles
	}
	return in
}

// storeRace is the races on the servers that scripts/services starts.
type storeRace struct {
	settings
	root string
	// at holds a new folder on each store, as a URI. inBucket is the one on S3 without its scheme.
	at       map[string]string
	inBucket string
	peers    []contestant
	all      results
	rows     [][]string
}

// useServers gives this process's children the servers' settings.
func (sr *storeRace) useServers() error {
	endpoint, err := url.Parse(os.Getenv("KOZO_TEST_S3_ENDPOINT"))
	if err != nil || endpoint.Host == "" || sr.hadoop == "" || os.Getenv("KOZO_TEST_HDFS") == "" {
		return errors.New("-stores needs Hadoop, HDFS and S3: run scripts/services start DIR hdfs s3, and source DIR/env")
	}
	key, secret, server := os.Getenv("KOZO_TEST_S3_ACCESS_KEY"), os.Getenv("KOZO_TEST_S3_SECRET_KEY"), endpoint.String()
	endpoint.User = url.UserPassword(key, secret)
	site := "<configuration>"
	for name, value := range map[string]string{
		"dfs.replication": "1", "fs.s3a.path.style.access": "true", "fs.s3a.endpoint": server, "fs.s3a.access.key": key, "fs.s3a.secret.key": secret,
	} {
		site += "<property><name>" + name + "</name><value>" + value + "</value></property>"
	}
	folder := "/tmp/bench-" + rand.Text()
	sr.inBucket = os.Getenv("KOZO_TEST_S3_BUCKET") + folder
	sr.at = map[string]string{"local": "file://" + sr.root + "/store", "hdfs": os.Getenv("KOZO_TEST_HDFS") + folder, "s3": "s3a://" + sr.inBucket}
	err = os.WriteFile(filepath.Join(sr.root, "core-site.xml"), []byte(site+"</configuration>"), 0o600)
	for name, value := range map[string]string{
		"HADOOP_CONF_DIR": sr.root, "KOZO": sr.kozo, "MC_CONFIG_DIR": sr.root + "/mc", "MC_HOST_bench": endpoint.String(),
		"RCLONE_CONFIG": os.DevNull, "RCLONE_CONFIG_BENCH_TYPE": "s3", "RCLONE_S3_PROVIDER": "Minio", "RCLONE_S3_ENDPOINT": server,
		"RCLONE_S3_ACCESS_KEY_ID": key, "RCLONE_S3_SECRET_ACCESS_KEY": secret, "RCLONE_S3_NO_CHECK_BUCKET": "true",
		"RCLONE_S3_NO_HEAD": "true", "RCLONE_TRANSFERS": "16", "RCLONE_FAST_LIST": "true",
	} {
		err = errors.Join(err, os.Setenv(name, value))
	}
	return err
}

// field returns those of the chosen contestants that can do v on a store.
func (sr *storeRace) field(v fileVerb, store string, in input) (field []contestant) {
	jvm, _ := hadoopTuning(in)
	for _, c := range sr.peers {
		at, program, arguments := sr.at[store], "", ""
		switch {
		case c.name == "kozo":
			program, arguments = `"$KOZO" hadoop fs`, v.fs
		case c.name == "hadoop" && store == "hdfs":
			program, arguments = fmt.Sprintf("HADOOP_OPTS=%q %q fs", jvm, filepath.Join(sr.hadoop, "bin", "hadoop")), v.fs
		case c.name == "gnu" && store == "local":
			at, arguments = strings.TrimPrefix(at, "file://"), v.gnu
		case c.name == "mc" && store == "s3":
			at, program, arguments = "bench/"+sr.inBucket, "mc -q", v.mc
		case c.name == "rclone" && store == "s3":
			at, program, arguments = "bench:"+sr.inBucket, "rclone -q", v.rclone
		}
		if arguments != "" {
			script := fmt.Sprintf("AT=%q; exec >said; %s %s", at, program, arguments)
			c.command, c.fetch = func(*race) []string { return shell(script) }, verbPrelude+v.check+"\n: >out"
			field = append(field, c)
		}
	}
	return field
}

// raceVerbs runs the verbs that suit a store and a size, on one upload of the input.
func (sr *storeRace) raceVerbs(ctx context.Context, verbs []string, store, size string) (err error) {
	chosen := slices.DeleteFunc(fileVerbs(), func(v fileVerb) bool {
		return !slices.Contains(verbs, v.name) || !strings.Contains(v.stores, store) || !strings.Contains(v.sizes, size)
	})
	if len(chosen) == 0 {
		return nil
	}
	r, err := prepare(ctx, workload{input: inputOfSize(size, sr.smallFiles)}, sr.settings, sr.root)
	if err != nil {
		return err
	}
	r.want = digest{} // each verb has its own check
	source, whole := filepath.Join(sr.root, "source"), filepath.Join(sr.root, "whole")
	lay := `cp -rl "$INPUT" "$SRC"`
	if size == "tree" {
		lay += `; cd "$SRC"; for first in *0.txt; do mkdir "${first%0.txt}"; mv "${first%0.txt}"?.txt "${first%0.txt}"; done`
	}
	const remove = verbPrelude + `rm -rf moved; fs -rm -r -f -skipTrash `
	defer func() {
		err = errors.Join(err, r.untimed(context.WithoutCancel(ctx), sr.root, remove+`"$ROOT"; rm -rf "$SRC" "$WHOLE"`))
	}()
	err = errors.Join(os.Setenv("ROOT", sr.at[store]), os.Setenv("SRC", source), os.Setenv("WHOLE", whole), os.Setenv("FILES", fmt.Sprint(r.input.files)),
		r.untimed(ctx, sr.root, verbPrelude+lay+`; cat "$INPUT"/* >"$WHOLE"; fs -put "$SRC" "$ROOT/in"; sync`))
	for _, v := range chosen {
		r.name, r.tidy = strings.Join([]string{v.name, store, size}, " "), remove+`"$ROOT/out" "$ROOT/to"`+"\n"+v.before
		if err == nil {
			err = r.untimed(ctx, sr.root, r.tidy)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", r.name, err)
		}
		sr.enter(ctx, r, sr.field(v, store, r.input))
	}
	return ctx.Err()
}

// raceJob runs a job on each of the stores.
func (sr *storeRace) raceJob(ctx context.Context, w workload, stores []string) (err error) {
	r, err := prepare(ctx, w, sr.settings, sr.root)
	if err != nil {
		return err
	}
	const remove = "fs -rm -r -f -skipTrash %q\n"
	upload, clear := verbPrelude, verbPrelude
	r.tidy = verbPrelude
	var field []contestant
	for _, store := range stores {
		at := sr.at[store]
		upload += fmt.Sprintf("fs -put \"$INPUT\" %q\n", at+"/in")
		r.tidy, clear = r.tidy+fmt.Sprintf(remove, at+"/out"), clear+fmt.Sprintf(remove, at)
		field = append(field, contestant{
			name: store, title: "kozo on " + store, fetch: verbPrelude + fmt.Sprintf("fs -get %q out", at+"/out"),
			command: func(r *race) []string {
				options := r.streamingOptions(nil)
				options[slices.Index(options, "-input")+1], options[slices.Index(options, "-output")+1] = at+"/in", at+"/out"
				return append([]string{sr.kozo, "run"}, options...)
			},
		})
	}
	defer func() { err = errors.Join(err, r.untimed(context.WithoutCancel(ctx), sr.root, clear)) }()
	if err := r.untimed(ctx, sr.root, upload+"sync"); err != nil {
		return fmt.Errorf("%s: %w", w.name, err)
	}
	sr.enter(ctx, r, field)
	return ctx.Err()
}

func (sr *storeRace) enter(ctx context.Context, r *race, field []contestant) {
	sr.all[r.name] = r.run(ctx, field, sr.settings)
	for _, c := range field {
		if best, ok := sr.all.valid(r.name, c.name); ok {
			sr.rows = append(sr.rows, []string{r.name, c.title, figure(best.wall.Seconds()), figure(best.cpu.Seconds()), fmt.Sprint(best.runs)})
		}
	}
}

func storeGoals() []goal {
	all := []goal{{"cat hdfs 5KB: speed-up over Hadoop", []string{"cat hdfs 5KB"}, speedUp("hadoop"), geometricMean, 40, 0}}
	for _, name := range []string{"put hdfs 1GB", "get hdfs 1GB", "cat hdfs 1GB", "put hdfs many", "get hdfs many", "cat hdfs many"} {
		all = append(all, goal{name + ": speed-up over Hadoop", []string{name}, speedUp("hadoop"), geometricMean, 2, 0})
	}
	for name := range strings.FieldsSeq(jobNames) {
		for _, store := range []string{"hdfs", "s3"} {
			overLocal := func(of func(result) float64) func(results, string) (float64, bool) {
				return func(all results, workload string) (float64, bool) {
					remote, ok := all.valid(workload, store)
					local, okLocal := all.valid(workload, "local")
					return of(remote) / of(local), ok && okLocal
				}
			}
			wall, cpu := overLocal(func(r result) float64 { return r.wall.Seconds() }), overLocal(func(r result) float64 { return r.cpu.Seconds() })
			all = append(all,
				goal{name + " on " + store + ": time over local files, with the server on the same cores", []string{name}, wall, geometricMean, 0, 1.3},
				goal{name + " on " + store + ": CPU time over local files, without the server's", []string{name}, cpu, geometricMean, 0, 1.3})
		}
	}
	return all
}

// enlistPeers keeps the chosen contestants that are installed.
func (sr *storeRace) enlistPeers(out io.Writer) error {
	chosen, err := pick([]contestant{
		{name: "kozo", title: "kozo"},
		{name: "gnu", title: "coreutils"},
		{name: "hadoop", title: "Hadoop"},
		{name: "mc", title: "mc", version: []string{"mc", "alias", "--help"}}, // which Midnight Commander refuses
		{name: "rclone", title: "rclone", version: []string{"rclone", "version"}},
	}, sr.contestants)
	for _, c := range chosen {
		if _, err := c.probe(); err != nil {
			fmt.Fprintf(out, "%s is not installed, so it is left out.\n\n", c.title)
		} else {
			sr.peers = append(sr.peers, c)
		}
	}
	return err
}

// raceOnStores runs the chosen races and prints their results.
func raceOnStores(ctx context.Context, out io.Writer, s settings, root string) (_ results, err error) {
	words := strings.FieldsFunc(s.workloads, func(r rune) bool { return r == ',' })
	for _, word := range words {
		if !slices.Contains(storeWords(), word) {
			return nil, fmt.Errorf("%q is none of %v", word, storeWords())
		}
	}
	if s.kozo, err = binary(s, root); err != nil {
		return nil, err
	}
	sr := &storeRace{settings: s, root: root, all: results{}, rows: [][]string{{"Workload", "Contestant", "Wall seconds", "CPU seconds", "Runs"}}}
	if err := sr.useServers(); err != nil {
		return nil, err
	}
	if err := sr.enlistPeers(out); err != nil {
		return nil, err
	}
	verbs, stores := narrow(verbNames(), words), narrow(strings.Fields(storeNames), words)
	for _, store := range stores {
		for _, size := range narrow(strings.Fields(sizeNames), words) {
			if err := sr.raceVerbs(ctx, verbs, store, size); err != nil {
				return nil, err
			}
		}
	}
	for _, w := range workloads() {
		if !slices.Contains(verbs, w.name) || !slices.Contains(strings.Fields(jobNames), w.name) {
			continue
		}
		if err := sr.raceJob(ctx, w, stores); err != nil {
			return nil, err
		}
	}
	printTable(out, sr.rows)
	printGoals(out, storeGoals(), sr.all)
	return sr.all, nil
}

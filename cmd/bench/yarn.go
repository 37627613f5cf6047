package main

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Beside an application master, the cluster of scripts/clusters/yarn has room for just these containers. Each runs one
// task at a time, for kozo as for Hadoop.
const (
	yarnContainers  = 3
	yarnContainerMB = 2048
	yarnReducers    = 4
)

func yarnWorkloads() []workload {
	return []workload{
		{name: "sort", title: "sort, 2 GB", input: input{shape: randomKeys, files: 1, size: 2 * gB}},
		{
			name: "log", title: "distinct pages in Python, 2 GB", input: input{shape: accessLog, files: 1, size: 2 * gB},
			mapper: "visits.py", reducer: "distinct.py",
		},
	}
}

// yarnField returns the contestants, whose commands run on the login node and read and write below data.
func yarnField(kozo, data string) []contestant {
	options := func(r *race, properties ...string) []string {
		options := r.streamingOptions(append(properties, fmt.Sprint("mapreduce.job.reduces=", yarnReducers),
			fmt.Sprint("mapreduce.map.memory.mb=", yarnContainerMB), fmt.Sprint("mapreduce.reduce.memory.mb=", yarnContainerMB)))
		options[slices.Index(options, "-input")+1], options[slices.Index(options, "-output")+1] = data+"/in", data+"/out"
		return options
	}
	return []contestant{
		{name: "kozo", title: "kozo", command: func(r *race) []string {
			return slices.Concat([]string{kozo, "run", "--on", "yarn", "--workers", fmt.Sprint(yarnContainers)}, options(r))
		}},
		// A map sorts its split without spilling, and no reducer holds a container while maps wait for one.
		{name: "hadoop", title: "Hadoop", command: func(r *race) []string {
			return append([]string{"mapred", "streaming"}, options(r, "mapreduce.task.io.sort.mb=400", "mapreduce.task.io.sort.factor=100",
				"io.file.buffer.size=131072", "mapreduce.job.reduce.slowstart.completedmaps=1")...)
		}},
	}
}

// A yarnRace is a race on a cluster from scripts/clusters/yarn.
type yarnRace struct {
	*race
	cluster, kozo, data string
}

// raceOnYARN runs each chosen job once with each contestant, and prints the results.
func raceOnYARN(ctx context.Context, out io.Writer, s settings, root string) (results, error) {
	y := yarnRace{cluster: os.Getenv("KOZO_TEST_YARN")}
	shared, err := os.ReadFile(filepath.Join(y.cluster, "data"))
	if y.cluster == "" || err != nil {
		return nil, errors.New("-yarn needs a cluster: run scripts/clusters/yarn start DIR, and source DIR/env")
	}
	y.data = strings.TrimSpace(string(shared)) + "/bench-" + rand.Text()
	if y.kozo, err = binary(s, root); err != nil {
		return nil, err
	}
	loads, loadsErr := pick(yarnWorkloads(), s.workloads)
	field, fieldErr := pick(yarnField(y.kozo, y.data), s.contestants)
	if err := errors.Join(loadsErr, fieldErr); err != nil {
		return nil, err
	}
	all := results{}
	rows := [][]string{{"Job", "Contestant", "Wall seconds", "First and last worker after", "CPU seconds of the machine", "For each GB"}}
	var goals []goal
	for _, w := range loads {
		if y.race, err = prepare(ctx, w, s, root); err != nil {
			return nil, err
		}
		var joins string
		if all[w.name], joins, err = y.run(ctx, field); err != nil {
			return nil, fmt.Errorf("%s: %w", w.name, err)
		}
		for _, c := range field {
			r := all[w.name][c.name]
			rows = append(rows, []string{w.title, c.title, figure(r.wall.Seconds()), map[string]string{"kozo": joins}[c.name],
				figure(r.cpu.Seconds()), figure(r.cpu.Seconds() * gB / float64(y.input.size))})
		}
		goals = append(goals, goal{w.title + ": speed-up over Hadoop", []string{w.name}, speedUp("hadoop"), geometricMean, 3, 0})
	}
	printTable(out, rows)
	printGoals(out, goals, all)
	return all, nil
}

// enter runs a command on the login node.
func (y yarnRace) enter(ctx context.Context, command ...string) (result, error) {
	if err := os.MkdirAll(y.scratch, 0o700); err != nil {
		return result{}, err
	}
	return y.measure(ctx, y.root, append([]string{filepath.Join(y.cluster, "enter")}, command...))
}

func (y yarnRace) fs(ctx context.Context, args ...string) error {
	_, err := y.enter(ctx, append([]string{y.kozo, "hadoop", "fs"}, args...)...)
	return err
}

// run also says when kozo's workers joined. It fails unless all contestants give the right lines in the same parts.
func (y yarnRace) run(ctx context.Context, field []contestant) (_ map[string]result, joins string, err error) {
	defer func() { err = errors.Join(err, y.fs(context.WithoutCancel(ctx), "-rm", "-r", "-f", y.data)) }()
	if err := errors.Join(y.fs(ctx, "-mkdir", y.data), y.fs(ctx, "-put", y.inputDir, y.data+"/in")); err != nil {
		return nil, "", err
	}
	all := map[string]result{}
	var earlier []digest
	for _, c := range field {
		if all[c.name], err = y.time(ctx, c); err != nil {
			return nil, "", fmt.Errorf("%s: %w", c.title, err)
		}
		log.Printf("%s: %s took %s s", y.name, c.title, figure(all[c.name].wall.Seconds()))
		parts, err := y.takeOutput(ctx)
		if err == nil && earlier != nil && !slices.Equal(parts, earlier) {
			err = errors.New("its parts differ from kozo's")
		}
		if earlier = parts; err == nil && c.name == "kozo" {
			joins, err = y.joins(ctx)
		}
		if err != nil {
			return nil, "", fmt.Errorf("%s: %w", c.title, err)
		}
	}
	return all, joins, nil
}

// time runs a contestant once the cluster is empty. Its CPU time is the whole machine's, since the containers are not
// its children and HDFS does part of its work.
func (y yarnRace) time(ctx context.Context, c contestant) (result, error) {
	const settle = `sync; for _ in {1..60}; do [ -n "$("$KOZO_TEST_YARN/leftovers")" ] || exit 0; sleep 1; done
echo the cluster is in use; exit 1`
	if err := y.untimed(ctx, y.root, settle); err != nil {
		return result{}, err
	}
	before, beforeErr := machineCPU()
	measured, err := y.enter(ctx, c.command(y.race)...)
	after, afterErr := machineCPU()
	return result{wall: measured.wall, cpu: after - before, runs: 1}, errors.Join(err, beforeErr, afterErr)
}

func machineCPU() (time.Duration, error) {
	stat, err := os.ReadFile("/proc/stat")
	if err != nil {
		return 0, err
	}
	var user, nice, system, idle, wait, irq, softIRQ int64
	_, err = fmt.Sscanf(string(stat), "cpu %d %d %d %d %d %d %d", &user, &nice, &system, &idle, &wait, &irq, &softIRQ)
	return time.Duration(user+nice+system+irq+softIRQ) * 10 * time.Millisecond, err
}

// takeOutput checks and removes the job's output, and returns the digest of each part.
func (y yarnRace) takeOutput(ctx context.Context) ([]digest, error) {
	defer os.RemoveAll(y.work)
	if err := errors.Join(y.fs(ctx, "-get", y.data+"/out", y.work), y.fs(ctx, "-rm", "-r", y.data+"/out")); err != nil {
		return nil, err
	}
	var parts []digest
	var whole digest
	for i := range yarnReducers {
		part, err := digestFile(filepath.Join(y.work, fmt.Sprintf("part-%05d", i)), keyOrder)
		if err != nil {
			return nil, fmt.Errorf("wrong output: %w", err)
		}
		parts, whole = append(parts, part), digest{whole.lines + part.lines, whole.sum + part.sum}
	}
	if whole != y.want {
		return nil, fmt.Errorf("wrong output: its %d lines are not the %d expected", whole.lines, y.want.lines)
	}
	return parts, nil
}

// joins says how many seconds after its submission the latest job got its first worker, and its last.
func (y yarnRace) joins(ctx context.Context) (string, error) {
	command := exec.CommandContext(ctx, y.kozo, "status", "--json")
	command.Env = append(command.Environ(), "KOZO_HOME="+filepath.Join(y.root, "home"))
	text, err := command.Output()
	var status struct {
		Submit  float64 `json:"submit_ms"`
		Workers []struct {
			Joined float64 `json:"joined_ms"`
		}
	}
	if err := errors.Join(err, json.Unmarshal(text, &status)); err != nil || len(status.Workers) == 0 {
		return "", errors.Join(errors.New("kozo status shows no worker"), err)
	}
	after := func(i int) string { return figure((status.Workers[i].Joined - status.Submit) / 1000) }
	return after(0) + ", " + after(len(status.Workers)-1), nil
}

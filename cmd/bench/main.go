// Bench races kozo against its installed peers on seeded inputs, checks every output, and prints Markdown tables.
//
//	go run ./cmd/bench -workloads random,awk -contestants kozo,duckdb,floor
//
// It needs bash and GNU coreutils. It finds duckdb, madoop, and a python3 with chdb and polars, on PATH.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"
)

type settings struct {
	dir, kozo, hadoop      string
	workloads, contestants string
	runs, smallFiles       int
	stores, yarn           bool
	wide, logs             bool
	patience               time.Duration
	scale                  float64
	seed                   uint64
}

func (w workload) String() string   { return w.name }
func (c contestant) String() string { return c.name }

func main() {
	log.SetFlags(0)
	var s settings
	flag.StringVar(&s.dir, "dir", "/var/tmp/kozo-bench", "`folder` on disk for the cached inputs and the runs; all workloads need 40 GB")
	flag.StringVar(&s.kozo, "kozo", "", "kozo's `binary` (default: build it from this checkout)")
	flag.StringVar(&s.hadoop, "hadoop", os.Getenv("KOZO_TEST_HADOOP"), "real Hadoop's `folder`, as scripts/hadoop/install makes it")
	flag.StringVar(&s.workloads, "workloads", "", fmt.Sprint("comma-separated `names` from ", workloads(), " (default: all)"))
	flag.StringVar(&s.contestants, "contestants", "", fmt.Sprint("comma-separated `names` from ", contestants("", ""), " (default: all installed)"))
	flag.IntVar(&s.runs, "runs", 3, "runs of each contestant after its warm-up")
	flag.DurationVar(&s.patience, "patience", 6*time.Second, "run a contestant no more once it has spent this long on a workload")
	flag.Float64Var(&s.scale, "scale", 1, "multiply the size of every input")
	flag.Uint64Var(&s.seed, "seed", 1, "seed of the inputs")
	flag.BoolVar(&s.wide, "wide", false, fmt.Sprint("time every feature and shape instead, with a fifth of the patience, and the workloads ", rows()))
	flag.BoolVar(&s.logs, "logs", false, "time two jobs on 20 GB of access logs instead, in 1 GiB of memory")
	flag.BoolVar(&s.stores, "stores", false, fmt.Sprint("race on the HDFS and S3 of scripts/services instead, with the workloads ", storeWords()))
	flag.BoolVar(&s.yarn, "yarn", false, fmt.Sprint("race Hadoop on the cluster of scripts/clusters/yarn instead, with the workloads ", yarnWorkloads()))
	flag.IntVar(&s.smallFiles, "files", 5000, "`number` of small files for -stores, up to 10000")
	flag.Parse()
	if flag.NArg() > 0 || s.scale <= 0 || s.smallFiles < 1 || s.smallFiles > 10000 {
		flag.Usage()
		os.Exit(2)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := bench(ctx, os.Stdout, s)
	stop()
	if err != nil {
		log.Fatal("bench: ", err)
	}
}

func bench(ctx context.Context, out io.Writer, s settings) (err error) {
	// Commands run in another folder.
	for _, path := range []*string{&s.dir, &s.kozo, &s.hadoop} {
		if *path != "" {
			if *path, err = filepath.Abs(*path); err != nil {
				return err
			}
		}
	}
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return err
	}
	root, err := os.MkdirTemp(s.dir, "run")
	if err != nil {
		return err
	}
	defer os.RemoveAll(root)

	fmt.Fprintf(out, "# Benchmark\n\n%d cores, %s/%s, scale %g, seed %d.\n\n", runtime.NumCPU(), runtime.GOOS, runtime.GOARCH, s.scale, s.seed)
	run := raceOnDisk
	switch {
	case s.stores:
		run = raceOnStores
	case s.yarn:
		run = raceOnYARN
	case s.wide:
		run, s.patience = raceWide, s.patience/5
	case s.logs:
		run = raceLogs
	}
	all, err := run(ctx, out, s, root)
	if err != nil {
		return err
	}
	for _, race := range all {
		for _, r := range race {
			if r.err != nil {
				return errors.New("a contestant failed or was wrong: see above")
			}
		}
	}
	return nil
}

// raceOnDisk runs the chosen workloads and prints their results.
func raceOnDisk(ctx context.Context, out io.Writer, s settings, root string) (results, error) {
	loads, err := pick(workloads(), s.workloads)
	if err != nil {
		return nil, err
	}
	field, err := enlist(out, s, root, contestants(cmp.Or(s.kozo, filepath.Join(root, "kozo")), s.hadoop))
	if err != nil {
		return nil, err
	}
	all := results{}
	for _, w := range loads {
		r, err := prepare(ctx, w, s, root)
		if err != nil {
			return nil, err
		}
		entered := slices.DeleteFunc(slices.Clone(field), func(c contestant) bool { return !slices.Contains(w.contestants, c.name) })
		all[w.name] = r.run(ctx, entered, s)
		if err := ctx.Err(); err != nil {
			return nil, err
		}
	}
	report(out, loads, field, all)
	return all, nil
}

// enlist returns the chosen contestants that are installed, and lists their versions.
func enlist(out io.Writer, s settings, root string, candidates []contestant) ([]contestant, error) {
	chosen, err := pick(candidates, s.contestants)
	if err != nil {
		return nil, err
	}
	var field []contestant
	for _, c := range chosen {
		if c.name == "kozo" {
			if _, err := binary(s, root); err != nil {
				return nil, err
			}
		}
		version, err := c.probe()
		switch {
		case err != nil && s.contestants != "":
			return nil, fmt.Errorf("%s is not installed: %w", c.title, err)
		case err != nil:
			version = "not installed, so left out of every figure"
		default:
			field = append(field, c)
		}
		if version != "" {
			fmt.Fprintf(out, "- %s: %s\n", c.title, version)
		}
	}
	if slices.ContainsFunc(field, func(c contestant) bool { return c.name == "hadoop" || c.name == "untuned" }) {
		fmt.Fprintln(out, "\nHadoop runs in local mode. As scripts/hadoop/install makes it, it lacks its native library.")
	}
	return field, nil
}

// binary returns the kozo to measure, which it builds in root if none was named.
func binary(s settings, root string) (string, error) {
	if s.kozo != "" {
		return s.kozo, nil
	}
	built := filepath.Join(root, "kozo")
	build := exec.Command("go", "build", "-o", built, "kozo/cmd/kozo")
	build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
	if err := build.Run(); err != nil {
		return "", fmt.Errorf("build kozo: %w", err)
	}
	return built, nil
}

// pick returns the choices that a comma-separated list names, or all of them for an empty list.
func pick[T fmt.Stringer](choices []T, list string) ([]T, error) {
	if list == "" {
		return choices, nil
	}
	names := strings.Split(list, ",")
	for _, name := range names {
		if !slices.ContainsFunc(choices, func(c T) bool { return c.String() == name }) {
			return nil, fmt.Errorf("%q is none of %v", name, choices)
		}
	}
	return slices.DeleteFunc(choices, func(c T) bool { return !slices.Contains(names, c.String()) }), nil
}

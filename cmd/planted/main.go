// Planted runs real jobs with faults planted in them, and scores the doctor on their histories.
//
//	planted run -kozo PROGRAM [-stand-in] [-parallel N] SET SEED...
//	planted run -kozo PROGRAM -cluster STATE SET SEED...
//	planted run -hadoop DIR -cluster STATE SET SEED...
//	planted score SET
//
// Runs that SET already has are skipped. docs/doctor.md gives the method.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"syscall"
	"time"

	"kozo/test/planted"
)

func main() {
	err := errors.New("usage: planted run OPTIONS SET SEED... | planted score SET")
	switch args := os.Args[1:]; {
	case len(args) > 0 && args[0] == "run":
		err = run(args[1:])
	case len(args) == 2 && args[0] == "score":
		err = score(args[1])
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "planted:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	flags := flag.NewFlagSet("planted run", flag.ExitOnError)
	kozo := flags.String("kozo", "", "the kozo `program`")
	hadoop := flags.String("hadoop", "", "Hadoop's `folder`, to run on YARN")
	cluster := flags.String("cluster", "", "the state `folder` of a cluster of three nodes, started by scripts/hadoop/cluster or, for -kozo, scripts/clusters/slurm")
	standIn := flags.Bool("stand-in", false, "plant a cluster's faults on workers of this machine, behind a stand-in for srun")
	jvm := flags.String("jvm", "", "more `options` for the JVMs that YARN starts, such as a class-data archive")
	parallel := flags.Int("parallel", 1, "jobs to run at once, on kozo")
	only := flags.String("only", "", "run only the jobs whose names match this `regexp`")
	limit := flags.Duration("for", 24*time.Hour, "start no job after this `time`")
	_ = flags.Parse(args) // It exits on an error.
	if flags.NArg() < 2 || (*kozo == "") == (*hadoop == "") || *hadoop != "" && *cluster == "" {
		return errors.New("give -kozo, or -hadoop and -cluster; then a folder for the runs, and their seeds")
	}
	program, err := filepath.Abs(*kozo + *hadoop)
	runner, engine := planted.Runner{Program: program, Cluster: *cluster, JVM: *jvm, Set: flags.Arg(0)}, planted.Kozo
	if *hadoop != "" {
		settings, absErr := filepath.Abs(filepath.Join(*cluster, "conf"))
		engine, *parallel, err = planted.YARN, 1, errors.Join(err, absErr, os.Setenv("HADOOP_CONF_DIR", settings))
	}
	if *standIn {
		engine = planted.StandIn
	} else if *kozo != "" && *cluster != "" {
		state, absErr := filepath.Abs(*cluster)
		engine, *parallel, runner.Cluster, err = planted.Slurm, 1, state, errors.Join(err, absErr)
	}
	var runs []planted.Run
	for _, word := range flags.Args()[1:] {
		seed, seedErr := strconv.Atoi(word)
		runs, err = append(runs, planted.Round(engine, seed)...), errors.Join(err, seedErr)
	}
	wanted, patternErr := regexp.Compile(*only)
	if err := errors.Join(err, patternErr); err != nil {
		return err
	}
	runs = slices.DeleteFunc(runs, func(run planted.Run) bool { return !wanted.MatchString(run.Name) })
	return runAll(runner, runs, max(*parallel, 1), time.Now().Add(*limit))
}

func runAll(runner planted.Runner, runs []planted.Run, parallel int, deadline time.Time) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	errs, places := make([]error, len(runs)), make(chan struct{}, parallel)
	var group sync.WaitGroup
	for i, run := range runs {
		if runner.Has(run) {
			continue
		}
		if places <- struct{}{}; ctx.Err() != nil || time.Now().After(deadline) {
			errs[i] = fmt.Errorf("stopped before %s; the same command goes on from there", run.Name)
			break
		}
		group.Go(func() {
			defer func() { <-places }()
			start := time.Now()
			errs[i] = runner.Do(ctx, run)
			fmt.Printf("%s\t%.1f s\n", run.Name, time.Since(start).Seconds())
		})
	}
	group.Wait()
	return errors.Join(errs...)
}

func score(set string) error {
	for _, engine := range []planted.Engine{planted.Kozo, planted.StandIn, planted.Slurm, planted.YARN} {
		score, err := planted.Judge(set, engine)
		if err != nil {
			return err
		}
		fmt.Printf("%s\n  planted cause is the top finding: %s\n  healthy runs with no finding:     %s\n  predicted within 15%% of the twin: %s\n",
			engine, score.Found, score.Quiet, score.Predicted)
		for _, miss := range score.Misses {
			fmt.Println("   ", miss)
		}
	}
	return nil
}

package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

// The access logs are a file for each day. All days have the first one's visits, so one day gives the answer.
const (
	days       = 20
	logsBudget = 1024 // MiB

	// logsReference leaves each stage's input, for the floor, and the answer.
	logsReference = `"$SCRIPTS/daily.awk" "$INPUT"/* | ` + sorted + ` -T . >visits
"$SCRIPTS/sum.awk" visits >daily
"$SCRIPTS/undated.awk" daily | awk -v days="$DAYS" '{ for (i = 0; i < days; i++) print }' >dailies
"$SCRIPTS/sum.awk" dailies >answer`

	logsJobs = `job() { "$KOZO" run --memory "$BUDGET" --scratch "$TMPDIR" -input "$1" -output "$2" -mapper "$SCRIPTS/$3" -reducer "$SCRIPTS/sum.awk"; }
job "$INPUT" daily daily.awk
job daily out undated.awk`

	logsFloor = `each_day() { for _ in $(seq "$DAYS"); do printf '%s\0' "$1"; done; }
printf '%s\0' "$INPUT"/* | xargs -0 -n 1 -P "$CORES" "$SCRIPTS/daily.awk" >/dev/null
each_day "$REFERENCE/visits" | xargs -0 "$SCRIPTS/sum.awk" >/dev/null
each_day "$REFERENCE/daily" | xargs -0 -n 1 -P "$CORES" "$SCRIPTS/undated.awk" >/dev/null
"$SCRIPTS/sum.awk" "$REFERENCE/dailies" >/dev/null`
)

// raceLogs counts each day's visits by cookie, referrer and user agent, and totals those in a second job.
func raceLogs(ctx context.Context, out io.Writer, s settings, root string) (_ results, err error) {
	if s.kozo, err = binary(s, root); err != nil {
		return nil, err
	}
	w := workload{name: "logs", input: file(variedLog, gB).scaled(s.scale)}
	w.title = fmt.Sprintf("%s GB of access logs in 1 GiB, two jobs", figure(float64(days*w.input.size)/gB))
	r, err := newRace(w, s, root)
	if err != nil {
		return nil, err
	}
	r.env = []string{"KOZO=" + s.kozo, fmt.Sprint("DAYS=", days), fmt.Sprint("BUDGET=", logsBudget, "M")}
	firstDay := filepath.Join(r.inputDir, "0000.txt")
	r.reference = filepath.Join(root, "reference")
	if err := cached(r.reference, func(dir string) error { return r.untimed(ctx, dir, logsReference) }); err != nil {
		return nil, err
	}
	if r.want, err = digestFile(filepath.Join(r.reference, "answer"), nil); err != nil {
		return nil, err
	}
	r.inputDir += "-days"
	err = cached(r.inputDir, func(dir string) (err error) {
		for day := 1; day <= days && err == nil; day++ {
			err = copyDated(filepath.Join(dir, fmt.Sprintf("%02d.log", day)), firstDay, day)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	field := []contestant{
		{name: "kozo", title: "kozo", command: func(*race) []string { return shell(logsJobs) }},
		{name: "floor", title: "floor", command: func(*race) []string { return shell(logsFloor) }, discards: true},
	}
	all := results{w.name: r.run(ctx, field, s)}
	table := [][]string{{w.title, "Wall seconds", "CPU seconds", "Peak MiB"}}
	for _, c := range field {
		if run, ok := all.valid(w.name, c.name); ok {
			table = append(table, []string{c.title, figure(run.wall.Seconds()), figure(run.cpu.Seconds()), fmt.Sprint(run.peak >> 20)})
		}
	}
	printTable(out, table)
	printGoals(out, []goal{{"access logs: time over the floor", []string{w.name}, overFloor, geometricMean, 0, 1.25}}, all)
	return all, ctx.Err()
}

// copyDated copies a log with another day of the month in each line.
func copyDated(to, from string, day int) error {
	in, err := os.Open(from)
	if err != nil {
		return err
	}
	defer in.Close()
	file, err := os.Create(to)
	if err != nil {
		return err
	}
	lines, out := bufio.NewReaderSize(in, 1<<20), bufio.NewWriterSize(file, 1<<20)
	for {
		line, err := lines.ReadSlice('\n')
		if errors.Is(err, io.EOF) {
			return errors.Join(out.Flush(), file.Sync(), file.Close())
		} else if err != nil {
			return errors.Join(err, file.Close())
		}
		appendPadded(line[:bytes.IndexByte(line, '[')+1], day)
		_, _ = out.Write(line) // Flush reports a failure
	}
}

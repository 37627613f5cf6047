package main

import (
	"cmp"
	"context"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// A size is one of the three at which a row runs.
type size int

const (
	large  size = iota
	medium      // a tenth of large
	small       // a thousandth
	never
)

// tight is the budget, in MiB, within which each job runs once more to show that its memory does not follow its input.
const tight = 64

func (r row) String() string { return r.name }

func (r row) key(at size) string { return r.name + [...]string{"", "/medium", "/small"}[at] }

func (r row) inputAt(at size, scale float64) input {
	return r.input.scaled(scale * [...]float64{1, 0.1, 0.001}[at])
}

// raceWide runs the chosen rows and prints their results.
func raceWide(ctx context.Context, out io.Writer, s settings, root string) (results, error) {
	chosen, err := pick(rows(), s.workloads)
	if err != nil {
		return nil, err
	}
	if s.kozo, err = binary(s, root); err != nil {
		return nil, err
	}
	peers, err := enlist(out, s, root, widePeers(s))
	if err != nil {
		return nil, err
	}
	all := results{}
	var ran []row
	for _, r := range chosen {
		if missing := r.missingTool(); missing != nil {
			fmt.Fprintf(out, "- %s is left out: %v\n", r.title, missing)
			continue
		}
		for _, at := range []size{small, medium, large} {
			if all[r.key(at)], err = r.run(ctx, at, peers, s, root); err != nil {
				return nil, fmt.Errorf("%s: %w", r.name, err)
			}
		}
		ran = append(ran, r)
	}
	reportWide(out, ran, all, s.scale)
	return all, nil
}

// widePeers are the contestants to choose from. kozo and the pipeline, which gives the answer, run in any case.
func widePeers(s settings) []contestant {
	return slices.DeleteFunc(contestants("", s.hadoop), func(c contestant) bool {
		return !slices.Contains([]string{"kozo", "duckdb", "floor", "pipeline", "hadoop"}, c.name)
	})
}

func (r row) missingTool() error {
	for _, tool := range r.needs {
		if _, err := exec.LookPath(tool); err != nil {
			return err
		}
	}
	return nil
}

func (r row) run(ctx context.Context, at size, peers []contestant, s settings, root string) (map[string]result, error) {
	made, err := os.MkdirTemp(root, "made")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(made)
	w := workload{name: r.key(at), input: r.inputAt(at, s.scale), byScore: r.order == sortedByScore, unordered: r.order == unsorted}
	race, err := newRace(w, s, root)
	if err != nil {
		return nil, err
	}
	race.env = []string{
		"PLAIN=" + race.inputDir, "MADE=" + made, "KOZO_HOME=" + filepath.Join(made, "home"), "KOZO=" + s.kozo, "HADOOP=" + s.hadoop,
	}
	if r.pack != "" {
		race.inputDir += fmt.Sprintf("-packed-%08x", crc32.ChecksumIEEE([]byte(r.pack)))
		err := cached(race.inputDir, func(dir string) error { return race.untimed(ctx, dir, r.pack+"\nmv out/* . && rm -r out") })
		if err != nil {
			return nil, err
		}
	}
	if err := race.untimed(ctx, made, r.setup); err != nil {
		return nil, err
	}
	return race.run(ctx, r.field(at, peers, s), s), ctx.Err()
}

// field returns the contestants of a size, led by the pipeline.
func (r row) field(at size, peers []contestant, s settings) []contestant {
	fetch := r.read
	if r.order == sortedWhole {
		fetch = "cat out/part-*"
	}
	if fetch != "" {
		fetch = "{ " + fetch + "; } >text && rm -r out && mv text out"
	}
	script := func(name, text string) contestant {
		return contestant{name: name, title: name, fetch: fetch, command: func(*race) []string { return shell(text) }}
	}
	judge := script("pipeline", "mkdir out && { "+cmp.Or(r.pipeline, plainSort)+"; } >out/part-0 && sync out/part-0")
	if judge.judges, judge.once = true, r.untimed || at != large; r.untimed {
		judge.fetch = ""
	}
	job := cmp.Or(r.face, `"$KOZO" run`) + r.streaming(nil)
	field := []contestant{judge, script("kozo", cmp.Or(r.command, "exec "+job))}
	enter := func(c contestant, discards bool) {
		c.discards, c.once = discards, c.name != "duckdb"
		field = append(field, c)
	}
	if at == large && r.command == "" && r.face == "" {
		enter(script("tight", fmt.Sprint("exec ", job, " --memory ", tight, `M --scratch "$TMPDIR"`)), false)
	}
	for _, peer := range peers {
		switch {
		case peer.name == "hadoop" && at == r.hadoopAt && r.command == "":
			jvm, properties := hadoopTuning(r.inputAt(at, s.scale))
			enter(script("hadoop", `HADOOP_OPTS='`+jvm+`' "$HADOOP/bin/hadoop" jar "$HADOOP/hadoop-streaming.jar" -D "hadoop.tmp.dir=$TMPDIR"`+
				r.streaming(properties)), false)
		case at != large:
		case peer.name == "hadoop" && r.hadoop != "":
			enter(script("hadoop", r.hadoop), r.untimed)
		case peer.name == "duckdb" && r.duck:
			enter(peer, false)
		case peer.name == "floor" && r.floor != "":
			enter(script("floor", r.floor), true)
		case peer.name == "floor" && r.starts > 0:
			starts := r.starts
			if r.input.files > 1 {
				starts += r.inputAt(at, s.scale).files - r.input.files
			}
			enter(script("starts", fmt.Sprint("seq ", starts, ` | sed 's,.*,/dev/null,' | xargs -n 1 -P "$CORES" cat`)), true)
		}
	}
	return field
}

// streaming returns the job's options as shell words.
func (r row) streaming(properties []string) string {
	if r.order == sortedByScore {
		properties = append(properties, scoreProperties...)
	}
	var shipped []string
	for _, name := range []string{r.mapper, r.reducer} {
		if strings.HasSuffix(name, ".awk") {
			shipped = append(shipped, `"$SCRIPTS/`+name+`"`)
		}
	}
	words := defines(slices.Concat(properties, r.properties))
	if shipped != nil {
		words += " -files " + strings.Join(shipped, ",")
	}
	if r.reducers > 0 {
		words += fmt.Sprint(" -numReduceTasks ", r.reducers)
	}
	return words + ` -input "$INPUT" -output out -mapper ` + cmp.Or(r.mapper, "cat") + " -reducer " + cmp.Or(r.reducer, "cat") + " " + r.options
}

func defines(properties []string) (words string) {
	for _, property := range properties {
		words += " -D '" + property + "'"
	}
	return words
}

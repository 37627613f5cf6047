package job

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"kozo/internal/codec"
	"kozo/internal/conf"
	"kozo/internal/input"
	"kozo/internal/output"
	"kozo/internal/problem"
	"kozo/internal/record"
	"kozo/internal/seqfile"
	"kozo/internal/split"
)

// caller makes a folder, with an awkward name, that holds a few files.
func caller(t *testing.T) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "my jobs, #1 [100%]")
	for _, name := range []string{"m.py", "bin/r.py", "bin/m.py", "a.tgz", "two words"} {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, nil, 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

// words splits a command line, in which IO stands for an input and an output, and LIB for a package.
func words(line string) []string {
	return splitCommand(strings.NewReplacer("IO", "-input in -output out", "LIB", "org.apache.hadoop.mapred.lib").Replace(line))
}

func parse(t *testing.T, dir string, args ...string) *Job {
	t.Helper()
	request, err := Parse(args, Native, dir, conf.New())
	if err != nil {
		t.Fatalf("%.200q: %v", args, err)
	}
	return request.Job
}

func equal(t *testing.T, what string, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\ngot  %+v\nwant %+v", what, got, want)
	}
}

func TestDefaults(t *testing.T) {
	j := parse(t, "/d", words("IO -mapper 'm -x' -reducer r")...)
	tab := record.Fields{Separator: "\t", Keys: 1}
	equal(t, "mapper", j.Mapper, Stage{Role: Mapper, ReporterPrefix: "reporter:", Command: "m -x", Args: []string{"m", "-x"}, InputSeparator: "\t", OmitKey: true, Output: tab})
	equal(t, "reducer", j.Reducer, Stage{Role: Reducer, ReporterPrefix: "reporter:", Command: "r", Args: []string{"r"}, InputSeparator: "\t", Output: tab})
	equal(t, "numbers", []any{j.Reduces, j.MapAttempts, j.ReduceAttempts, j.Timeout, j.SortBytes}, []any{1, 4, 4, 600 * time.Second, int64(0)})
	equal(t, "output", j.Format, output.Settings{Separator: "\t"})
	if j.Combiner != nil || !j.MarkSuccess || !j.Order.Plain() || j.Warnings != nil {
		t.Errorf("got %+v", j)
	}
}

func TestRequest(t *testing.T) {
	for _, face := range []Face{Native, Hadoop} {
		r, err := Parse(words("--memory=1.5G -D a=b --slots 3 -fs local --input a 'b,{c,d}' -input e -output out -scratch s --isolate --json -background -verbose"),
			face, "/d", conf.New())
		if err != nil {
			t.Fatal(err)
		}
		equal(t, "request", *r, Request{Job: r.Job, Memory: 3 << 29, Slots: 3, Scratch: "/d/s", Verbose: true, Background: true, JSON: true})
		equal(t, "job", []any{r.Job.Inputs, r.Job.Isolate, r.Job.Face, r.Job.Dir}, []any{[]string{"a", "b", "{c,d}", "e"}, true, face, "/d"})
	}
	if r, err := Parse([]string{"-info"}, Hadoop, "/d", conf.New()); err != nil || !r.Help {
		t.Errorf("-info gives %+v, %v", r, err)
	}
}

func TestSettings(t *testing.T) {
	for line, check := range map[string]func(*Job) (got, want any){
		"-D mapreduce.job.reduces=3 -numReduceTasks 2": func(j *Job) (any, any) { return j.Reduces, 2 },
		"-numReduceTasks 2 -reducer NONE -combiner c":  func(j *Job) (any, any) { return []any{j.Reduces, j.Combiner == nil}, []any{0, true} },
		"-jobconf io.sort.mb=2 -D mapred.task.timeout=0": func(j *Job) (any, any) {
			return []any{j.SortBytes, j.Timeout}, []any{int64(2 << 20), time.Duration(0)}
		},
		`-mapper '"m -x"' -mapper other`: func(j *Job) (any, any) { return j.Mapper.Args, []string{"m", "-x"} },
		"-mapper 'm ${a} 5%+' -D a=b":    func(j *Job) (any, any) { return j.Mapper.Command, "m ${a} 5%+" },
		"-combiner c -D stream.reduce.output.field.separator=, -D stream.num.reduce.output.key.fields=2": func(j *Job) (any, any) {
			return j.Combiner.Output, record.Fields{Separator: ",", Keys: 2}
		},
		"-combiner c -D stream.stderr.reporter.prefix=said:": func(j *Job) (any, any) {
			return []any{j.Combiner.Role, j.Combiner.ReporterPrefix, len(j.Stages())}, []any{Combiner, "said:", 3}
		},
		"-reducer Aggregate": func(j *Job) (any, any) { return j.Reducer.Builtin != nil && j.Combiner.Builtin != nil, true },
		"-combiner LIB.IdentityReducer -reducer LIB.IdentityReducer": func(j *Job) (any, any) {
			return j.Reducer.Builtin == nil && j.Reducer.Args == nil && j.Combiner.Builtin != nil, true
		},
		"-numReduceTasks 3": func(j *Job) (any, any) {
			return []any{j.Order.Plain(), j.Partitioner.Partition([]byte("10"), 3), j.Mapper.OmitKey}, []any{false, 1, false}
		},
		"-D mapred.textoutputformat.separator=":                                          func(j *Job) (any, any) { return j.Format.Separator, "\t" },
		"-reducer LIB.FieldSelectionMapReduce -D reduce.output.key.value.fields.spec=0:": func(j *Job) (any, any) { return j.Format.Separator, "" },
		"-mapper m -reducer r -D stream.reduce.output=keyonlytext": func(j *Job) (any, any) {
			key, _, _ := j.Reducer.Output.Cut([]byte("a\tb"))
			return string(key) + j.Format.Separator, "a\tb"
		},
		"-mapper m -inputformat LIB.NLineInputFormat -D mapred.line.input.format.linespermap=5": func(j *Job) (any, any) {
			return []any{j.Split, j.Mapper.OmitKey}, []any{split.Settings{Format: split.NLine, Maps: 1, LinesPerMap: 5}, false}
		},
		"-inputreader StreamXmlRecordReader,begin=<a=b>,end=</a>": func(j *Job) (any, any) {
			return j.Input, input.Settings{Format: input.XML, XML: input.XMLSettings{Begin: "<a=b>", End: "</a>"}}
		},
		"-lazyOutput -outputformat org.apache.hadoop.mapreduce.lib.output.SequenceFileOutputFormat " +
			"-D mapred.output.compress=true -D mapred.output.compression.type=BLOCK": func(j *Job) (any, any) {
			return j.Format, output.Settings{Format: output.SequenceFile, Separator: "\t", Codec: codec.Default, Compression: seqfile.Block, Lazy: true}
		},
		"-mapper m -partitioner LIB.KeyFieldBasedPartitioner -D mapred.text.key.partitioner.options=-kx": func(j *Job) (any, any) { return j.Reduces, 1 },
	} {
		got, want := check(parse(t, "/d", words("IO "+line)...))
		equal(t, line, got, want)
	}
}

func TestShipped(t *testing.T) {
	dir := caller(t)
	j := parse(t, dir, words("IO -files bin#lib,*.py,two%20words,hdfs://nn/x#y -archives a.tgz -cacheFile m.py#z "+
		"-file bin/r.py bin/m.py -reducer './bin/r.py -v' -mapper 'python bin/r.py'")...)
	local := "file:" + dir + "/"
	equal(t, "shipped", j.Shipped, []Shipped{
		{local + "m.py", "z", false}, {local + "bin", "lib", false}, {local + "m.py", "m.py", false}, {local + "two words", "two words", false},
		{"hdfs://nn/x", "y", false}, {local + "bin/r.py", "r.py", false}, {local + "a.tgz", "a.tgz", true},
	})
	equal(t, "commands", []string{j.Mapper.Command, j.Reducer.Command}, []string{"python bin/r.py", "r.py -v"})
	if len(j.Warnings) != 1 || !strings.Contains(j.Warnings[0], "bin/m.py is not shipped") {
		t.Errorf("warnings: %q", j.Warnings)
	}

	r, err := Parse(words("IO -cacheArchive /apps/a.zip#a"), Hadoop, dir, conf.New())
	if err != nil {
		t.Fatal(err)
	}
	equal(t, "a bare path on the default store", r.Job.Shipped, []Shipped{{"/apps/a.zip", "a", true}})
}

func TestSavedConfRebuildsTheJob(t *testing.T) {
	dir := caller(t)
	want := parse(t, dir, words(`IO -input 'a\*,{b,c}' -file m.py -mapper m.py -combiner c -reducer r -cmdenv A=1 -numReduceTasks 2 --isolate `+
		"-partitioner LIB.KeyFieldBasedPartitioner -D num.key.fields.for.partition=1 -D stream.map.output.field.separator=\xfe")...)
	data, err := json.Marshal(want.Conf)
	saved := conf.New()
	if err := errors.Join(err, json.Unmarshal(data, saved), os.RemoveAll(dir)); err != nil {
		t.Fatal(err)
	}
	t.Setenv("HADOOP_USER_NAME", "another")
	got, err := New(saved)
	if err != nil {
		t.Fatal(err)
	}
	equal(t, "properties", maps.Collect(got.Conf.All()), maps.Collect(want.Conf.All()))
	got.Conf = want.Conf
	equal(t, "job", got, want)
}

func TestRefusals(t *testing.T) {
	dir := caller(t)
	for _, test := range []struct {
		line       string
		kind       problem.Kind
		cause, fix string
	}{
		{"-output out", problem.Usage, "Required argument: -input", ""},
		{"-input in", problem.Usage, "Required argument: -output", ""},
		{"-input a, -output out", problem.Usage, "empty path", "comma"},
		{"IO -mapper -reducer r", problem.Usage, "Missing argument for option: mapper", ""},
		{"IO -maper m", problem.Usage, "Unrecognized option: -maper", "-mapper?"},
		{"IO --mapper=m", problem.Usage, "Unrecognized option", "equals sign"},
		{"-files a.py, b.py IO", problem.Usage, "Found 1 unexpected arguments on the command line [b.py]", "a.py,b.py"},
		{"IO -mapper python m.py", problem.Usage, "[m.py]", "quotes"},
		{"IO -files m.py", problem.Usage, "Unrecognized option: -files", "mapred streaming -fs local -files m.py -input in"},
		{"-input in -D a=b -output out", problem.Launch, "Unrecognized option: -D", "-D a=b -input in"},
		{"IO -jobconf a", problem.Usage, "name=value", ""},
		{"IO -file m.py,bin/r.py", problem.Usage, "does not exist", "-files m.py,bin/r.py"},
		{"-files nowhere IO", problem.Usage, "nowhere does not exist", ""},
		{"-files m.py#../x IO", problem.Usage, `"../x"`, "no slash"},
		{"-archives a.tgz#.. IO", problem.Usage, `".."`, "no slash"},
		{"-files m.py#a%2Fb IO", problem.Usage, `"a/b"`, "no slash"},
		{"IO -cacheFile m.py", problem.Usage, "#linkname", "m.py#m.py"},
		{"IO -cacheFile m.py#x bin/m.py#x", problem.Usage, "different link name", ""},
		{"IO -cacheFile nowhere#x", problem.Launch, ErrNoCacheFile.Error(), ""},
		{"IO -partitioner com.example.Mine", problem.Usage, "kozo does not run Java classes", "KeyFieldBasedPartitioner"},
		{"IO -partitioner KeyFieldBasedPartitioner", problem.Usage, "class not found", "org.apache.hadoop.mapred.lib.KeyFieldBasedPartitioner"},
		{"IO -mapper com.example.Mine", problem.Usage, "kozo does not run Java classes", ""},
		{"-D mapred.output.key.comparator.class=Mine IO", problem.Usage, "kozo does not run Java classes", ""},
		{"IO -mapper ' '", problem.Failure, "-mapper is empty", ""},
		{"IO -io typedbytes", problem.Failure, "typedbytes", "text"},
		{"IO -inputreader StreamXmlRecordReader,begin=a", problem.Failure, "end mark", "end="},
		{"IO -numReduceTasks x", problem.Usage, "not a whole number", ""},
		{"IO -numReduceTasks -1", problem.Failure, "-1 reducers", "100000"},
		{"IO -numReduceTasks 100001", problem.Failure, "100001 reducers", "100000"},
		{"-D mapred.reduce.tasks= IO", problem.Failure, "mapred.reduce.tasks", ""},
		{"-D mapred.output.compress=true -D mapred.output.compression.codec=Lzo IO", problem.Failure, "Lzo", "GzipCodec"},
		{"-D mapred.output.key.comparator.class=LIB.KeyFieldBasedComparator -D mapred.text.key.comparator.options=-k1x IO", problem.Failure, "-k1x", ""},
		{"IO --memory 256", problem.Usage, "--memory 256", "256M"},
		{"IO --memory nan", problem.Usage, "--memory nan", ""},
		{"IO --slots 0", problem.Usage, "--slots 0", ""},
		{"-D big=" + strings.Repeat("x", maxVariable) + " IO -mapper m", problem.Failure, "property big", propTruncate},
	} {
		_, err := Parse(words("-fs local "+test.line), Hadoop, dir, conf.New())
		if err == nil || problem.KindOf(err) != test.kind || !strings.Contains(err.Error(), test.cause) || !strings.Contains(problem.FixOf(err), test.fix) {
			t.Errorf("%.100s: got %v (kind %d), with the fix %q", test.line, err, problem.KindOf(err), problem.FixOf(err))
		}
	}
}

func TestCorrectedCommandSurvivesAShell(t *testing.T) {
	streaming, generic := []string{"-input", "*", "-output", "$HOME", "-reducer", "", "-mapper", "awk '{ print `x` }'"}, []string{"-D", "a=\t;\n"}
	_, err := Parse(slices.Concat(streaming, generic), Hadoop, "/d", conf.New())
	_, command, _ := strings.Cut(problem.FixOf(err), "mapred streaming ")
	got, err := exec.CommandContext(t.Context(), "sh", "-c", `printf '%s|' `+command).Output()
	if want := strings.Join(slices.Concat(generic, streaming), "|") + "|"; err != nil || string(got) != want {
		t.Errorf("the shell reads %q, %v, want %q", got, err, want)
	}
}

func TestWarnings(t *testing.T) {
	const comparator = "-D mapred.output.key.comparator.class=LIB.KeyFieldBasedComparator "
	for line, want := range map[string]string{
		`-D stream.map.output.field.separator=\t`:                        `$'\t'`,
		"-D mapred.reduce.task=3":                                        "did you mean mapred.reduce.tasks?",
		"-D mapreduce.job.reduces=3 -jobconf mapred.reduce.tasks=2":      "mapred.reduce.tasks is ignored",
		"-D mapred.text.key.partitioner.options=-k1,1 -numReduceTasks 2": "without -partitioner",
		"-D mapred.text.key.comparator.options=-n":                       "without -D mapreduce.job.output.key.comparator.class",
		comparator + "-D mapred.text.key.comparator.options=-rn":         "ignores -rn",
		comparator + "-D mapred.text.key.comparator.options=-k2n":        "stream.num.map.output.key.fields=2",
		"-D stream.num.map.output.key.fields=2 -combiner c":              "the combiner's have 1",
		"-D mapred.output.compress=yes":                                  "neither true nor false",
		"-D mapred.output.compression.codec=gzip":                        "not compressed",
		"-D my.password=hush":                                            "pass it with -cmdenv",
		"-cmdenv 'PASSWORD=a hush'":                                      "PASSWORD is cut at its first space",
		"-mapdebug d":                                                    "-mapdebug is ignored",
		"-reducer r -numReduceTasks 0":                                   "-reducer is ignored",
	} {
		j := parse(t, "/d", words("IO -mapper m "+line)...)
		if len(j.Warnings) != 1 || !strings.Contains(j.Warnings[0], want) || strings.Contains(fmt.Sprint(j.Warnings, j.Conf.Masked()), "hush") {
			t.Errorf("%s: got %q, want one with %q and no secret", line, j.Warnings, want)
		}
	}
}

func TestEnvironment(t *testing.T) {
	j := parse(t, "/d", words("IO -mapper m -D 'my.own-key=x y' -D mapred.job.name=N -D long=123456789012é -D stream.jobconf.truncate.limit=12 "+
		"-D fs.s3a.secret.key=hush -D copy=${fs.s3a.secret.key} -D gone= -cmdenv 'C=p q' -cmdenv TOKEN=given")...)
	got := j.Environment()
	for _, want := range []string{
		"my_own_key=x y", "mapreduce_job_name=N", "mapred_job_name=N", "mapreduce_job_reduces=1", "mapred_reduce_tasks=1",
		"mapred_input_dir=file:/d/in", "mapred_output_dir=file:/d/out", "long=123456789012", "C=p", "TOKEN=given",
	} {
		if !slices.Contains(got, want) {
			t.Errorf("no %s in %q", want, got)
		}
	}
	for _, unwanted := range []string{"hush", "gone", "kozo_"} {
		if strings.Contains(strings.Join(got, " "), unwanted) {
			t.Errorf("%s is in %q", unwanted, got)
		}
	}
	equal(t, "the end", got[len(got)-len(j.Env):], j.Env)
	equal(t, "variables", Variables("map.input.file", "f"), []string{"mapreduce_map_input_file=f", "map_input_file=f"})
}

func TestScriptsStartWhateverTheNumberOfInputs(t *testing.T) {
	args := words("IO -mapper m -input")
	for i := range 20000 {
		args = append(args, fmt.Sprint("logs/part-", i))
	}
	j := parse(t, "/d", args...)
	script := exec.CommandContext(t.Context(), "sh", "-c", `printf %s "$mapred_input_dir"`)
	script.Env = j.Environment()
	got, err := script.Output()
	if err != nil || !strings.HasPrefix(string(got), "file:/d/in,file:/d/logs/part-0,") || len(j.Inputs) != 20001 || len(j.Warnings) != 1 {
		t.Errorf("the script prints %.50q, %v; warnings: %q", got, err, j.Warnings)
	}
}

func BenchmarkParse(b *testing.B) {
	args := words("-D mapred.reduce.tasks=2 -D my.own.setting=1 IO -mapper m -combiner r -reducer r")
	for b.Loop() {
		if _, err := Parse(args, Hadoop, "/d", conf.New()); err != nil {
			b.Fatal(err)
		}
	}
}

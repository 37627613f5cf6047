package job

import (
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"kozo/internal/conf"
	"kozo/internal/problem"
	"kozo/internal/show"
	"kozo/internal/store"
	"kozo/internal/store/resolve"
)

// translator turns options into the properties that Hadoop Streaming would set.
type translator struct {
	line *commandLine
	conf *conf.Conf
	dir  string
	findings
}

func (t *translator) translate() {
	for _, o := range options {
		if values := t.line.values[o.name]; o.arity == single && len(values) > 1 {
			t.warn("-%s is given %d times; only the first counts, as in Hadoop", o.name, len(values))
		}
	}
	t.caller()
	t.paths()
	t.formats()
	t.stages(t.ship())
	t.environment()
	for _, name := range []string{"mapdebug", "reducedebug"} {
		if t.line.has(name) {
			t.warn("-%s is ignored: kozo prints a failed task's stderr and the command that replays it", name)
		}
	}
}

func (t *translator) oldGenericOptions() {
	if name, ok := t.line.value("dfs"); ok {
		t.conf.Set("fs.defaultFS", conf.FileSystemURI(name))
	}
	for _, definition := range t.line.values["jobconf"] {
		if !strings.Contains(definition, "=") {
			t.fail(problem.New(problem.Usage, "-jobconf %s is not of the form name=value", show.Command(definition)))
		}
	}
	t.warnings = append(t.warnings, t.conf.Define(t.line.values["jobconf"])...)
	if name, ok := t.line.value("additionalconfspec"); ok {
		_, warnings, err := conf.ParseGeneric(t.conf, []string{"-conf", name}, t.dir)
		t.warnings = append(t.warnings, warnings...)
		t.fail(err)
	}
}

func (t *translator) caller() {
	t.conf.Set(propDir, t.dir)
	t.conf.Set(propFace, faceNames[t.line.face])
	if t.conf.Get(propUser) == "" {
		t.conf.Set(propUser, resolve.UserName())
	}
	if t.line.has("isolate") {
		t.conf.Set(propIsolate, "true")
	}
	if t.bareIsLocal() {
		t.conf.Set(propWorkingDir, store.LocalRoot+t.dir)
	}
}

var faceNames = [...]string{Native: "native", Hadoop: "hadoop"}

func (t *translator) bareIsLocal() bool {
	name := strings.TrimSpace(t.conf.Get("fs.defaultFS"))
	return t.line.face == Native && !t.conf.Given("fs.defaultFS") || strings.HasPrefix(conf.FileSystemURI(name), store.LocalRoot)
}

func (t *translator) paths() {
	if !t.line.has("input") {
		t.fail(problem.New(problem.Usage, "Required argument: -input <name>").WithFix("Try -help for more information"))
	}
	inputs := splitEscaped(t.conf.Get(propInputs))
	for _, value := range t.line.values["input"] {
		names := splitOutsideBraces(value)
		if slices.Contains(names, "") {
			t.fail(problem.New(problem.Usage, "-input %s has an empty path", show.Command(value)).
				WithFix("Look for a variable that is not set, or a comma or space too many."))
		}
		inputs = append(inputs, names...)
	}
	t.conf.Set(propInputs, joinEscaped(inputs))
	output, _ := t.line.value("output")
	if output == "" {
		t.fail(problem.New(problem.Usage, "Required argument: -output <name>").WithFix("Try -help for more information"))
	}
	t.conf.Set(propOutput, output)
}

// class returns the class that an option names, or the default.
func (t *translator) class(option, name string, among *choice) class {
	c, err := among.find(name)
	if err != nil {
		t.fail(fmt.Errorf("-%s : %w", option, err))
	}
	return c
}

func (t *translator) formats() {
	format := textInput
	name, hasFormat := t.line.value("inputformat")
	if hasFormat {
		format = t.class("inputformat", name, &inputFormats)
	}
	if spec, ok := t.line.value("inputreader"); ok {
		if !hasFormat || format == keyValueInput || format == sequenceInput {
			format = streamInput
		} else if format != streamInput {
			t.warn("-inputreader is ignored with -inputformat %s", name)
		}
		words := strings.Split(spec, ",")
		t.conf.Set(propRecordReader, t.class("inputreader", words[0], &recordReaders).String())
		for _, word := range words[1:] {
			name, value, _ := strings.Cut(word, "=")
			t.conf.Set("stream.recordreader."+name, value)
		}
	}
	t.conf.Set(propInputFormat, format.String())

	format = textOutput
	if name, ok := t.line.value("outputformat"); ok {
		format = t.class("outputformat", name, &outputFormats)
	}
	if t.line.has("lazyOutput") {
		t.conf.Set(propLazyFormat, format.String())
		format = lazyOutput
	}
	t.conf.Set(propOutputFormat, format.String())

	if name, ok := t.line.value("partitioner"); name == balancedPartitioner || name == explicitPartitioner {
		t.conf.Set(propPartitioner, name)
	} else if ok {
		t.conf.Set(propPartitioner, t.class("partitioner", name, &partitioners).String())
	}
	if protocol, ok := t.line.value("io"); ok {
		for _, name := range protocolProperties {
			t.conf.Set(name, protocol)
		}
	}
}

// stages sets the mapper, combiner and reducer. shippedAs gives the name in a task's folder of each -file, by its real path.
func (t *translator) stages(shippedAs map[string]string) {
	if text, ok := t.line.value("numReduceTasks"); ok {
		n, err := strconv.ParseInt(text, 10, 32)
		if err != nil {
			t.fail(problem.New(problem.Usage, "-numReduceTasks %s is not a whole number from 0 to %d", show.Command(text), MaxReduces))
		}
		t.conf.Set(propReduces, strconv.FormatInt(n, 10))
	}
	t.stage(&mapStage, shippedAs)
	t.stage(&combineStage, shippedAs)
	reducer, hasReducer := t.line.value("reducer")
	reduces, err := t.conf.Int(propReduces, 1)
	switch {
	case reducer == "NONE":
		t.conf.Set(propReduces, "0")
	case err != nil:
		t.fail(err)
	case reduces == 0 && hasReducer:
		t.warn("-reducer is ignored, because the job has 0 reducers")
	case strings.EqualFold(reducer, "aggregate"):
		if t.line.has("combiner") {
			t.warn("-combiner is ignored: -reducer aggregate brings its own")
		}
		t.conf.Set(reduceStage.classProperty, aggregateReducer.String())
		t.conf.Set(combineStage.classProperty, aggregateCombiner.String())
	default:
		t.stage(&reduceStage, shippedAs)
	}
}

func (t *translator) stage(kind *stageKind, shippedAs map[string]string) {
	command, ok := t.line.value(string(kind.role))
	if !ok {
		return
	}
	program, _, _ := strings.Cut(command, " ")
	if name, ok := shippedAs[t.realPath(program)]; ok {
		command = name + command[len(program):]
	} else if isJavaName(command) {
		t.conf.Set(kind.classProperty, t.class(string(kind.role), command, kind.classes).String())
		return
	}
	t.conf.Set(kind.classProperty, kind.pipe.String())
	// The encoding keeps ${...} in a command from being expanded.
	t.conf.Set(kind.commandProperty, url.QueryEscape(command))
}

func (t *translator) environment() {
	pairs := []string{"HADOOP_ROOT_LOGGER="}
	for _, value := range t.line.values["cmdenv"] {
		words := strings.FieldsFunc(value, func(r rune) bool { return r == ' ' })
		kept := slices.DeleteFunc(slices.Clone(words), func(word string) bool { return strings.IndexByte(word, '=') < 1 })
		if name, _, ok := strings.Cut(value, "="); !ok {
			t.warn("-cmdenv %s is ignored: write it as NAME=value", show.Command(value))
		} else if len(kept) < len(words) {
			t.warn("-cmdenv %s is cut at its first space, as in Hadoop; a property set with -D reaches scripts whole", name)
		}
		pairs = append(pairs, kept...)
	}
	t.conf.Set(EnvironmentProperty, strings.Join(pairs, " "))
}

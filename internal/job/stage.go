package job

import (
	"net/url"
	"strings"

	"kozo/internal/builtin"
	"kozo/internal/problem"
	"kozo/internal/record"
)

// stageKind is where the settings of a mapper, a combiner or a reducer are found.
type stageKind struct {
	role                           Role
	classProperty, commandProperty string
	// pipe is the class that runs a command.
	pipe    class
	classes *choice
	// side is the word in the names of its stream.* properties. A combiner shares the reducer's.
	side string
}

var (
	mapStage     = stageKind{Mapper, "mapred.mapper.class", "stream.map.streamprocessor", pipeMapper, &mappers, "map"}
	combineStage = stageKind{Combiner, "mapred.combiner.class", "stream.combine.streamprocessor", pipeCombiner, &reducers, "reduce"}
	reduceStage  = stageKind{Reducer, "mapred.reducer.class", "stream.reduce.streamprocessor", pipeReducer, &reducers, "reduce"}
)

func (r *reader) stages(j *Job, format class) {
	ignoreExit := !r.bool("stream.non.zero.exit.is.failure", true)
	mapSide, reduceSide := r.pipes("map", ignoreExit), r.pipes("reduce", ignoreExit)
	mapSide.OmitKey = r.bool("stream.map.input.ignoreKey", format == textInput)

	j.Mapper = r.stage(j, &mapStage, mapSide, format)
	if j.Reduces > 0 {
		j.Reducer = r.stage(j, &reduceStage, reduceSide, format)
		if r.has(combineStage.classProperty) {
			combiner := r.stage(j, &combineStage, reduceSide, format)
			if j.Combiner = &combiner; combiner.Args == nil && combiner.Builtin == nil {
				combiner.Builtin = builtin.Identity
			}
		}
	}
	r.protocols(j)
	if c := j.Combiner; c != nil && c.Args != nil && j.Mapper.Args != nil && c.Output.Keys != j.Mapper.Output.Keys {
		r.warn("the mapper's keys have %d fields but the combiner's have %d, since Hadoop reads a combiner's output by "+
			"stream.num.reduce.output.key.fields", j.Mapper.Output.Keys, c.Output.Keys)
	}
}

// pipes returns a Stage with the settings for a script's stdin and stdout.
func (r *reader) pipes(side string, ignoreExit bool) Stage {
	return Stage{
		InputSeparator: r.separator("stream."+side+".input.field.separator", "\t"),
		Output: record.Fields{
			Separator: r.separator("stream."+side+".output.field.separator", "\t"),
			Keys:      max(r.int("stream.num."+side+".output.key.fields", 1), 1),
		},
		IgnoreExit:     ignoreExit,
		ReporterPrefix: r.text("stream.stderr.reporter.prefix", "reporter:"),
	}
}

func (r *reader) stage(j *Job, kind *stageKind, s Stage, format class) Stage {
	s.Role = kind.role
	if r.word(kind.classProperty, "") == kind.pipe.String() {
		command, err := url.QueryUnescape(r.text(kind.commandProperty, ""))
		if err != nil {
			r.invalid(kind.commandProperty, err)
		}
		s.Command, s.Args = command, splitCommand(command)
		if s.Args == nil && (kind == &mapStage || command != "") {
			r.fail(problem.New(problem.Failure, "-%s is empty", kind.role).WithFix("Look for a variable that is not set."))
		} else if s.Args == nil {
			r.warn("-%s is empty, so its records pass unchanged", kind.role)
		}
		return s
	}

	c := r.class(kind.classProperty, kind.classes)
	s.Command, s.OmitKey = c.String(), false
	switch c {
	case aggregateReducer:
		limit := r.int64("aggregate.max.num.unique.values", 0)
		s.Builtin = func(out record.Sink) record.Filter { return builtin.AggregateReducer(out, limit) }
	case aggregateCombiner:
		s.Builtin = builtin.AggregateCombiner
	case fieldSelection:
		property := "mapreduce.fieldsel." + kind.side + ".output.key.value.fields.spec"
		selection, err := builtin.NewSelection(r.text(property, "0-:"), r.text("mapreduce.fieldsel.data.field.separator", "\t"))
		if err != nil {
			r.invalid(property, err)
			break
		}
		hasKey, hasValue := selection.Selects()
		if !hasKey && !hasValue {
			r.warn("the %s selects no fields; set %s to a list such as 0,2:3-", kind.role, property)
		}
		if kind == &reduceStage && (!hasKey || !hasValue) {
			j.Format.Separator = ""
		}
		if s.Builtin = selection.Reducer; kind == &mapStage {
			s.Builtin = func(out record.Sink) record.Filter { return selection.Mapper(out, format == textInput) }
		}
	}
	return s
}

// protocolProperties choose how records cross a script's pipes.
var protocolProperties = [...]string{"stream.map.input", "stream.map.output", "stream.reduce.input", "stream.reduce.output"}

// protocols applies keyonlytext, in which a line is a key with no value, and refuses the binary protocols.
func (r *reader) protocols(j *Job) {
	var keyOnly [len(protocolProperties)]bool
	for i, name := range protocolProperties {
		switch protocol := strings.ToLower(r.text(name, "text")); protocol {
		case "text":
		case "keyonlytext":
			keyOnly[i] = true
		case "typedbytes", "rawbytes":
			r.fail(problem.New(problem.Failure, "kozo does not support %s (-io, %s)", protocol, name).
				WithFix("Have the scripts read and write lines of text."))
		default:
			r.warn("%s is %q, which Hadoop takes for text", name, protocol)
		}
	}
	mapIn, mapOut, reduceIn, reduceOut := keyOnly[0], keyOnly[1], keyOnly[2], keyOnly[3]
	// No line holds a carriage return, so this never divides one.
	wholeLine := record.Fields{Separator: "\r", Keys: 1}
	reducerIsScript := j.Reducer.Args != nil
	if mapIn || reduceIn && !mapOut && reducerIsScript || (reduceIn || reduceOut) && j.Combiner != nil {
		r.fail(problem.New(problem.Failure, "kozo supports keyonlytext only for the output of a mapper or a reducer, with no combiner").
			WithFix("Set stream.map.output or stream.reduce.output alone. stream.reduce.input may go with stream.map.output."))
	}
	if mapOut && j.Mapper.Args != nil {
		j.Mapper.Output = wholeLine
		// Java prints the value that is not there.
		j.Reducer.InputSeparator += "(null)"
		if j.Combiner != nil {
			j.Combiner.InputSeparator += "(null)"
		}
		if !reducerIsScript {
			j.Format.Separator = ""
		}
	}
	if reduceIn {
		j.Reducer.InputSeparator = ""
	}
	if reduceOut && reducerIsScript {
		j.Reducer.Output, j.Format.Separator = wholeLine, ""
	}
}

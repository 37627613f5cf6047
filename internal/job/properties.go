package job

import (
	"cmp"
	"fmt"
	"strings"

	"kozo/internal/conf"
)

// EnvironmentProperty holds the pairs of -cmdenv, with spaces between them.
const EnvironmentProperty = "stream.addenvironment"

// The properties that more than one part of this package knows.
const (
	propDir     = "kozo.job.dir"
	propFace    = "kozo.job.face"
	propIsolate = "kozo.job.isolate"

	propName         = "mapreduce.job.name"
	propUser         = "mapreduce.job.user.name"
	propWorkingDir   = "mapreduce.job.working.dir"
	propInputs       = "mapreduce.input.fileinputformat.inputdir"
	propOutput       = "mapreduce.output.fileoutputformat.outputdir"
	propInputFormat  = "mapred.input.format.class"
	propOutputFormat = "mapred.output.format.class"
	propLazyFormat   = "mapreduce.output.lazyoutputformat.outputformat"
	propRecordReader = "stream.recordreader.class"
	propReduces      = "mapreduce.job.reduces"
	propPartitioner  = "mapred.partitioner.class"
	propFiles        = "mapreduce.job.cache.files"
	propArchives     = "mapreduce.job.cache.archives"
	propTruncate     = "stream.jobconf.truncate.limit"
)

// findings gathers warnings and the first error, so that a run of steps can be checked once, at its end.
type findings struct {
	warnings []string
	err      error
}

func (f *findings) warn(format string, args ...any) {
	f.warnings = append(f.warnings, conf.MaskText(fmt.Sprintf(format, args...)))
}

func (f *findings) fail(err error) {
	if f.err == nil {
		f.err = err
	}
}

// reader reads properties as a task does. An empty value is as good as none, since Hadoop's job.xml loses it.
type reader struct {
	conf *conf.Conf
	findings
}

func (r *reader) text(name, fallback string) string { return cmp.Or(r.conf.Get(name), fallback) }

func (r *reader) word(name, fallback string) string { return strings.TrimSpace(r.text(name, fallback)) }

func (r *reader) has(name string) bool { return r.conf.Get(name) != "" }

func (r *reader) int(name string, fallback int) int {
	if !r.has(name) {
		return fallback
	}
	n, err := r.conf.Int(name, fallback)
	r.fail(err)
	return n
}

func (r *reader) int64(name string, fallback int64) int64 {
	if !r.has(name) {
		return fallback
	}
	n, err := r.conf.Int64(name, fallback)
	r.fail(err)
	return n
}

func (r *reader) bool(name string, fallback bool) bool {
	if r.has(name) && r.conf.Bool(name, true) != r.conf.Bool(name, false) {
		r.warn("%s is %q, which is neither true nor false; it counts as %t", name, r.conf.Get(name), fallback)
	}
	return r.conf.Bool(name, fallback)
}

// separator reads a property whose value is taken literally, and warns if it looks like an escape.
func (r *reader) separator(name, fallback string) string {
	value := r.text(name, fallback)
	if len(value) > 1 && value[0] == '\\' && strings.IndexByte("tnr0xu", value[1]) >= 0 {
		r.warn(`%s is a backslash and %q, not the character that this stands for; in bash, write $'%s'`, name, value[1:], value)
	}
	return value
}

func (r *reader) invalid(name string, cause error) {
	r.fail(fmt.Errorf("property %s: %w", name, cause))
}

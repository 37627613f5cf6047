// Package fsshell is Hadoop's file shell, `hadoop fs`, on any store. It keeps Hadoop's flags, messages and exit
// statuses, because scripts and client libraries read them.
package fsshell

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"kozo/internal/conf"
	"kozo/internal/printable"
	"kozo/internal/store/resolve"
)

// Exit statuses other than 0.
const (
	statusFailure     = 1
	statusInterrupted = 130
	statusUsage       = 255
)

// Options is what differs between `kozo fs` and `hadoop fs`, and the shell's surroundings.
type Options struct {
	// Native makes a bare path a local one, which the shell then refuses to remove or move. It also lets
	// progress redraw its line.
	Native bool
	// Dir is the local folder that relative paths start at.
	Dir            string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Log prints a note that is not an error. The level is INFO or WARN.
	Log func(level, message string)
}

// shell is one run of one verb.
type shell struct {
	Options
	ctx      context.Context
	conf     *conf.Conf
	resolver *resolve.Resolver
	out      *bufio.Writer
	verb     verb
	// flags holds the verb's options by name, with their values.
	flags  map[string]string
	status int
	// failures counts the errors that were reported.
	failures int
}

// Run runs the words that follow `fs`, and returns the exit status.
func Run(ctx context.Context, opts Options, args []string) int {
	sh := &shell{Options: opts, ctx: ctx, out: bufio.NewWriterSize(opts.Stdout, 64<<10), verb: verb{name: "fs"}}
	args, err := sh.configure(args)
	if err != nil {
		sh.fail(err)
		return statusUsage
	}
	defer sh.resolver.Close()
	if len(args) == 0 {
		sh.printUsage(sh.Stderr, verbs())
		return statusUsage
	}
	err = sh.dispatch(args[0], args[1:])
	if misuse, ok := errors.AsType[usageError](err); ok {
		sh.printMisuse(args[0], misuse)
		return statusUsage
	}
	sh.fail(err)
	if err := sh.out.Flush(); sh.status == 0 {
		sh.fail(err)
	}
	return sh.status
}

func (sh *shell) configure(args []string) (rest []string, err error) {
	if sh.conf, err = conf.LoadSite(os.Getenv); err != nil {
		return nil, err
	}
	rest, warnings, err := conf.ParseGeneric(sh.conf, args, sh.Dir)
	if err != nil {
		return nil, err
	}
	for _, warning := range warnings {
		sh.Log("WARN", warning)
	}
	if sh.Native {
		sh.resolver = resolve.Native(sh.conf, sh.Dir)
	} else {
		sh.resolver = resolve.Hadoop(sh.conf, sh.Dir)
	}
	sh.resolver.Notify = func(message string) { sh.Log("INFO", message) }
	return rest, nil
}

// unsupportedVerbs are Hadoop's, and not kozo's.
const unsupportedVerbs = "df truncate concat getfacl setfacl getfattr setfattr createSnapshot deleteSnapshot renameSnapshot"

func (sh *shell) dispatch(word string, args []string) error {
	if word == "--help" || word == "-h" {
		word = "-help"
	}
	name, dashed := strings.CutPrefix(word, "-")
	v, known := findVerb(name)
	if dashed && slices.Contains(strings.Fields(unsupportedVerbs), name) {
		return usageError("kozo does not support this command; use Hadoop's own client for it")
	}
	if !dashed || !known {
		return usageError("Unknown command")
	}
	if v.sameAs != "" {
		fmt.Fprintf(sh.Stderr, "%s: DEPRECATED: Please use '%s' instead.\n", name, v.sameAs)
		var flags []string
		v, flags = v.successor()
		v.name, args = name, append(flags, args...)
	}
	sh.verb = v
	args, err := sh.parseFlags(args)
	if err != nil {
		return err
	}
	return v.run(sh, args)
}

// fail reports an error, if there is one. As in Hadoop, the verb goes on to its other paths.
func (sh *shell) fail(err error) {
	if err == nil {
		return
	}
	if sh.failures++; sh.status == statusInterrupted {
		return
	}
	_ = sh.out.Flush() // keeps the two streams in order; Run reports a failure
	if errors.Is(err, context.Canceled) {
		sh.status = statusInterrupted
		fmt.Fprintf(sh.Stderr, "%s: Interrupted\n", sh.verb.name)
		return
	}
	sh.status = statusFailure
	fmt.Fprintf(sh.Stderr, "%s: %s\n", sh.verb.name, printable.Error(err))
}

func (sh *shell) printf(format string, args ...any) { fmt.Fprintf(sh.out, format, args...) }

package fsshell

import (
	"fmt"
	"io"
	"slices"
	"strings"
)

// verb is one command of the shell.
type verb struct {
	name string
	// flags lists the options without their dash. One that takes a value ends in "=".
	flags string
	// least and most bound the number of other arguments.
	least, most       int
	operands, summary string
	run               func(sh *shell, args []string) error
	// sameAs is the command that has replaced a deprecated verb.
	sameAs string
}

const many = 1 << 30

func verbs() []verb {
	const (
		putFlags = "f p l d t= q="
		getFlags = "f p crc ignoreCrc t= q="
	)
	return []verb{
		{"appendToFile", "n", 2, many, "<localsrc> ... <dst>", "Adds local files, or - for standard input, to the end of a file.", (*shell).appendToFile, ""},
		{"cat", "ignoreCrc", 1, many, "<src> ...", "Prints files.", (*shell).cat, ""},
		{"checksum", "v", 1, many, "<src> ...", "Prints the checksums that HDFS gives files.", (*shell).checksum, ""},
		{"chgrp", "R", 2, many, "GROUP <path> ...", "Changes the group.", (*shell).chgrp, ""},
		{"chmod", "R", 2, many, "MODE <path> ...", "Changes permissions. MODE is octal, or such as u+x,go-r.", (*shell).chmod, ""},
		{"chown", "R", 2, many, "[OWNER][:GROUP] <path> ...", "Changes the owner and the group.", (*shell).chown, ""},
		{"copyFromLocal", putFlags, 1, many, "<localsrc> ... <dst>", "The same as -put.", (*shell).put, ""},
		{"copyToLocal", getFlags, 1, many, "<src> ... <localdst>", "The same as -get.", (*shell).get, ""},
		{"count", "h v x", 1, many, "<path> ...", "Counts folders, files and bytes. -h rounds sizes; -v adds a header.", (*shell).count, ""},
		{"cp", "f p d t= q=", 2, many, "<src> ... <dst>", "Copies within or between stores. The flags are those of -put.", (*shell).cp, ""},
		{"du", "s h v x", 0, many, "<path> ...", "Prints the size of each entry, without and with its replicas. -s sums a folder.", (*shell).du, ""},
		{name: "dus", sameAs: "du -s"},
		{"expunge", "immediate fs=", 0, 0, "", "Removes what has been in the trash for its interval, or with -immediate all of it.", (*shell).expunge, ""},
		{"find", "", 0, many, "<path> ... [-name|-iname PATTERN] ... [-print|-print0]", "Prints the paths whose names match.", (*shell).find, ""},
		{"get", getFlags, 1, many, "<src> ... <localdst>", "Copies to the local disk. The flags are those of -put.", (*shell).get, ""},
		{"getmerge", "nl skip-empty-file", 2, many, "<src> ... <localdst>", "Joins files into one local file. -nl adds a newline after each.", (*shell).getmerge, ""},
		{"head", "", 1, 1, "<file>", "Prints the first kilobyte of a file.", (*shell).head, ""},
		{"help", "", 0, many, "[cmd ...]", "Describes commands.", (*shell).help, ""},
		{"ls", "C d h q R t S r u", 0, many, "[<path> ...]", "Lists files. -C prints paths alone, -d a folder itself, -R all below; -t and -S sort by time and size.", (*shell).ls, ""},
		{name: "lsr", sameAs: "ls -R"},
		{"mkdir", "p", 1, many, "<path> ...", "Makes folders and their parents. With -p, a folder may exist already.", (*shell).mkdir, ""},
		{"moveFromLocal", putFlags, 1, many, "<localsrc> ... <dst>", "Like -put, and removes each source once its copy is safe.", (*shell).moveFromLocal, ""},
		{"moveToLocal", getFlags, 1, many, "<src> ... <localdst>", "Like -get, and removes each source once its copy is safe.", (*shell).moveToLocal, ""},
		{"mv", "", 2, many, "<src> ... <dst>", "Renames within a store, and replaces nothing.", (*shell).mv, ""},
		{"put", putFlags, 1, many, "<localsrc> ... <dst>", "Copies local files, or - for standard input. -f replaces; -p keeps times, owners and modes; -t is how many at once.", (*shell).put, ""},
		{"rm", "f r R skipTrash safely", 1, many, "<src> ...", "Removes files, and with -r folders. -f overlooks missing ones.", (*shell).rm, ""},
		{"rmdir", "-ignore-fail-on-non-empty", 1, many, "<dir> ...", "Removes empty folders.", (*shell).rmdir, ""},
		{name: "rmr", sameAs: "-rm -r"},
		{"setrep", "R w", 2, many, "<rep> <path> ...", "Sets how many copies of each file HDFS keeps.", (*shell).setrep, ""},
		{"stat", "R", 1, many, "[format] <path> ...", "Prints facts: %n name, %b size, %F type, %a %A mode, %u %g owner, %o block size, %r replicas, %y %Y time.", (*shell).stat, ""},
		{"tail", "f s=", 1, 1, "<file>", "Prints the last kilobyte of a file. -f looks for more every -s milliseconds.", (*shell).tail, ""},
		{"test", "d e f s w r z", 1, 1, "<path>", "Exits with 0 for a folder, anything, a file, not empty, writable, readable or empty.", (*shell).test, ""},
		{"text", "ignoreCrc", 1, many, "<src> ...", "Prints files, and decodes those that are compressed or SequenceFiles.", (*shell).text, ""},
		{"touch", "a m t= c", 1, many, "<path> ...", "Sets the time to now or to -t yyyyMMdd:HHmmss. Makes a missing file, except with -c.", (*shell).touch, ""},
		{"touchz", "", 1, many, "<path> ...", "Makes empty files.", (*shell).touchz, ""},
		{"usage", "", 0, many, "[cmd ...]", "Prints the arguments of commands.", (*shell).help, ""},
	}
}

func findVerb(name string) (verb, bool) {
	for _, v := range verbs() {
		if v.name == name {
			return v, true
		}
	}
	return verb{}, false
}

// successor is the verb, with its flags, that a deprecated one stands for.
func (v verb) successor() (_ verb, flags []string) {
	words := strings.Fields(strings.TrimPrefix(v.sameAs, "-"))
	v, _ = findVerb(words[0])
	return v, words[1:]
}

// usageError is a command line that the verb cannot take.
type usageError string

func (e usageError) Error() string { return string(e) }

func misuse(format string, args ...any) error { return usageError(fmt.Sprintf(format, args...)) }

// parseFlags takes the options off the front of args. As in Hadoop, each is a word of its own.
func (sh *shell) parseFlags(args []string) ([]string, error) {
	sh.flags = map[string]string{}
	known := strings.Fields(sh.verb.flags)
options:
	for ; len(args) > 0 && len(args[0]) > 1 && args[0][0] == '-'; args = args[1:] {
		switch name := args[0][1:]; {
		case name == "-":
			args = args[1:]
			break options
		case slices.Contains(known, name+"="):
			if len(args) == 1 {
				return nil, misuse("Option -%s needs a value", name)
			}
			sh.flags[name], args = args[1], args[1:]
		case slices.Contains(known, name) && !strings.HasSuffix(name, "="):
			sh.flags[name] = ""
		case sh.verb.name == "cp" && name[0] == 'p' && strings.Trim(name, "topax") == "":
			sh.flags["p"] = name[1:]
		case sh.verb.name == "chmod" || sh.verb.name == "find": // -w is a mode, and -name an expression
			break options
		default:
			return nil, misuse("Illegal option %s", args[0])
		}
	}
	switch {
	case len(args) < sh.verb.least:
		return nil, misuse("Not enough arguments: expected %d but got %d", sh.verb.least, len(args))
	case len(args) > sh.verb.most:
		return nil, misuse("Too many arguments: expected %d but got %d", sh.verb.most, len(args))
	case slices.Contains(args, ""): // an unset variable, most likely, so nothing is done
		return nil, misuse("Can not create a Path from an empty string")
	}
	return args, nil
}

func (sh *shell) has(flag string) bool {
	_, ok := sh.flags[flag]
	return ok
}

func (v verb) usage() string {
	words := []string{"-" + v.name}
	for flag := range strings.FieldsSeq(v.flags) {
		words = append(words, "[-"+strings.Replace(flag, "=", " <value>", 1)+"]")
	}
	return strings.TrimSpace(strings.Join(words, " ") + " " + v.operands)
}

func (sh *shell) printUsage(w io.Writer, list []verb) {
	program := "hadoop"
	if sh.Native {
		program = "kozo"
	}
	fmt.Fprintf(w, "Usage: %s fs [-fs URI] [-conf FILE] [-D name=value]\n", program)
	for _, v := range list {
		if v.sameAs == "" {
			fmt.Fprintf(w, "\t%s\n", v.usage())
			if sh.verb.name == "help" {
				fmt.Fprintf(w, "\t\t%s\n", v.summary)
			}
		}
	}
}

func (sh *shell) printMisuse(word string, err usageError) {
	fmt.Fprintf(sh.Stderr, "%s: %s\n", word, err)
	if _, ok := findVerb(word); ok {
		fmt.Fprintf(sh.Stderr, "Did you mean -%s?  This command begins with a dash.\n", word)
	}
	if sh.verb.run == nil {
		sh.printUsage(sh.Stderr, verbs())
	} else {
		sh.printUsage(sh.Stderr, []verb{sh.verb})
	}
}

func (sh *shell) help(names []string) error {
	list := verbs()
	if len(names) > 0 {
		list = nil
	}
	for _, name := range names {
		v, ok := findVerb(name)
		if !ok {
			return misuse("%s: Unknown command", name)
		}
		if v.sameAs != "" {
			v, _ = v.successor()
		}
		list = append(list, v)
	}
	sh.printUsage(sh.out, list)
	return nil
}

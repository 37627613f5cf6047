// Package hadoopcli is kozo called as hadoop, hdfs, mapred or yarn. It prints what those print, never in colour, and
// exits as they do.
package hadoopcli

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"kozo/internal/printable"
)

// verb is the word after the command's name. Every command takes every verb, since they have moved between the
// commands from one version of Hadoop to the next.
type verb struct {
	name string
	// summary is empty for a verb that the help text leaves out.
	summary string
	run     func(args []string) int
}

func verbs() []verb {
	return []verb{
		{"jar", "run a streaming job: jar hadoop-streaming.jar OPTIONS", jar},
		{"streaming", "run a streaming job: streaming OPTIONS", streaming},
		{"fs", "work with files: fs -help", fileShell},
		{"dfs", "the same as fs", fileShell},
		{"job", "list, inspect and kill jobs: job -list | -status | -kill | -counter | -history", jobVerb},
		{"application", "the same in YARN's words: application -list | -status | -kill", application},
		{"app", "", application},
		{"logs", "print the stderr of a job's scripts: logs -applicationId ID", yarnLogs},
		{"getconf", "print a setting", getconf},
		{"version", "print the version", printVersion},
		{"namenode", "", namenode},
		{"dfsadmin", "", dfsadmin},
	}
}

// Commands returns the names under which the program is one of Hadoop's commands.
func Commands() []string { return []string{"hadoop", "hdfs", "mapred", "yarn", "hadoop-streaming"} }

// AnswersTo reports whether Main serves a program of that name.
func AnswersTo(name string) bool {
	return slices.Contains(Commands(), name) || slices.Contains(Scripts(), name)
}

// Main runs the command line that follows the program's name, and returns the exit status.
func Main(name string, args []string) int {
	if name == "hadoop-streaming" {
		return streaming(args)
	}
	args, daemon, err := launcherOptions(args)
	switch {
	case err != nil:
		printError(name, err)
		return 1
	case slices.Contains(Scripts(), name):
		return skipSetUp(name, nil)
	case daemon != "":
		return skipSetUp(name+" --daemon "+daemon, nil)
	case len(args) == 0:
		printVerbs(os.Stdout, name)
		return 1
	case slices.Contains([]string{"help", "-help", "--help", "-h"}, args[0]):
		printVerbs(os.Stdout, name)
		return 0
	}
	for _, v := range verbs() {
		if v.name == args[0] {
			return v.run(args[1:])
		}
	}
	fmt.Fprintf(os.Stderr, "ERROR: %s is not a command that kozo has, and kozo does not run Java classes.\n", args[0])
	printVerbs(os.Stderr, name)
	return 1
}

// launcherOptions takes the options that come before the verb. It returns the value of --daemon.
func launcherOptions(args []string) (rest []string, daemon string, err error) {
	for len(args) > 0 && slices.Contains([]string{"--config", "--loglevel", "--daemon"}, args[0]) {
		if len(args) == 1 {
			return nil, "", fmt.Errorf("%s needs a value", args[0])
		}
		switch value := args[1]; args[0] {
		case "--daemon":
			daemon = value
		case "--config":
			if err := useConfDir(value); err != nil {
				return nil, "", err
			}
		}
		args = args[2:]
	}
	return args, daemon, nil
}

// useConfDir sets HADOOP_CONF_DIR, so that tasks that call hadoop read the same files.
func useConfDir(name string) error {
	dir, err := filepath.Abs(name)
	if err != nil {
		return err
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return fmt.Errorf("cannot find the configuration folder %s", name)
	}
	return os.Setenv("HADOOP_CONF_DIR", dir)
}

func printVerbs(w io.Writer, name string) {
	fmt.Fprintf(w, "Usage: %s [--config DIR] COMMAND [ARGUMENTS]\nThis is kozo, standing in for Hadoop. COMMAND is one of:\n", name)
	for _, v := range verbs() {
		if v.summary != "" {
			fmt.Fprintf(w, "  %-12s %s\n", v.name, v.summary)
		}
	}
}

func printError(command string, err error) {
	fmt.Fprintf(os.Stderr, "%s: %s\n", command, printable.Error(err))
}

// logLine prints a record in the shape of Hadoop's log, which is how clients tell it from an error.
func logLine(level, logger, message string) {
	fmt.Fprintf(os.Stderr, "%s %s %s: %s\n", time.Now().Format("2006-01-02 15:04:05,000"), level, logger, printable.Text(message))
}

package hadoopcli

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"kozo/internal/history"
	"kozo/internal/home"
)

const yarnLogsUsage = `usage: yarn logs -applicationId <application ID> [OPTIONS]
 -containerId <Container ID>
 -log_files <Log File Name>
 -size <size>`

// yarnLogs prints each attempt's stderr as the log of its container.
func yarnLogs(args []string) int {
	return runJobControl("logs", yarnLogsUsage, func(out io.Writer) error {
		options, err := yarnOptions(args, "applicationId", "containerId", "log_files", "logFiles", "size", "appOwner")
		if err != nil {
			return err
		}
		name, container := strings.Join(options["applicationId"], ","), strings.Join(options["containerId"], ",")
		if parts := strings.Split(container, "_"); name == "" && len(parts) == 5 {
			name = "application_" + parts[1] + "_" + parts[2]
		}
		size, sizeErr := strconv.ParseInt(strings.Join(options["size"], ","), 10, 64)
		entry, err := findApplication(name)
		switch {
		case errors.Is(err, home.ErrNoJob):
			return noLogs("Can not find the logs for the application: " + name)
		case err != nil || sizeErr != nil && options["size"] != nil:
			return errUsage
		}
		if files := append(options["log_files"], options["logFiles"]...); len(files) > 0 && !slices.ContainsFunc(files, namesStderr) {
			return noLogs(fmt.Sprintf("Can not find any log file matching the pattern: [%s] for the application: %s", strings.Join(files, ", "), name))
		}
		return printContainerLogs(out, history.Load(entry), container, size)
	})
}

// noLogs is an answer of `yarn logs` that goes to stderr, with the exit status 255.
type noLogs string

func (n noLogs) Error() string { return string(n) }

func namesStderr(file string) bool {
	return slices.Contains([]string{"stderr", "ALL", "*", ".*"}, file)
}

// printContainerLogs prints the container that is named, or else all that have a log.
func printContainerLogs(out io.Writer, job *history.Job, container string, size int64) error {
	if container == "" {
		for _, log := range job.Logs() {
			if err := printContainerLog(out, log, size); err != nil {
				return err
			}
		}
		return nil
	}
	for attempt := range job.Attempts(history.Map, history.Reduce) {
		if attempt.Container == container {
			return printContainerLog(out, job.Log(attempt), size)
		}
	}
	return noLogs(fmt.Sprintf("The Application:%s does not have the container:%s", job.ID.Application(), container))
}

// printContainerLog prints the first size bytes, or for a negative size the last, or for 0 all.
func printContainerLog(out io.Writer, log history.Log, size int64) error {
	const end = "End of LogType:stderr"
	heading := fmt.Sprintf("Container: %s on %s", log.Attempt.Container, log.Attempt.Host)
	fmt.Fprintf(out, "%s\nLogAggregationType: LOCAL\n%s\nLogType:stderr\nLogLastModifiedTime:%s\nLogLength:%d\nLogContents:\n",
		heading, rule(len(heading)), log.Modified.Format("Mon Jan 02 15:04:05 -0700 2006"), log.Size)
	var from int64
	if size > 0 {
		log.Size = min(log.Size, size)
	} else if size < 0 {
		from = max(0, log.Size+size)
	}
	err := log.Copy(out, from)
	fmt.Fprintf(out, "\n%s\n%s\n\n", end, strings.Repeat("*", len(end)+50))
	return err
}

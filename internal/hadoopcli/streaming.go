package hadoopcli

import (
	"errors"
	"fmt"
	"os"

	"kozo/internal/doctor"
	"kozo/internal/engine"
	"kozo/internal/event"
	"kozo/internal/job"
	"kozo/internal/problem"
	"kozo/internal/store/resolve"
)

// Hadoop Streaming's exit statuses.
const (
	statusNotSuccessful = 1
	statusNoCacheFile   = 2
	statusLaunchError   = 5
)

func streaming(args []string) int { return runJob(args, false) }

func runJob(args []string, historyInOutput bool) int {
	request, err := engine.Parse(args, job.Hadoop)
	if err != nil {
		return refuseJob(err)
	}
	if request.Help {
		fmt.Print("Usage: hadoop jar hadoop-streaming.jar [GENERIC OPTIONS] OPTIONS\n\n", job.Usage)
		return 0
	}
	if request.Background {
		status, handedOver, err := engine.Background()
		if err != nil {
			return refuseJob(err)
		}
		if handedOver {
			return status
		}
	}
	resolver := resolve.Hadoop(request.Job.Conf, request.Job.Dir)
	defer resolver.Close()
	resolver.Notify = func(message string) { logLine("INFO", "kozo.Store", message) }
	log := &jobLog{output: request.Job.Output}
	defer log.tracker.Close()
	var afterword doctor.Afterword
	end, err := engine.Run{
		Request: request, Resolver: resolver, Printer: event.Printers{log, &afterword}, HistoryInOutput: historyInOutput,
	}.Do()
	if err != nil {
		return refuseJob(err)
	}
	if end.State != event.Succeeded {
		logLine("ERROR", "streaming.StreamJob", "Job not successful!")
		return commandFailed(statusNotSuccessful)
	}
	logFindings(afterword.Findings())
	return 0
}

// refuseJob tells why a job was not submitted.
func refuseJob(err error) int {
	failure := event.Failure{Summary: err.Error(), Fix: problem.FixOf(err)}
	if errors.Is(err, job.ErrNoCacheFile) {
		logLine("ERROR", "streaming.StreamJob", "Error launching job , bad input path : "+failure.Text())
		return commandFailed(statusNoCacheFile)
	}
	if problem.KindOf(err) == problem.Launch {
		logLine("ERROR", "streaming.StreamJob", "Error Launching job : "+failure.Text())
		return commandFailed(statusLaunchError)
	}
	logLine("ERROR", "streaming.StreamJob", failure.Text())
	return commandFailed(statusNotSuccessful)
}

func commandFailed(status int) int {
	fmt.Fprintln(os.Stderr, "Streaming Command Failed!")
	return status
}

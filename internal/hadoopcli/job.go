package hadoopcli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"kozo/internal/counter"
	"kozo/internal/history"
	"kozo/internal/home"
	"kozo/internal/id"
	"kozo/internal/javatext"
	"kozo/internal/printable"
	"kozo/internal/problem"
	"kozo/internal/web"
)

// trackingURL is the address of a job's page, or else what Hadoop prints for a job that has none.
func trackingURL(job id.Job) string { return cmp.Or(web.TrackingURL(job), "N/A") }

// jobAction is one option of `mapred job`. Like Hadoop's, it prints its refusals on stdout.
type jobAction struct {
	name, arguments string
	fewest, most    int
	run             func(out io.Writer, args []string) error
}

// errUsage makes a job-control verb print its usage.
var errUsage = errors.New("usage")

// refusal is an answer of Hadoop's that goes to stdout, with the exit status 255.
type refusal string

func (r refusal) Error() string { return string(r) }

func refusef(format string, args ...any) error { return refusal(fmt.Sprintf(format, args...)) }

func jobVerb(args []string) int {
	c, args, err := loadSettings(args)
	if err != nil {
		printError("job", err)
		return statusRefused
	}
	actions := []jobAction{
		{"-status", " <job-id>", 1, 1, jobStatus},
		{"-counter", " <job-id> <group-name> <counter-name>", 3, 3, jobCounter},
		{"-kill", " <job-id>", 1, 1, jobKill},
		{"-history", " [all] <jobHistoryFile|jobId> [-outfile <file>] [-format <human|json>]", 1, 6,
			func(out io.Writer, args []string) error { return jobHistory(out, c, args) }},
		{"-list", " [all]", 0, 1, jobList},
		{"-list-active-trackers", "", 0, 0, func(out io.Writer, _ []string) error { return listTrackers(out, history.WorkerLive) }},
		{"-list-blacklisted-trackers", "", 0, 0, func(out io.Writer, _ []string) error { return listTrackers(out, history.WorkerAvoided) }},
	}
	for _, action := range actions {
		if len(args) == 0 || args[0] != action.name {
			continue
		}
		return runJobControl("job", fmt.Sprintf("Usage: job [%s%s]", action.name, action.arguments), func(out io.Writer) error {
			if len(args)-1 < action.fewest || len(args)-1 > action.most {
				return errUsage
			}
			return action.run(out, args[1:])
		})
	}
	fmt.Fprintln(os.Stderr, "Usage: job <command> <args>")
	for _, action := range actions {
		fmt.Fprintf(os.Stderr, "\t[%s%s]\n", action.name, action.arguments)
	}
	return statusRefused
}

// runJobControl gives run a stdout that is safe for a terminal, and turns its error into an exit status.
// Where Hadoop would die of an exception, the status is 1.
func runJobControl(command, usage string, run func(out io.Writer) error) int {
	out := printable.NewWriter(os.Stdout)
	err, status := run(out), 0
	if answer, ok := errors.AsType[refusal](err); ok {
		fmt.Fprintln(out, answer)
		err, status = nil, statusRefused
	}
	_, missingLogs := errors.AsType[noLogs](err)
	switch err = errors.Join(err, out.Flush()); {
	case problem.ReaderLeft(err):
		return problem.StatusReaderLeft
	case missingLogs:
		fmt.Fprintln(os.Stderr, err)
		return statusRefused
	case errors.Is(err, errUsage):
		fmt.Fprintln(os.Stderr, usage)
		return statusRefused
	case err != nil:
		printError(command, err)
		return 1
	}
	return status
}

func findJob(name string) (home.Entry, error) {
	if !home.IsID(name) {
		return home.Entry{}, fmt.Errorf("JobId string : %s is not properly formed", printable.Line(name))
	}
	entry, err := home.Find(name)
	if errors.Is(err, home.ErrNoJob) {
		err = refusef("Could not find job %s", name)
	}
	return entry, err
}

// jobState is a job's state in Hadoop's words, which have none for a job whose process died.
func jobState(job history.Summary) string {
	switch {
	case job.State == history.Died:
		return string(history.Failed)
	case job.State == history.Running && job.Launch == 0:
		return "PREP"
	}
	return string(job.State)
}

func jobList(out io.Writer, args []string) error {
	if len(args) == 1 && args[0] != "all" {
		return errUsage
	}
	jobs, err := history.List()
	if err != nil {
		return err
	}
	if len(args) == 0 {
		jobs = slices.DeleteFunc(jobs, func(job history.Summary) bool { return job.State != history.Running })
	}
	const layout = "%23s\t%40.40s\t%10s\t%14v\t%12s\t%12s\t%10s\t%15v\t%15v\t%8s\t%8s\t%10s\t%10s\n"
	fmt.Fprintf(out, "Total jobs:%d\n", len(jobs))
	fmt.Fprintf(out, layout, "JobId", "JobName", "State", "StartTime", "UserName", "Queue", "Priority",
		"UsedContainers", "RsvdContainers", "UsedMem", "RsvdMem", "NeededMem", "AM info")
	for _, job := range jobs {
		var used, reserved any = "N/A", "N/A"
		if job.State == history.Running {
			used, reserved = job.Active, 0
		}
		fmt.Fprintf(out, layout, job.ID, printable.Line(job.Name), jobState(job), job.Submit, printable.Line(job.User),
			"default", "DEFAULT", used, reserved, "N/A", "N/A", "N/A", trackingURL(job.ID))
	}
	return nil
}

func jobStatus(out io.Writer, args []string) error {
	entry, err := findJob(args[0])
	if err != nil {
		return err
	}
	job := history.Load(entry)
	summary, reason := job.Summary(), " "
	if failure := job.Failure(); failure != nil && job.State != history.Killed {
		reason = printable.Line(failure.Summary)
	}
	fmt.Fprintf(out, "\nJob: %s\nJob File: %s\nJob Tracking URL : %s\nUber job : false\n", job.ID, job.ConfPath, trackingURL(job.ID))
	fmt.Fprintf(out, "Number of maps: %d\nNumber of reduces: %d\n", job.Maps, job.Reduces)
	fmt.Fprintf(out, "map() completion: %s\nreduce() completion: %s\n",
		javatext.Float(float32(summary.Map)), javatext.Float(float32(summary.Reduce)))
	fmt.Fprintf(out, "Job state: %s\nretired: false\nreason for failure: %s\n", jobState(summary), reason)
	fmt.Fprintln(out, countersText(inHadoopOrder(job.Totals())))
	return nil
}

// inHadoopOrder lists Hadoop's own groups and then the others, each by name.
func inHadoopOrder(counters history.Counters) []counter.Group {
	rank := func(group counter.Group) int {
		if history.BuiltIn(group.Name) {
			return 0
		}
		return 1
	}
	return slices.SortedFunc(slices.Values(counters.Groups()), func(a, b counter.Group) int {
		return cmp.Or(rank(a)-rank(b), javatext.Compare(a.Name, b.Name))
	})
}

func jobCounter(out io.Writer, args []string) error {
	entry, err := findJob(args[0])
	if err != nil {
		return err
	}
	value, _ := history.Load(entry).Totals().Get(counter.Key{Group: args[1], Name: args[2]})
	fmt.Fprintln(out, value)
	return nil
}

func jobKill(out io.Writer, args []string) error {
	entry, err := findJob(args[0])
	if err != nil {
		return err
	}
	switch job, killed, err := history.Kill(context.Background(), entry); {
	case err != nil:
		return err
	case killed:
		fmt.Fprintf(out, "Killed job %s\n", job.ID)
		return nil
	case job.State == history.Succeeded:
		return refusef("Could not kill the job %s, as it has already succeeded.", job.ID)
	case job.State == history.Killed:
		return refusef("The job %s has already been killed.", job.ID)
	default:
		return refusef("Could not mark the job %s as killed, as it has already failed.", job.ID)
	}
}

// listTrackers lists the running jobs' workers that are in a state. Unless a cluster job is running, this
// machine counts as live, since it is always ready for work.
func listTrackers(out io.Writer, wanted history.WorkerState) error {
	local, hostErr := os.Hostname()
	entries, listErr := home.List()
	if err := errors.Join(hostErr, listErr); err != nil {
		return err
	}
	trackers, onCluster := map[string]bool{}, false
	for _, entry := range entries {
		if !entry.Running() {
			continue
		}
		run := history.Load(entry).Run
		if run == nil {
			continue
		}
		onCluster = onCluster || run.Cluster != nil
		for _, worker := range run.Workers {
			name := strings.ToLower(worker.Host)
			if run.Cluster != nil { // Hadoop has a port here, which also tells two on one host apart.
				name += ":" + string(run.ID) + "/" + worker.Name
			}
			if state, _ := worker.State(run.State); state == wanted {
				trackers[name] = true
			}
		}
	}
	if !onCluster && wanted == history.WorkerLive {
		trackers[strings.ToLower(local)] = true
	}
	for _, name := range slices.Sorted(maps.Keys(trackers)) {
		fmt.Fprintf(out, "tracker_%s\n", printable.Line(name))
	}
	return nil
}

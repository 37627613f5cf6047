package hadoopcli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"kozo/internal/history"
	"kozo/internal/home"
	"kozo/internal/printable"
)

const (
	applicationType  = "MAPREDUCE"
	applicationUsage = `usage: application
 -list [-appStates <States>] [-appTypes <Types>]
 -status <Application ID>
 -kill <Application ID>...`
)

// yarnOptions sorts words into options, with one dash or two, and the values that follow each.
// It returns errUsage for an option that is not known.
func yarnOptions(args []string, known ...string) (map[string][]string, error) {
	options, option := map[string][]string{}, ""
	for _, arg := range args {
		_, notNumber := strconv.Atoi(arg)
		if strings.HasPrefix(arg, "-") && notNumber != nil {
			option = strings.TrimLeft(arg, "-")
			options[option] = append([]string{}, options[option]...)
		} else {
			options[option] = append(options[option], strings.FieldsFunc(arg, func(r rune) bool { return r == ',' })...)
		}
		if !slices.Contains(known, option) {
			return nil, errUsage
		}
	}
	return options, nil
}

func application(args []string) int {
	return runJobControl("application", applicationUsage, func(out io.Writer) error {
		_, args, err := loadSettings(args)
		if err != nil {
			return err
		}
		options, err := yarnOptions(args, "list", "appStates", "appTypes", "status", "kill")
		switch {
		case err != nil:
			return err
		case options["list"] != nil && options["status"] == nil && options["kill"] == nil:
			return listApplications(out, options["appStates"], options["appTypes"])
		case len(options) == 1 && len(options["status"]) == 1:
			return reportApplication(out, options["status"][0])
		case len(options) == 1 && len(options["kill"]) > 0:
			return killApplications(out, options["kill"])
		}
		return errUsage
	})
}

// findApplication fails with home.ErrNoJob if the id is well formed and unknown.
func findApplication(name string) (home.Entry, error) {
	if serial, ok := strings.CutPrefix(name, "application_"); !ok || !home.IsID("job_"+serial) {
		return home.Entry{}, fmt.Errorf("%q is not an application id such as application_1798883545408_0001", name)
	}
	return home.Find(name)
}

// applicationStates gives YARN's two states. A job that fails is an application that finished, unless its master died.
func applicationStates(job history.Summary) (state, final string) {
	switch job.State {
	case history.Running:
		return "RUNNING", "UNDEFINED"
	case history.Killed:
		return "KILLED", "KILLED"
	case history.Died:
		return "FAILED", "FAILED"
	}
	return "FINISHED", string(job.State)
}

func applicationProgress(job history.Summary) string {
	share := (job.Map + job.Reduce) / 2
	if job.Reduces == 0 {
		share = job.Map
	}
	if job.State != history.Running {
		share = 1
	}
	return fmt.Sprintf("%v%%", math.Round(share*10000)/100)
}

func upperCase(words []string) []string {
	return strings.Fields(strings.ToUpper(strings.Join(words, " ")))
}

func listApplications(out io.Writer, wantedStates, types []string) error {
	states := []string{"NEW", "NEW_SAVING", "SUBMITTED", "ACCEPTED", "RUNNING", "FINISHED", "FAILED", "KILLED"}
	wantedStates, types = upperCase(wantedStates), upperCase(types)
	for _, state := range wantedStates {
		if state != "ALL" && !slices.Contains(states, state) {
			return refusef("The application state %s is invalid.\nThe valid application state can be one of the following: ALL,%s",
				state, strings.Join(states, ","))
		}
	}
	if len(wantedStates) == 0 {
		wantedStates = []string{"SUBMITTED", "ACCEPTED", "RUNNING"}
	}
	if !slices.Contains(wantedStates, "ALL") {
		states = slices.DeleteFunc(states, func(state string) bool { return !slices.Contains(wantedStates, state) })
	}
	jobs, err := history.List()
	if err != nil {
		return err
	}
	jobs = slices.DeleteFunc(jobs, func(job history.Summary) bool {
		state, _ := applicationStates(job)
		return !slices.Contains(states, state) || len(types) > 0 && !slices.Contains(types, applicationType)
	})
	const layout = "%30s\t%20s\t%20s\t%10s\t%10s\t%18s\t%18s\t%15s\t%35s\n"
	fmt.Fprintf(out, "Total number of applications (application-types: [%s], states: [%s] and tags: []):%d\n",
		strings.Join(types, ", "), strings.Join(states, ", "), len(jobs))
	fmt.Fprintf(out, layout, "Application-Id", "Application-Name", "Application-Type", "User", "Queue", "State", "Final-State",
		"Progress", "Tracking-URL")
	for _, job := range jobs {
		state, final := applicationStates(job)
		fmt.Fprintf(out, layout, job.ID.Application(), printable.Line(job.Name), applicationType, printable.Line(job.User),
			"default", state, final, applicationProgress(job), trackingURL(job.ID))
	}
	return nil
}

func reportApplication(out io.Writer, name string) error {
	entry, err := findApplication(name)
	if errors.Is(err, home.ErrNoJob) {
		return refusef("Application with id '%s' doesn't exist in RM or Timeline Server.", name)
	}
	if err != nil {
		return err
	}
	job := history.Load(entry)
	state, final := applicationStates(job.Summary())
	diagnostics := ""
	if failure := job.Failure(); failure != nil {
		diagnostics = failure.Text()
	}
	fmt.Fprintln(out, "Application Report : ")
	for _, row := range [][2]any{
		{"Application-Id", name}, {"Application-Name", printable.Line(job.Name)}, {"Application-Type", applicationType},
		{"User", printable.Line(job.User)}, {"Queue", "default"}, {"Application Priority", 0},
		{"Start-Time", job.Submit}, {"Finish-Time", job.Finish}, {"Progress", applicationProgress(job.Summary())},
		{"State", state}, {"Final-State", final}, {"Tracking-URL", trackingURL(job.ID)}, {"RPC Port", -1}, {"AM Host", "N/A"},
		{"Aggregate Resource Allocation", "N/A"}, {"Aggregate Resource Preempted", "N/A"}, {"Log Aggregation Status", "DISABLED"},
		{"Diagnostics", diagnostics}, {"Unmanaged Application", false},
		{"Application Node Label Expression", "<Not set>"}, {"AM container Node Label Expression", "<DEFAULT_PARTITION>"},
		{"TimeoutType", "LIFETIME\tExpiryTime : UNLIMITED\tRemainingTime : -1seconds"},
	} {
		fmt.Fprintf(out, "\t%s : %v\n", row[0], row[1])
	}
	fmt.Fprintln(out)
	return nil
}

// killApplications succeeds, as YARN's does, if any of the applications exists.
func killApplications(out io.Writer, names []string) error {
	found := false
	for i, name := range names {
		entry, err := findApplication(name)
		if errors.Is(err, home.ErrNoJob) {
			missing := refusef("Application with id '%s' doesn't exist in RM.", name)
			if !found && i == len(names)-1 {
				return missing
			}
			fmt.Fprintln(out, missing)
			continue
		}
		if err != nil {
			return err
		}
		found = true
		switch _, killed, err := history.Kill(context.Background(), entry); {
		case err != nil:
			return err
		case killed:
			fmt.Fprintf(out, "Killing application %s\n", name)
			logLine("INFO", "impl.YarnClientImpl", "Killed application "+name)
		default:
			fmt.Fprintf(out, "Application %s has already finished \n", name)
		}
	}
	return nil
}

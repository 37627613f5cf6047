package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"kozo/internal/history"
	"kozo/internal/home"
	"kozo/internal/job"
	"kozo/internal/printable"
)

const onlyThese = cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder

// starting keeps the completions that start with what was typed.
func starting(typed string, all []cobra.Completion) []cobra.Completion {
	return slices.DeleteFunc(all, func(c cobra.Completion) bool { return !strings.HasPrefix(c, typed) })
}

// jobIDs lists the jobs in a state, or with none all of them, the latest first.
func jobIDs(typed string, state history.State) []cobra.Completion {
	jobs, _ := history.List() // A shell has no place for an error.
	var ids []cobra.Completion
	for _, job := range slices.Backward(jobs) {
		if state == "" || job.State == state {
			ids = append(ids, cobra.CompletionWithDesc(string(job.ID), string(job.State)+" "+printable.Line(job.Name)))
		}
	}
	return starting(typed, ids)
}

// completeJob offers ids. If none fits, the shell offers paths.
func completeJob(_ *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	return jobIDs(typed, ""), cobra.ShellCompDirectiveKeepOrder
}

func completeRunningJob(_ *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	return jobIDs(typed, history.Running), onlyThese
}

// completeAttempt offers the attempts of the job whose number has been typed, or else the latest job's; or else jobs.
func completeAttempt(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	if !strings.HasPrefix(typed, "att") {
		return completeJob(cmd, args, typed)
	}
	name := ""
	if parts := strings.Split(typed, "_"); len(parts) > 3 {
		name = "job_" + parts[1] + "_" + parts[2]
	}
	var attempts []cobra.Completion
	if job := loadQuietly(name); job != nil {
		for attempt := range job.Attempts(history.Map, history.Reduce) {
			attempts = append(attempts, cobra.CompletionWithDesc(attempt.ID, string(job.StateOf(attempt))))
		}
	}
	return starting(typed, attempts), onlyThese
}

func completeLog(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	if job := loadQuietly(strings.Join(args, "")); job != nil {
		if names := starting(typed, processesOf(job)); len(args) > 0 || typed != "" && len(names) > 0 {
			return names, onlyThese
		}
	}
	return completeAttempt(cmd, args, typed)
}

func loadQuietly(name string) *history.Job {
	entry, err := home.Find(name)
	if err != nil {
		return nil
	}
	return history.Load(entry)
}

// optionsOf lists the options that a help text describes, with one dash or two as they are being typed.
func optionsOf(help, typed string) []cobra.Completion {
	var options []cobra.Completion
	for line := range strings.Lines(help) {
		if usage, meaning, ok := strings.Cut(strings.TrimSpace(line), "  "); ok && strings.HasPrefix(line, "  -") {
			name, _, _ := strings.Cut(usage, " ")
			if dashes := len(typed) - len(strings.TrimLeft(typed, "-")); len(typed) > dashes {
				name = typed[:dashes] + strings.TrimLeft(name, "-")
			}
			options = append(options, cobra.CompletionWithDesc(name, strings.TrimSpace(meaning)))
		}
	}
	return starting(typed, options)
}

// completeRun serves the commands that take a job's options, which cobra does not parse.
func completeRun(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	switch {
	case len(args) > 0 && strings.TrimLeft(args[len(args)-1], "-") == "on":
		return starting(typed, job.Engines()), onlyThese
	case strings.HasPrefix(typed, "-"):
		return optionsOf(cmd.Long, typed), onlyThese
	}
	return nil, cobra.ShellCompDirectiveDefault
}

func completeReplay(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	if len(args) == 0 && !strings.HasPrefix(typed, "-") {
		return completeAttempt(cmd, args, typed)
	}
	return completeRun(cmd, args, typed)
}

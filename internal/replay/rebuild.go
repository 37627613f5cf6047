package replay

import (
	"os"
	"slices"
	"strings"

	"kozo/internal/conf"
	"kozo/internal/id"
	"kozo/internal/job"
	"kozo/internal/problem"
	"kozo/internal/replay/spec"
	"kozo/internal/task"
	"kozo/internal/workdir"
)

// rebuild returns the saved job with the request's changes, and without the secrets that nothing gives again.
func (r *replay) rebuild(saved *spec.Spec) (*job.Job, error) {
	dir, err := os.Getwd()
	if err != nil {
		return nil, err
	}
	c := saved.Conf
	if err := restoreFromSite(saved); err != nil {
		return nil, err
	}
	changes, err := applyChanges(c, r.Changes, dir)
	if err != nil {
		return nil, err
	}
	for _, name := range saved.Masked {
		r.dropSecret(c, name)
	}
	j, err := job.New(c)
	if err != nil {
		return nil, err
	}
	if err := r.checkCommands(j); err != nil {
		return nil, err
	}
	if r.MissingSecrets != nil {
		r.Note("kozo saves no secret, so the task runs without these; give them again if it needs them: " + strings.Join(r.MissingSecrets, ", "))
	}
	if dir != j.Dir || j.Isolate {
		// The files that a new command names are those beside the user now.
		var commands [][]string
		for _, stage := range changes.Stages() {
			commands = append(commands, stage.Args)
		}
		for _, file := range workdir.Discover(dir, commands, nil) {
			j.Shipped = slices.Insert(j.Shipped, 0, job.Shipped{Source: file.Source, Name: file.Name})
		}
	}
	return j, nil
}

// restoreFromSite takes the secrets that Hadoop's configuration files hold, such as a store's keys.
func restoreFromSite(saved *spec.Spec) error {
	site, err := conf.LoadSite(os.Getenv)
	if err != nil {
		return err
	}
	masked := site.Masked()
	for _, name := range saved.Masked {
		if masked[name] == saved.Conf.Get(name) {
			saved.Conf.Set(name, site.Get(name))
		}
	}
	return nil
}

// applyChanges sets in c the properties that the options would set in an otherwise bare job, and returns that job.
func applyChanges(c *conf.Conf, options []string, dir string) (*job.Job, error) {
	bare := []string{"-input", "in", "-output", "out"}
	before, err := job.Parse(bare, job.Native, dir, conf.New())
	if err != nil {
		return nil, err
	}
	after, err := job.Parse(slices.Concat(bare, options), job.Native, dir, conf.New())
	if err != nil {
		return nil, err
	}
	for name, value := range after.Job.Conf.All() {
		if old, had := before.Job.Conf.Lookup(name); had && old == value {
			continue
		}
		if name == job.EnvironmentProperty {
			value = c.Get(name) + " " + value
		}
		c.Set(name, value)
	}
	return after.Job, nil
}

func (r *replay) dropSecret(c *conf.Conf, name string) {
	value := c.Get(name)
	switch {
	case !strings.Contains(value, conf.Mask):
	case name == job.EnvironmentProperty:
		pairs := task.Environment(strings.Split(value, " "))
		c.Set(name, strings.Join(slices.DeleteFunc(pairs, func(pair string) bool {
			masked := strings.Contains(pair, conf.Mask)
			if variable, _, _ := strings.Cut(pair, "="); masked {
				r.MissingSecrets = append(r.MissingSecrets, "-cmdenv "+variable)
			}
			return masked
		}), " "))
	default:
		// A path with a part masked stays, since the job must have some input and output.
		if r.MissingSecrets = append(r.MissingSecrets, "-D "+name); value == conf.Mask {
			c.Unset(name)
		}
	}
}

// checkCommands refuses to run a command with a mask in it.
func (r *replay) checkCommands(j *job.Job) error {
	for _, stage := range j.Stages() {
		if strings.Contains(stage.Command, conf.Mask) && (stage.Role != job.Reducer || r.Attempt.Task.Phase == id.Reduce) {
			return problem.New(problem.Failure, "the %s's command held a secret, which kozo does not save: %s", stage.Role, stage.Command).
				WithFix("give the command again: kozo replay %s -%s COMMAND", r.Attempt, stage.Role)
		}
	}
	return nil
}

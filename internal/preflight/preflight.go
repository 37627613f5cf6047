// Package preflight stops a job that is certain to fail before any task runs. It never refuses one that might work.
package preflight

import (
	"kozo/internal/explain"
	"kozo/internal/job"
	"kozo/internal/problem"
	"kozo/internal/workdir"
)

// Check looks at the scripts that are sure to be started on this machine, given a pristine folder, their environment
// and the number of maps. The combiner is not among them: it runs only if a mapper prints something.
func Check(j *job.Job, folder *workdir.Folder, env []string, maps int) error {
	if maps > 0 {
		if err := checkStage(j, &j.Mapper, folder, env); err != nil {
			return err
		}
	}
	if j.Reduces > 0 {
		return checkStage(j, &j.Reducer, folder, env)
	}
	return nil
}

func checkStage(j *job.Job, stage *job.Stage, folder *workdir.Folder, env []string) error {
	if len(stage.Args) == 0 {
		return nil
	}
	facts := explain.NewFacts(j, stage, folder, env)
	facts.Program, _, facts.StartErr = folder.Command(stage.Args, workdir.SearchPath(env))
	if cause, fix := explain.Foresee(facts); cause != "" {
		return problem.New(problem.Failure, "the %s cannot run: %s", stage.Role, cause).WithFix("%s", fix)
	}
	return nil
}

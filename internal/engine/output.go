package engine

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"kozo/internal/event"
	"kozo/internal/history"
	"kozo/internal/problem"
	"kozo/internal/show"
	"kozo/internal/store"
)

// stage begins the job's output, or refuses the job.
func (r Run) stage(ctx context.Context, tag string) (store.Location, store.Staging, error) {
	output, err := r.Resolver.Resolve(ctx, r.Request.Job.Output)
	if err != nil {
		return output, nil, problem.New(problem.Launch, "output: %w", err)
	}
	staging, err := output.Store.Stage(ctx, output.Path, tag)
	switch {
	case errors.Is(err, fs.ErrExist):
		err = problem.New(problem.Launch, "Output directory %s already exists", output).
			WithFix("name another with -output, or remove it: %s", removal(output))
	case err != nil:
		err = problem.New(problem.Launch, "cannot write the output %s: %w", output, err)
	}
	return output, staging, err
}

func removal(output store.Location) string {
	if output.IsLocal() {
		return "rm -r " + show.Command(output.Path)
	}
	return "kozo fs -rm -r " + show.Command(output.String())
}

func (s *submission) commit(ctx context.Context, recorder *history.Recorder, end event.Ended) error {
	if s.HistoryInOutput {
		if err := copyHistory(ctx, s.staging, recorder, end); err != nil {
			return err
		}
	}
	err := s.staging.Commit(ctx, s.Request.Job.MarkSuccess)
	if errors.Is(err, fs.ErrExist) {
		return problem.New(problem.Failure, "%s was made by something else while this job ran, and is left as it is", s.output).
			WithFix("give each job an -output of its own")
	}
	return err
}

func copyHistory(ctx context.Context, staging store.Staging, recorder *history.Recorder, end event.Ended) error {
	draft := staging.Draft("history")
	file, err := draft.Create(ctx, "_logs/history/"+recorder.OutputName())
	if err == nil {
		err = errors.Join(recorder.WriteFinished(file, end), file.Close())
	}
	if err != nil {
		return fmt.Errorf("copy the history: %w", err)
	}
	return draft.Keep(ctx)
}

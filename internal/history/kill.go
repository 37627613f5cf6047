package history

import (
	"context"
	"errors"
	"time"

	"kozo/internal/home"
	"kozo/internal/problem"
)

// killPatience allows for clearing a large job's scratch files and uploads.
const killPatience = time.Minute

// Kill ends a job and waits for its end. killed is false if the job had ended, or ended by itself first.
func Kill(ctx context.Context, entry home.Entry) (job Summary, killed bool, err error) {
	if job = Summarize(entry); job.State != Running {
		return job, false, nil
	}
	ctx, cancel := context.WithTimeout(ctx, killPatience)
	defer cancel()
	if err = entry.Kill(ctx); errors.Is(err, context.DeadlineExceeded) {
		err = problem.New(problem.Failure, "%s was asked to end, and is still running after %v", entry.ID, killPatience).
			WithFix("if it was suspended with Ctrl-Z, resume it with `fg`, and it will end")
	}
	job = Summarize(entry)
	return job, job.State == Killed || job.State == Died, err
}

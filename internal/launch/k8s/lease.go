package k8s

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"kozo/internal/conf"
	"kozo/internal/launch"
	"kozo/internal/problem"
	"kozo/internal/store/remote"
)

const (
	renewal = 15 * time.Second
	// releasePatience bounds the wait for a cluster that has gone quiet, where the lease runs out anyway.
	releasePatience = 10 * time.Second
)

var errLeaseGone = errors.New("the Kubernetes Job that owns the pods is gone")

// lease is a Job that runs nothing and owns the pods. The submitter keeps moving its deadline on. If that stops, the
// cluster itself fails the Job, deletes it and collects the pods, pending ones too, which no setting of a pod can do.
type lease struct {
	kubectl *kubectl
	name    string
	term    time.Duration
	uid     string
	taken   time.Time
}

// leaseTerm outlasts the silence that the job allows a worker.
func leaseTerm(c *conf.Conf) (time.Duration, error) {
	silence, err := c.Int("kozo.worker.timeout", 0)
	return max(time.Duration(silence)*time.Millisecond, 30*time.Second) + renewal + 5*time.Second, err
}

// deadline counts from the Job's start, so the two clocks need not agree.
func (l *lease) deadline() int { return int((since(l.taken) + l.term).Seconds()) }

// since includes the time for which this machine slept, which the monotonic clock leaves out.
func since(t time.Time) time.Duration { return max(time.Since(t), time.Since(t.Round(0))) }

// take makes the Job. It carries the pods' template, so the user's part of that is checked here, once.
func (l *lease) take(ctx context.Context, t template) (err error) {
	l.taken = time.Now()
	metadata := t.metadata(l.name, l.name)
	job := object{"apiVersion": "batch/v1", "kind": "Job", "metadata": metadata, "spec": object{
		"parallelism": 0, "activeDeadlineSeconds": l.deadline(), "ttlSecondsAfterFinished": 0,
		"template": object{"metadata": metadata, "spec": t.Spec},
	}}
	l.uid, err = l.kubectl.run(ctx, job, "create", "--filename=-", "--validate="+strconv.FormatBool(t.custom), "--output=jsonpath={.metadata.uid}")
	if err != nil {
		return refusal("create the Job that owns the pods", err)
	}
	return nil
}

// keep renews the lease until ctx is done or the lease is lost.
func (l *lease) keep(ctx context.Context) error {
	for wait, renewed := renewal, l.taken; remote.Sleep(ctx, wait) == nil; {
		err := l.renew(ctx)
		switch {
		case err == nil:
			wait, renewed = renewal, time.Now()
		case errors.Is(err, errLeaseGone), errors.Is(err, launch.ErrUnfit), since(renewed) > l.term:
			return err
		default:
			wait = time.Second
		}
	}
	return nil
}

func (l *lease) renew(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, renewal)
	defer cancel()
	patch := fmt.Sprintf(`--patch={"spec":{"activeDeadlineSeconds":%d}}`, l.deadline())
	_, err := l.kubectl.run(ctx, nil, "patch", "job.batch", l.name, "--type=merge", patch)
	switch {
	case err == nil:
		return nil
	case strings.Contains(err.Error(), "(NotFound)"):
		return problem.New(problem.Failure, "%w", errLeaseGone).
			WithFix("Someone deleted %s, or this machine was asleep or cut off for %d s. Run the job again.", l.name, int(l.term.Seconds()))
	}
	return refusal("move on the deadline of the Job that owns the pods", err)
}

func (l *lease) deletion() []string { return deletion("job.batch", l.name) }

func (l *lease) release(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), releasePatience)
	defer cancel()
	_, _ = l.kubectl.run(ctx, nil, l.deletion()...) // it is logged
}

package k8s

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"
)

const (
	// pullPatience covers a node's second try at an image, 10 s after the first, since registries have bad moments.
	pullPatience = 20 * time.Second
	// A pod that is slow to start on its node is asked about after firstInquiry, and then ever less often.
	firstInquiry = 5 * time.Second
)

// await returns once the pod's container runs, and meanwhile tells the user what holds it up.
func (f *fleet) await(ctx context.Context, p *pod) error {
	var told, failedPull string
	tell := func(reason string) {
		if reason != told {
			told = reason
			f.host.Waiting(reason)
		}
	}
	var inquire, giveUp <-chan time.Time
	for interval := firstInquiry; ; {
		state := p.latest()
		if state.taken() != "" {
			return p.takenEarly()
		}
		if err := state.broken(); err != nil {
			return err
		}
		if state.worker().State.Running != nil {
			return nil
		}
		if why, ok := state.condition("PodScheduled", "False"); ok {
			tell(unscheduled(why, f.template.arch))
		}
		if failedPull == "" && state.failedPull() != "" {
			failedPull, giveUp = state.failedPull(), time.After(pullPatience)
			tell(failedPull)
		}
		if inquire == nil && state.Spec.NodeName != "" {
			inquire = time.After(interval)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-p.changed:
		case <-inquire:
			if failedPull == "" {
				tell("a pod is starting: " + f.latestEvent(ctx, p))
			}
			inquire, interval = nil, 2*interval
		case <-giveUp:
			if p.latest().failedPull() != "" {
				return unfit(fixPull, "%s", failedPull)
			}
			failedPull = ""
		}
	}
}

func (p *pod) takenEarly() error {
	return fmt.Errorf("pod %s %s before its worker started", p.name, p.latest().taken())
}

// unscheduled words the scheduler's reason. The selector that no node matches may be kozo's own.
func unscheduled(why cause, arch string) string {
	reason, _, _ := strings.Cut(cmp.Or(why.Message, why.Reason), ". ") // the rest is about preemption
	if strings.Contains(reason, "node affinity/selector") {
		reason += "; the program to ship needs Linux on " + arch
	}
	return reason
}

// latestEvent is the one place that tells of a pull in progress, or of a volume that cannot be mounted.
func (f *fleet) latestEvent(ctx context.Context, p *pod) string {
	ctx, cancel := context.WithTimeout(ctx, firstInquiry)
	defer cancel()
	messages, _ := f.kubectl.run(ctx, nil, "get", "events", "--field-selector=involvedObject.name="+p.name+",source=kubelet",
		`--output=jsonpath={range .items[*]}{.message}{"\n"}{end}`) // the user need not have the right
	return cmp.Or(messages[strings.LastIndexByte(messages, '\n')+1:], "its node is setting it up")
}

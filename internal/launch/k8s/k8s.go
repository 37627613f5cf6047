// Package k8s runs workers in Kubernetes pods, with kubectl as its client.
//
// Each worker has a pod of its own, whose container only waits. `kubectl exec -i` ships the program into it and is
// then the worker's channel, so pods never dial the submitter and the channel stays out of the node's logs. The pods
// are made here and not by a controller, which would hide a refusal in an event and pause ever longer before a
// replacement. They belong to a Job that runs nothing: see lease.
package k8s

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"kozo/internal/launch"
	"kozo/internal/store/remote"
)

const (
	defaultCPUs   = 1
	defaultMemory = 2 << 30
	// createPause is the time between tries at a pod that cannot be made yet.
	createPause = 5 * time.Second
	// slowAnswer is how long the first call may take before the user is told.
	slowAnswer = 5 * time.Second
)

// Launch is the launch.Launcher for Kubernetes.
func Launch(ctx context.Context, request *launch.Request) (launch.Run, error) {
	if request.Image == "" {
		return nil, errNoImage()
	}
	request.CPUs, request.Memory = cmp.Or(request.CPUs, defaultCPUs), cmp.Or(request.Memory, defaultMemory)
	program, err := inspect(request.Binary)
	if err != nil {
		return nil, err
	}
	term, err := leaseTerm(request.Conf)
	if err != nil {
		return nil, err
	}
	client, err := findKubectl(ctx, request.Namespace, request.Options)
	if err != nil {
		return nil, err
	}
	template, err := podTemplate(ctx, client, request, program.arch)
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context, host launch.Host) error {
		client.log = host.Log()
		name := "kozo" + strings.ReplaceAll(strings.TrimPrefix(string(host.ID()), "job"), "_", "-")
		// Two submitters may share a namespace and a job id.
		name += "-" + strings.ToLower(rand.Text()[:4])
		f := &fleet{
			kubectl: client, host: host, program: program, template: template,
			lease: &lease{kubectl: client, name: name, term: term},
			pods:  &watcher{kubectl: client, selector: jobLabel + "=" + name},
		}
		return f.run(ctx, request.Workers)
	}, nil
}

// fleet is the pods of one job.
type fleet struct {
	kubectl    *kubectl
	host       launch.Host
	program    *program
	template   template
	lease      *lease
	pods       *watcher
	serial     atomic.Int64
	background sync.WaitGroup
	// creating lets one seat at a time ask for a pod, so that only one polls a full quota.
	creating sync.Mutex
}

func (f *fleet) run(job context.Context, seats int) error {
	dismiss, err := launch.Guard(f.kubectl.words(f.lease.deletion()...)...)
	if err != nil {
		return err
	}
	defer dismiss()
	defer f.lease.release(job)

	ctx, fail := context.WithCancelCause(job)
	defer f.background.Wait()
	defer fail(nil)
	f.background.Go(func() { fail(f.pods.watch(ctx)) })
	slow := time.AfterFunc(slowAnswer, func() { f.host.Waiting("the Kubernetes API server has not answered") })
	err = f.lease.take(ctx, f.template)
	slow.Stop()
	if err == nil {
		f.background.Go(func() { fail(f.lease.keep(ctx)) })
		err = f.fill(ctx, seats)
		// Pods that vanish one after another may have no owner any more.
		if gone := f.lease.renew(ctx); errors.Is(gone, errLeaseGone) {
			err = gone
		}
	}
	if job.Err() != nil {
		return nil
	}
	return cmp.Or(context.Cause(ctx), err)
}

func (f *fleet) fill(ctx context.Context, seats int) error {
	// One call makes all the first pods. A seat whose pod is refused asks again, and learns the reason then.
	first, _ := f.create(ctx, seats)
	first = append(first, make([]*pod, seats-len(first))...)
	return launch.Fill(ctx, podHost{f.host}, seats, func(ctx context.Context, seat int) (launch.Channel, error) {
		p := first[seat]
		first[seat] = nil
		channel, err := f.start(ctx, p)
		if err != nil && ctx.Err() == nil {
			fmt.Fprintln(f.host.Log(), err)
		}
		return channel, err
	})
}

// start runs a worker in p, or in a new pod if p is nil.
func (f *fleet) start(ctx context.Context, p *pod) (channel launch.Channel, err error) {
	if p == nil {
		if p, err = f.createOne(ctx); err != nil {
			return nil, err
		}
	}
	if err = f.await(ctx, p); err == nil {
		channel, err = f.enter(ctx, p)
	}
	if err != nil {
		f.remove(ctx, p)
	}
	return channel, err
}

// create asks for so many pods, and returns those that were made.
func (f *fleet) create(ctx context.Context, count int) ([]*pod, error) {
	manifests := make([]object, count)
	for i := range manifests {
		manifests[i] = f.template.pod(fmt.Sprintf("%s-%d", f.lease.name, f.serial.Add(1)), f.lease)
	}
	list := object{"apiVersion": "v1", "kind": "List", "items": manifests}
	names, err := f.kubectl.run(ctx, list, "create", "--filename=-", "--validate=false", "--output=name")
	var made []*pod
	for name := range strings.FieldsSeq(names) {
		made = append(made, f.pods.follow(strings.TrimPrefix(name, "pod/")))
	}
	return made, err
}

// createOne waits out a full quota, or an API server that is down.
func (f *fleet) createOne(ctx context.Context) (*pod, error) {
	f.creating.Lock()
	defer f.creating.Unlock()
	for {
		made, err := f.create(ctx, 1)
		if len(made) > 0 {
			return made[0], nil
		}
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		err = refusal("create a pod", cmp.Or(err, errors.New("kubectl named none")))
		if _, quota, full := strings.Cut(err.Error(), "exceeded quota: "); full {
			f.host.Waiting("no room in the quota " + quota)
		} else if errors.Is(err, launch.ErrUnfit) {
			return nil, err
		} else {
			f.host.Waiting("the Kubernetes API server has not accepted a pod; `kozo logs launcher` has its answer")
		}
		if err := remote.Sleep(ctx, createPause); err != nil {
			return nil, err
		}
	}
}

// remove deletes a pod that is of no more use. At the job's end, the lease takes them all at once.
func (f *fleet) remove(ctx context.Context, p *pod) {
	f.background.Go(func() {
		_, _ = f.kubectl.run(ctx, nil, deletion("pod", p.name)...) // it is logged
	})
}

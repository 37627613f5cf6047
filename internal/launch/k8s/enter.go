package k8s

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"kozo/internal/launch"
)

// Both scripts get the scratch folder as $1.
const (
	// holdScript is the container's own command. It waits on a stdin that nobody writes, and reaps orphans meanwhile.
	// Kubernetes turns each "$$" of a command into "$".
	holdScript = `trap 'exit 0' TERM; echo $$$$ >"$1/.holder"; exec 3<&0; read -r _ <&3 & wait`

	// startScript offers the checksum of the image's own kozo, and is told the size of the program that follows, or 0
	// to run the image's. head may read ahead, but nothing more is sent until the worker has spoken. If the worker is
	// killed, the script ends the container, since only then does the pod's status tell whether memory ran out.
	startScript = `for tool in head chmod; do
  command -v $tool >/dev/null || { echo "the image has no $tool" >&2; exit 127; }
done
program=$(command -v kozo) && sum=$(sha256sum 2>/dev/null <"$program") || sum=none
echo "has ${sum%% *}"
read -r size || exit
if [ "$size" != 0 ]; then
  program=$1/kozo
  head -c "$size" >"$program" && chmod 700 "$program" || exit
fi
"$program" worker --key "$2"
status=$?
[ $status = 127 ] && echo "the image lacks a library that this kozo needs: build kozo with CGO_ENABLED=0" >&2
[ $status = 137 ] && read -r holder <"$1/.holder" && kill "$holder"
exit $status`

	// statusPatience is how long a node gets to report why a container has ended.
	statusPatience = 5 * time.Second
)

// channel is a worker's `kubectl exec`. The pod goes when it is closed.
type channel struct {
	launch.Channel
	pod   *pod
	close func()
	// fate is a line on what ended the pod, if that was not the worker.
	fate atomic.Value
}

// enter starts a worker in a running pod.
func (f *fleet) enter(ctx context.Context, p *pod) (launch.Channel, error) {
	// The channel outlives ctx, to end the worker in order.
	client, err := launch.Start(f.kubectl.call(context.WithoutCancel(ctx),
		"exec", "--stdin", "--container="+container, p.name, "--", "sh", "-c", startScript, "sh", scratch, f.host.Key()))
	if err != nil {
		return nil, err
	}
	if err := f.ship(ctx, p, client); err != nil {
		client.Close()
		return nil, notEntered(p, cmp.Or(complaint(client.Stderr()), err.Error()))
	}
	c := &channel{Channel: client, pod: p}
	c.close = sync.OnceFunc(func() {
		client.Close()
		if strings.Contains(client.Stderr(), "exit code 137") {
			soon, cancel := context.WithTimeout(ctx, statusPatience)
			defer cancel()
			p.awaitEnd(soon)
		}
		if fate := p.latest().fate(); fate != "" {
			c.fate.Store(fmt.Sprintf("pod %s %s", p.name, fate))
		}
		f.remove(ctx, p)
	})
	return c, nil
}

// ship gives up once ctx is done or the pod has ended, since a dead node breaks no connection.
func (f *fleet) ship(ctx context.Context, p *pod, client launch.Channel) error {
	ctx, cancel := context.WithCancel(ctx)
	shipped := make(chan error, 1)
	go func() {
		shipped <- f.program.ship(client)
		cancel()
	}()
	p.awaitEnd(ctx)
	select {
	case err := <-shipped:
		return err
	default:
		return errors.New("the pod has ended")
	}
}

func (p *pod) awaitEnd(ctx context.Context) {
	for state := p.latest(); state.taken() == "" && state.worker().State.Terminated == nil; state = p.latest() {
		select {
		case <-ctx.Done():
			return
		case <-p.changed:
		}
	}
}

func notEntered(p *pod, said string) error {
	if fate := p.latest().fate(); fate != "" {
		return fmt.Errorf("pod %s %s", p.name, fate)
	}
	if strings.Contains(said, "exit code 127") {
		return unfit(fixImage, "ship the program: %s", said)
	}
	return refusal("ship the program", errors.New(said))
}

func (c *channel) Close() error {
	c.close()
	return nil
}

func (c *channel) Stderr() string {
	fate, _ := c.fate.Load().(string)
	return strings.TrimSpace(c.Channel.Stderr() + "\n" + fate)
}

// podHost knows that a pod which the cluster took away before its worker joined says nothing about the next.
type podHost struct{ launch.Host }

func (h podHost) Serve(c launch.Channel) error {
	err := h.Host.Serve(c)
	if p := c.(*channel).pod; errors.Is(err, launch.ErrUnfit) && p.latest().taken() != "" {
		return p.takenEarly()
	}
	return err
}

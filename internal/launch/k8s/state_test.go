package k8s

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"testing/synctest"

	"kozo/internal/launch"
)

// These are the states that the test cluster cannot be brought into at will.
func TestFate(t *testing.T) {
	for pod, want := range map[string]string{
		`{"status": {"phase": "Running"}}`: "",
		`{"status": {"phase": "Failed", "containerStatuses": [{"name": "worker", "state": {"terminated": {"exitCode": 137, "reason": "Error"}}}]}}`: "",
		`{"status": {"containerStatuses": [{"name": "proxy", "state": {"terminated": {"reason": "OOMKilled"}}}]}}`:                                  "",
		`{"spec": {"nodeName": "n"}, "status": {"phase": "Failed", "reason": "Evicted", "message": "Low on\n disk."}}`:                              "was stopped by node n (Evicted: Low on disk.)",
		`{"metadata": {"deletionTimestamp": "2026-01-01T00:00:00Z"},
		  "status": {"conditions": [{"type": "DisruptionTarget", "status": "True", "reason": "PreemptionByScheduler"}]}}`: "was evicted (PreemptionByScheduler)",
	} {
		var state podState
		if err := json.Unmarshal([]byte(pod), &state); err != nil || state.fate() != want {
			t.Errorf("%s: got %q, %v; want %q", pod, state.fate(), err, want)
		}
	}
}

func TestOnlyLastingRefusalsAreUnfit(t *testing.T) {
	for said, lasting := range map[string]bool{
		`Error from server (Forbidden): pods "p" is forbidden: maximum memory usage per Container is 1Gi, but limit is 2Gi`: true,
		`Error from server: admission webhook "policy.example" denied the request: no team label`:                           true,
		`Error from server (InternalError): failed calling webhook "policy.example": context deadline exceeded`:             false,
		`Error from server (Forbidden): pods "p" is forbidden: status unknown for quota: q, resources: pods`:                false,
		`Error from server (Forbidden): pods "p" is forbidden: not yet ready to handle request`:                             false,
		`Error from server (NotFound): pods "p" not found`:                                                                  false,
		`Unable to connect to the server: net/http: TLS handshake timeout`:                                                  false,
	} {
		if err := refusal("ask", errors.New(said)); errors.Is(err, launch.ErrUnfit) != lasting || !strings.Contains(err.Error(), said) {
			t.Errorf("%s: got %v", said, err)
		}
	}
}

func TestABusyNodeDoesNotBreakAPod(t *testing.T) {
	for message, broken := range map[string]bool{
		`secret "s" not found`: true,
		"failed to sync secret cache: timed out waiting for the condition": false,
	} {
		var state podState
		state.Status.ContainerStatuses = make([]containerStatus, 1)
		state.Status.ContainerStatuses[0].State.Waiting = &cause{"CreateContainerConfigError", message}
		if err := state.broken(); (err != nil) != broken {
			t.Errorf("%s: got %v", message, err)
		}
	}
}

// deserted is a job that no worker joins.
type deserted struct{ launch.Host }

func (deserted) Serve(launch.Channel) error { return launch.ErrUnfit }
func (deserted) Warn(error)                 {}

func TestAFirstPodIsReplacedOnlyIfItWasTakenAway(t *testing.T) {
	for deleted, want := range map[bool]int{false: 1, true: 5} {
		synctest.Test(t, func(t *testing.T) {
			pods := 0
			err := launch.Fill(t.Context(), podHost{deserted{}}, 1, func(context.Context, int) (launch.Channel, error) {
				pods++
				return &channel{pod: &pod{state: podState{gone: deleted}}}, nil
			})
			if pods != want || strings.Contains(err.Error(), "was deleted") != deleted {
				t.Errorf("after %d pods: %v", pods, err)
			}
		})
	}
}

func TestComplaint(t *testing.T) {
	got := complaint("E0102 14:21:43.1 12 memcache.go:265] \"Unhandled Error\"\nWarning: old\n\nThe Job is invalid:\n* one\n*  two")
	if want := "The Job is invalid: * one * two"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

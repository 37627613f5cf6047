package k8s

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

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
		`Error from server (NotFound): pods "p" not found`:                                                                  false,
		`Unable to connect to the server: net/http: TLS handshake timeout`:                                                  false,
	} {
		if err := refusal("ask", errors.New(said)); errors.Is(err, launch.ErrUnfit) != lasting || !strings.Contains(err.Error(), said) {
			t.Errorf("%s: got %v", said, err)
		}
	}
}

func TestComplaint(t *testing.T) {
	got := complaint("E0102 14:21:43.1 12 memcache.go:265] \"Unhandled Error\"\nWarning: old\n\nThe Job is invalid:\n* one\n*  two")
	if want := "The Job is invalid: * one * two"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

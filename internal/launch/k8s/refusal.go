package k8s

import (
	"fmt"
	"slices"
	"strings"

	"kozo/internal/launch"
	"kozo/internal/problem"
)

const (
	inTemplate = "in the pod template, a file named by -D " + propTemplate + "=FILE"
	fixImage   = "Name an image for this architecture that has sh, head, chmod and your scripts' interpreters."
	fixPull    = "Check the name given to --image. A private registry needs imagePullSecrets " + inTemplate + "."
	fixRights  = "Choose a --namespace in which you may create, patch and delete jobs; create, get, list, watch and " +
		"delete pods; and create and get pods/exec."
	fixConnect = "Check that `kubectl get pods` works. To pick a cluster, add --engine-option=--context=NAME."
)

func errNoImage() error {
	return problem.New(problem.Usage, "a run on Kubernetes needs an image for its pods").
		WithFix("Add --image with one that has your scripts' interpreters, such as python:3-slim. kozo ships itself.")
}

// unfit is a failure that another pod would meet too.
func unfit(fix, format string, args ...any) error {
	return &problem.Error{Err: fmt.Errorf("%w: %w", launch.ErrUnfit, fmt.Errorf(format, args...)), Fix: fix}
}

// passing reports whether a refusal comes only from a server or a node that is busy or has just started.
func passing(message string) bool {
	return slices.ContainsFunc([]string{
		"status unknown for quota", "not yet ready to handle request",
		"failed to sync ", "failed to reserve container name", "context deadline exceeded",
	}, func(words string) bool { return strings.Contains(message, words) })
}

// refusal explains the failure of a call. It matches launch.ErrUnfit if the cluster would always answer so.
func refusal(action string, err error) error {
	// The more particular come first, since admission's refusals are all "forbidden".
	for _, known := range [...]struct{ words, fix string }{
		{"violates PodSecurity", "Pods run as you do. If you are root, set securityContext.runAsUser and runAsNonRoot " + inTemplate + "."},
		{"failed quota", "Set the resources that the quota asks for " + inTemplate + "."},
		{`namespaces "`, "Choose a --namespace that exists."},
		{`" cannot `, fixRights},
		{"is forbidden", "Change --worker-memory, --worker-cpus or the pod to suit the namespace; the pod is set " + inTemplate + "."},
		{"denied the request", "Meet the cluster's policy " + inTemplate + "."},
		{"is invalid", "Correct it " + inTemplate + `. The worker's container is named "` + container + `".`},
		{"(BadRequest)", "Correct it " + inTemplate + "."},
	} {
		if strings.Contains(err.Error(), known.words) && !passing(err.Error()) {
			return unfit(known.fix, "%s: %w", action, err)
		}
	}
	return &problem.Error{Err: fmt.Errorf("%s: %w", action, err), Fix: fixConnect}
}

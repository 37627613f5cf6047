package k8s

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// podState is the part of a Pod that tells how it is doing.
type podState struct {
	Metadata struct{ Name, DeletionTimestamp string }
	Spec     struct{ NodeName string }
	Status   struct {
		Phase string
		cause
		Conditions []struct {
			Type, Status string
			cause
		}
		InitContainerStatuses, ContainerStatuses []containerStatus
	}
	gone bool
}

type containerStatus struct {
	Name, Image string
	State       struct {
		Waiting    *cause
		Running    *struct{}
		Terminated *struct {
			ExitCode int
			cause
		}
	}
}

type cause struct{ Reason, Message string }

func (c cause) text() string {
	return strings.TrimSuffix(c.Reason+": "+strings.Join(strings.Fields(c.Message), " "), ": ")
}

func (s podState) containers() []containerStatus {
	return slices.Concat(s.Status.InitContainerStatuses, s.Status.ContainerStatuses)
}

func (s podState) worker() containerStatus {
	for _, c := range s.Status.ContainerStatuses {
		if c.Name == container {
			return c
		}
	}
	return containerStatus{}
}

func (s podState) condition(kind, status string) (cause, bool) {
	for _, c := range s.Status.Conditions {
		if c.Type == kind && c.Status == status {
			return c.cause, true
		}
	}
	return cause{}, false
}

// taken says how the cluster took the pod away, if it has.
func (s podState) taken() string {
	if why, ok := s.condition("DisruptionTarget", "True"); ok {
		return fmt.Sprintf("was evicted (%s)", why.text())
	}
	if s.Status.Phase == "Failed" && s.Status.Reason != "" {
		return fmt.Sprintf("was stopped by node %s (%s)", s.Spec.NodeName, s.Status.text())
	}
	if s.gone || s.Metadata.DeletionTimestamp != "" {
		return "was deleted"
	}
	return ""
}

// fate says what ended a pod in which a worker ran, if that was not the worker.
func (s podState) fate() string {
	if end := s.worker().State.Terminated; end != nil && end.Reason == "OOMKilled" {
		return "ran out of memory (OOMKilled): raise --worker-memory, or leave the scripts more of it with a lower --memory"
	}
	return s.taken()
}

// broken says why a pod in which no worker has run yet never will start.
func (s podState) broken() error {
	for _, c := range s.containers() {
		if end := c.State.Terminated; end != nil && (end.ExitCode != 0 || c.Name == container) {
			return unfit(fixImage, "the image %s cannot be run (exit code %d, %s)", c.Image, end.ExitCode, end.text())
		}
		switch why := cmp.Or(c.State.Waiting, &cause{}); why.Reason {
		case "InvalidImageName", "ErrImageNeverPull":
			return unfit(fixPull, "the image %s cannot be pulled (%s)", c.Image, why.text())
		case "CreateContainerConfigError", "CreateContainerError":
			if !passing(why.Message) { // otherwise the node tries again
				return unfit("Correct it "+inTemplate+".", "the container %s cannot be made (%s)", c.Name, why.text())
			}
		}
	}
	return nil
}

// failedPull says which image the node has failed to pull and why, if it has. The node will try again.
func (s podState) failedPull() string {
	for _, c := range s.containers() {
		if why := c.State.Waiting; why != nil && (why.Reason == "ErrImagePull" || why.Reason == "ImagePullBackOff") {
			return fmt.Sprintf("the image %s cannot be pulled (%s)", c.Image, why.text())
		}
	}
	return ""
}

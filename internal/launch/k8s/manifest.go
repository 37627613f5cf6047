package k8s

import (
	"context"
	"encoding/json"
	"maps"
	"os"
	"strconv"
	"strings"

	"kozo/internal/launch"
	"kozo/internal/problem"
)

const (
	// propTemplate names a file, in YAML or JSON, that is laid over each pod as a strategic merge patch.
	propTemplate = "kozo.k8s.pod.template"
	jobLabel     = "app.kubernetes.io/instance"
	container    = "worker"
	// scratch is an emptyDir, which any user may write even where the root file system is read-only.
	scratch = "/kozo"
)

type object = map[string]any

// template is what all of a job's pods have in common.
type template struct {
	Metadata struct {
		Labels      map[string]string `json:"labels"`
		Annotations map[string]string `json:"annotations"`
	} `json:"metadata"`
	Spec object `json:"spec"`
	arch string
	// custom says that the user has had a hand in it.
	custom bool
}

func podTemplate(ctx context.Context, client *kubectl, request *launch.Request, arch string) (template, error) {
	t := template{Spec: podSpec(request, arch), arch: arch}
	file := request.Conf.Get(propTemplate)
	if file == "" {
		return t, nil
	}
	base := object{"apiVersion": "v1", "kind": "Pod", "metadata": object{"name": "kozo"}, "spec": t.Spec}
	merged, err := client.run(ctx, base, "patch", "--local", "--filename=-", "--patch-file="+file, "--output=json")
	if err == nil {
		t.Spec, t.custom = nil, true
		err = json.Unmarshal([]byte(merged), &t)
	}
	if err != nil && strings.Contains(err.Error(), "Error in configuration") {
		return t, refusal("start kubectl", err)
	}
	if err != nil {
		return t, problem.New(problem.Launch, "read the pod template %s: %w", file, err).
			WithFix("Set %s to a YAML or JSON file with part of a Pod, such as `spec: {serviceAccountName: NAME}`.", propTemplate)
	}
	if nodes, _ := t.Spec["nodeSelector"].(object); nodes[archLabel] != arch {
		return t, problem.New(problem.Launch, "the pod template changes %s, but the program to ship is for %s", archLabel, arch).
			WithFix("%s", fixArch)
	}
	return t, nil
}

// podSpec meets the restricted Pod Security level unless the user is root. Running as the user is what lets a worker
// into the job's private folders on a shared mount.
func podSpec(request *launch.Request, arch string) object {
	user := os.Getuid()
	groups, _ := os.Getgroups() // it fails on Windows alone
	memory := strconv.FormatInt(request.Memory, 10)
	return object{
		"restartPolicy":                 "Never",
		"terminationGracePeriodSeconds": 5,
		"automountServiceAccountToken":  false,
		"enableServiceLinks":            false,
		"nodeSelector":                  object{"kubernetes.io/os": "linux", archLabel: arch},
		"securityContext": object{
			"runAsUser": user, "runAsGroup": os.Getgid(), "supplementalGroups": groups, "runAsNonRoot": user != 0,
			"seccompProfile": object{"type": "RuntimeDefault"},
		},
		"volumes": []object{{"name": "kozo", "emptyDir": object{}}},
		"containers": []object{{
			"name":                     container,
			"image":                    request.Image,
			"command":                  []string{"sh", "-c", holdScript, "sh", scratch},
			"stdin":                    true,
			"terminationMessagePolicy": "FallbackToLogsOnError",
			"env":                      []object{{"name": "TMPDIR", "value": scratch}},
			"volumeMounts":             []object{{"name": "kozo", "mountPath": scratch}},
			"securityContext":          object{"allowPrivilegeEscalation": false, "capabilities": object{"drop": []string{"ALL"}}},
			"resources": object{
				"requests": object{"cpu": strconv.Itoa(request.CPUs), "memory": memory},
				"limits":   object{"memory": memory},
			},
		}},
	}
}

func (t template) metadata(name, job string) object {
	labels := map[string]string{"app.kubernetes.io/name": "kozo"}
	maps.Copy(labels, t.Metadata.Labels)
	labels[jobLabel] = job
	return object{"name": name, "labels": labels, "annotations": t.Metadata.Annotations}
}

func (t template) pod(name string, owner *lease) object {
	metadata := t.metadata(name, owner.name)
	// Were the Job marked as its controller, it would disown the pod.
	metadata["ownerReferences"] = []object{{"apiVersion": "batch/v1", "kind": "Job", "name": owner.name, "uid": owner.uid}}
	return object{"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": t.Spec}
}

package clusters

import (
	"crypto/rand"
	"fmt"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"kozo/test/kozotest"
)

func (r *rig) kubectl(args ...string) []string {
	r.t.Helper()
	return r.cluster.Ask(r.t, "enter", append([]string{"kubectl"}, args...)...)
}

// namespace makes one that is ready for pods.
func (r *rig) namespace() string {
	name := "test-" + strings.ToLower(rand.Text()[:8])
	r.kubectl("create", "namespace", name)
	r.kubectl("wait", "--namespace", name, "--for=create", "serviceaccount/default", "--timeout", patience.String())
	return name
}

// template returns the options for the cluster's own pod template, with further fields for the spec and the container.
func (r *rig) template(spec, container string) []string {
	text := strings.Join(r.cluster.Read(r.t, "pod.yaml"), "\n")
	r.Write("pod.yaml", fmt.Sprintf("%s\n      %s\n  %s\n", text, container, spec))
	return []string{"-D", "kozo.k8s.pod.template=" + r.Path("pod.yaml")}
}

func TestK8sGetsItsSettings(t *testing.T) {
	r := longRig(t, "k8s")
	namespace := r.namespace()
	r.kubectl("--namespace", namespace, "create", "serviceaccount", "reader")
	r.kubectl("--namespace", namespace, "create", "secret", "generic", "keys", "--from-literal=WORD=sesame")
	r.MustRun("sh", "-c", `echo '[ "$WORD" = sesame ] && ! touch /tmp/x' >>reduce`)
	job := r.submit(firstMaps[:1], append(
		r.template("serviceAccountName: reader", "envFrom: [{secretRef: {name: keys}}]\n      securityContext: {readOnlyRootFilesystem: true}"),
		"--workers", "1", "--namespace", namespace, "--worker-memory", "300m", "--engine-option=--context=test")...)
	holds := job.held(1)
	got := r.kubectl("--namespace", namespace, "get", "pods", "--output=jsonpath={..serviceAccountName} {.items[*].spec..limits.memory}")
	if want := []string{"reader 314572800"}; !slices.Equal(got, want) {
		t.Errorf("the pods have %q, want %q", got, want)
	}
	release(holds)
	job.succeeds()
}

// The level forbids hostPath, so the shared folder comes as a claim, and it forbids root, who runs this test.
func TestK8sRestrictedNamespace(t *testing.T) {
	r := longRig(t, "k8s")
	namespace, shared := r.namespace(), strings.TrimPrefix(r.cluster.Read(t, "data")[0], "file://")
	r.kubectl("label", "namespace", namespace, "pod-security.kubernetes.io/enforce=restricted")
	r.refused(r.kozo(r.arguments("--namespace", namespace)...), "violates PodSecurity", "runAsUser")

	r.Write("claim.yaml", fmt.Sprintf(`{apiVersion: v1, kind: PersistentVolume, metadata: {name: %[1]s},
 spec: {capacity: {storage: 1Gi}, accessModes: [ReadWriteMany], hostPath: {path: %[2]q}, claimRef: {namespace: %[1]s, name: shared}}}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: shared},
 spec: {accessModes: [ReadWriteMany], volumeName: %[1]s, resources: {requests: {storage: 1Gi}}}}`, namespace, shared))
	r.kubectl("--namespace", namespace, "create", "--filename", r.Path("claim.yaml"))

	// A user who is not root, with just the rights that the manual lists, and with a home in the shared folder.
	r.grant(namespace, "jobs=create,patch,delete", "pods=create,get,list,watch,delete", "pods/exec=create,get")
	home := strings.TrimPrefix(r.data, "file://")
	r.Write("pod.yaml", fmt.Sprintf(`spec:
  volumes: [{name: shared, persistentVolumeClaim: {claimName: shared}}]
  containers:
    - {name: worker, volumeMounts: [{name: shared, mountPath: %q}], securityContext: {readOnlyRootFilesystem: true}}`, shared))
	r.Write("kubeconfig", strings.Join(r.kubectl("config", "view", "--flatten"), "\n"))
	kubectl := r.cluster.Ask(t, "enter", "sh", "-c", "command -v kubectl")[0]
	r.MustRun("cp", "--dereference", r.program(), kubectl, "map", "reduce", "stop-words", "pod.yaml", "kubeconfig", home)
	r.MustRun("chown", "-R", "4321:4321", home)
	r.MustRun(r.cluster.Path("enter"), slices.Concat(
		[]string{"setpriv", "--reuid=4321", "--regid=4321", "--clear-groups", "env", "--ignore-environment", "--chdir=" + home},
		[]string{"HOME=" + home, "USER=ann", "PATH=" + home + ":/usr/bin:/bin", "KUBECONFIG=kubeconfig", "kozo"},
		r.arguments("--workers", "1", "--namespace", namespace, "--engine-option=--as=ann", "-D", "kozo.k8s.pod.template=pod.yaml"))...)
	r.MustRun("diff", "-r", "want", home+"/out")
}

// grant gives the user ann rights such as "pods=get,list".
func (r *rig) grant(namespace string, rights ...string) {
	for _, right := range rights {
		resource, verbs, _ := strings.Cut(right, "=")
		name := strings.ToLower(rand.Text())
		r.kubectl("--namespace", namespace, "create", "role", name, "--resource", resource, "--verb", verbs)
		r.kubectl("--namespace", namespace, "create", "rolebinding", name, "--role", name, "--user", "ann")
	}
}

func TestK8sRefuses(t *testing.T) {
	r := longRig(t, "k8s")
	run := func(options ...string) kozotest.Result { return r.kozo(r.arguments(options...)...) }
	withImage := func(image string) kozotest.Result {
		args := r.arguments()
		args[slices.Index(args, "--image")+1] = image
		return r.kozo(args...)
	}
	r.refused(r.kozo(slices.Concat(wordCount, []string{"--on", "k8s", "--workers", "1", "-input", r.data + "/in", "-output", r.data + "/out"})...), "--image")
	r.refused(withImage("Not:An:Image"), "InvalidImageName", "--image")
	r.refused(withImage("localhost/absent:1"), "localhost/absent:1 cannot be pulled", "imagePullSecrets")
	r.refused(run("--namespace", "absent"), `"absent" not found`, "--namespace")
	r.refused(run("--engine-option=--context=absent"), "absent", "--context")
	r.refused(run("-D", "kozo.k8s.pod.template=absent.yaml"), "absent.yaml")
	r.refused(run("-D", "kozo.worker.binary="+r.Path("map")), "Linux")
	r.refused(run(r.template("nodeSelecter: {a: b}", "")...), `unknown field "spec.template.spec.nodeSelecter"`)
	r.refused(run(r.template("nodeSelector: {kubernetes.io/arch: s390x}", "")...), "kozo.worker.binary")
	r.refused(run(r.template("serviceAccountName: absent", "")...), `serviceaccount "absent" not found`)
	r.refused(run(r.template("", "envFrom: [{secretRef: {name: absent}}]")...), `secret "absent" not found`)
	r.refused(run(r.template("", "env: [{name: PATH, value: /absent}]")...), "cannot be run", `"sh": executable file not found`)

	namespace := r.namespace()
	r.grant(namespace, "jobs=create,patch,delete")
	r.refused(run("--namespace", namespace, "--engine-option=--as=ann"), `"ann" cannot`, `resource "pods"`)
	r.grant(namespace, "pods=create,get,list,watch,delete")
	r.refused(run("--namespace", namespace, "--engine-option=--as=ann"), `"ann" cannot`, `resource "pods/exec"`)
}

func TestK8sWaitsForItsQuota(t *testing.T) {
	r := longRig(t, "k8s")
	namespace := r.namespace()
	r.kubectl("--namespace", namespace, "create", "quota", "small", "--hard=pods=1")
	r.kubectl("--namespace", namespace, "wait", "quota/small", "--for=jsonpath={.status.hard.pods}=1", "--timeout", patience.String())
	job := r.submit(firstMaps, "--namespace", namespace)
	job.held(1)
	job.untilSaid("room in the quota small")
	r.kubectl("--namespace", namespace, "delete", "quota", "small")
	release(job.held(workers))
	job.succeeds()
}

func TestK8sSaysWhatAPodWaitsFor(t *testing.T) {
	r := longRig(t, "k8s")
	// The node is of this machine's architecture, and the program of the other.
	other, machine := "arm64", "\xb7\x00"
	if runtime.GOARCH == other {
		other, machine = "amd64", "\x3e\x00"
	}
	r.Write("foreign", "\x7fELF"+strings.Repeat("\x00", 14)+machine)
	r.Write("volume.yaml", "spec: {volumes: [{name: v, secret: {secretName: absent}}], containers: [{name: worker, volumeMounts: [{name: v, mountPath: /v}]}]}")
	for property, reason := range map[string]string{
		"kozo.worker.binary=foreign":        "needs Linux on " + other,
		"kozo.k8s.pod.template=volume.yaml": `secret "absent" not found`,
	} {
		job := r.submit(nil, "--workers", "1", "-D", property)
		job.untilSaid(reason)
		r.mustKozo("kill", r.status().ID)
		job.wait()
	}
}

func TestK8sPodDeleted(t *testing.T) {
	r := longRig(t, "k8s")
	job := r.submit(firstMaps[:1], "--workers", "1")
	job.held(1)
	r.kubectl("delete", r.kubectl("get", "pods", "--output=name")[0], "--wait=false")
	job.survives("map")
	if !strings.Contains(job.stderr(), "was deleted") {
		t.Error("the reason was not told")
	}
}

// A script's memory in a tmpfs outlives it, so the kernel goes on to kill the worker.
func TestK8sPodOutOfMemory(t *testing.T) {
	r := longRig(t, "k8s")
	r.MustRun("sh", "-c", `echo 'case $mapreduce_task_attempt_id in *m_000000_0) exec head -c 200M /dev/zero >/memory/all ;; esac' >>map`)
	options := r.template("", "")
	r.MustRun("sed", "-i", "-e", "s|volumes: \\[|&{name: memory, emptyDir: {medium: Memory}}, |",
		"-e", "s|volumeMounts: \\[|&{name: memory, mountPath: /memory}, |", "pod.yaml")
	job := r.submit(nil, append(options, "--workers", "1", "--worker-memory", "160m")...)
	job.survives("map")
	if !strings.Contains(job.stderr(), "OOMKilled") {
		t.Error("the reason was not told")
	}
}

func TestK8sJobDeleted(t *testing.T) {
	r := longRig(t, "k8s")
	job := r.submit([]string{"m_000000_0", "m_000000_1", "m_000000_2", "m_000000_3", "m_000000_4"}, "--workers", "1")
	job.held(1)
	r.kubectl("delete", r.kubectl("get", "jobs", "--output=name")[0])
	if exit := job.wait(); exit == 0 || !strings.Contains(job.stderr(), "is gone") {
		t.Errorf("exit %d", exit)
	}
}

// The submitter and its clients stop dead, with their connections open, while one pod runs and one is pending.
func TestK8sLaptopVanishes(t *testing.T) {
	r := longRig(t, "k8s")
	job := r.submit(firstMaps[:1], r.tooMany()...)
	job.held(1)
	job.untilWaiting()
	all := []string{strconv.Itoa(job.cmd.Process.Pid)}
	for pid, p := range processes(t) {
		if p.parent == job.cmd.Process.Pid && strings.Contains(p.args, "kubectl") {
			all = append(all, strconv.Itoa(pid))
		}
	}
	r.MustRun("kill", append([]string{"-STOP"}, all...)...)
	thaw := func() { _ = exec.Command("kill", append([]string{"-CONT"}, all...)...).Run() } // some may have ended
	defer thaw()
	job.until("the cluster to clear up", func() bool { return len(r.kubectl("get", "jobs,pods", "--output=name")) == 0 })
	thaw()
	if exit := job.wait(); exit == 0 || !strings.Contains(job.stderr(), "asleep") {
		t.Errorf("exit %d", exit)
	}
}

package yarn

import (
	"io"
	"slices"
	"strings"
	"testing"

	"kozo/internal/job"
	"kozo/internal/launch"
)

const (
	staged    = "INFO mapreduce.JobSubmitter: Submitting tokens for job: job_17_0003\n"
	submitted = staged + "INFO impl.YarnClientImpl: Submitted application application_17_0003\n"
	running   = submitted + "INFO mapreduce.Job: Job job_17_0003 running in uber mode : false\n"
	succeeded = "INFO mapreduce.Job: Job job_17_0003 completed successfully\n"
	refused   = staged + "INFO mapreduce.JobSubmitter: Cleaning up the staging area /staging/ann/.staging/job_17_0003\n" +
		"ERROR streaming.StreamJob: Error Launching job : Failed to submit application_17_0003 to YARN : "
	attemptFailed = "INFO mapreduce.Job: Task Id : attempt_17_0003_m_000000_0, Status : FAILED\n"
)

func TestFailures(t *testing.T) {
	for _, c := range []struct{ output, cause, fix string }{
		{refused + "Application application_17_0003 submitted by user ann to unknown queue: nope\n", "unknown queue: nope", "--queue"},
		{refused + "Queue root.a already has 10 applications\nStreaming Command Failed!\n", "already has 10 applications", "kozo logs"},
		{
			running + "INFO mapreduce.Job: Job job_17_0003 failed with state KILLED due to: The required MAP capability is more than the " +
				"supported max container capability in the cluster. Killing the Job. maxContainerCapability:<memory:3072, vCores:4>\n",
			"<memory:3072, vCores:4>", "--worker-memory",
		},
		{running + "INFO mapreduce.Job: Job job_17_0003 failed with state KILLED due to: Killed by ann\n", "Killed by ann", "yarn logs"},
		{
			running + attemptFailed + "Container [pid=1] is running 52B beyond the 'PHYSICAL' memory limit. Current usage: 1.0 GB. Killing container.\n" + succeeded,
			"Current usage: 1.0 GB.", "Raise --worker-memory",
		},
		{running + attemptFailed + "Container [pid=1] is running beyond virtual memory limits. Current usage: 3 GB. Killing container.\n", "virtual", "only reserved"},
		{running + attemptFailed + "Error: subprocess failed with code 126\n\tat a.b\n" + succeeded, "code 126", "yarn logs -applicationId application_17_0003"},
		{running + succeeded, "cannot reach this machine", "kozo.worker.ports"},
		{"Exception in thread \"main\" java.lang.NoClassDefFoundError: a\n\tat a.b\n", "NoClassDefFoundError: a", "kozo logs"},
		{"ERROR: JAVA_HOME is not set", "JAVA_HOME", "kozo logs"},
		{"", "without a word", "kozo logs"},
	} {
		said := &transcript{log: io.Discard, waiting: func(string) {}}
		said.read(strings.NewReader(c.output))
		wantProblem(t, said.failure(), c.cause, c.fix)
		if said.hopeless != (c.cause == "virtual") {
			t.Errorf("hopeless is %t after %q", said.hopeless, c.output)
		}
	}
}

func TestOutputMayBeCutAnywhere(t *testing.T) {
	const output = "INFO ipc.Client: Retrying connect to server: rm/10.0.0.1:8032. Already tried 0 time(s)\n" + submitted +
		"INFO mapreduce.Job: The url to track the job: http://rm:8088/proxy/application_17_0003/\n"
	want := []string{"the cluster does not answer at rm/10.0.0.1:8032", "YARN is starting application_17_0003", "http://rm:8088/proxy/application_17_0003/"}
	for cut := range len(output) {
		var log strings.Builder
		var got []string
		hear := func(text string) { got = append(got, text) }
		said := &transcript{log: &log, waiting: hear, tracked: hear}
		said.read(strings.NewReader(output[:cut]))
		said.read(strings.NewReader(output[cut:]))
		if !slices.Equal(got, want) || log.String() != output {
			t.Fatalf("cut at %d: heard %q, and logged %q", cut, got, &log)
		}
	}
}

func TestReasonsToWait(t *testing.T) {
	s := &settings{request: &launch.Request{Cluster: job.Cluster{Workers: 3, CPUs: 2}}, containerMB: 2048}
	const diagnostics = "[Sat Jan 02 14:24:53 +0000 2027] Queue's AM resource limit exceeded.  Details : AM Partition = <DEFAULT_PARTITION>"
	for r, want := range map[report]string{
		{"app", "ACCEPTED", "q", diagnostics, 0}: "YARN's queue q has not started app: Queue's AM resource limit exceeded.",
		{"app", "ACCEPTED", "q", "", -1}:         "YARN's queue q has not started app",
		{"app", "ACCEPTED", "q", diagnostics, 1}: "",
		{"app", "RUNNING", "q", "", 2}:           "YARN's queue q has no room for 2 of 3 containers of 2048 MB and 2 CPUs",
	} {
		if got := r.reason(s); got != want {
			t.Errorf("%v: got %q, want %q", r, got, want)
		}
	}
}

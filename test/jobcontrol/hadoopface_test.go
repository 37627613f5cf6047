package jobcontrol

import (
	"strings"
	"testing"

	"kozo/test/kozotest"
)

func TestHadoopVerbsOnRunningJobs(t *testing.T) {
	box := newBox(t, stall)
	_, first := startStalled(t, box, "first")
	_, second := startStalled(t, box, "second")

	rows := strings.Split(box.MustRun("hadoop", "job", "-list").Stdout, "\n")
	if len(rows) != 5 || rows[0] != "Total jobs:2" || !strings.HasPrefix(rows[2], " "+first.ID+"\t"+strings.Repeat(" ", 35)+"first\t   RUNNING\t") {
		t.Errorf("%q", rows)
	}
	expect(t, box.Run("mapred", "job", "-status", first.ID), 0,
		"\nJob: "+first.ID+"\n", "Number of maps: 2\n", "reduce() completion: 0.0\n", "Job state: RUNNING\n", "\tmine\n\t\tmaps=1\n",
		"/jobdetails.jsp?jobid="+first.ID+"#token=")
	expect(t, box.Run("yarn", "application", "-status", second.application()), 0, "Tracking-URL : http://127.0.0.1:")
	expect(t, box.Run("mapred", "job", "-list-active-trackers"), 0, "tracker_")
	expect(t, box.Run("yarn", "application", "-list"), 0,
		"Total number of applications (application-types: [], states: [SUBMITTED, ACCEPTED, RUNNING] and tags: []):2\n",
		second.application()+"\t              second\t           MAPREDUCE\t")
	expect(t, box.Run("yarn", "logs", "-applicationId", first.application()), 0, "LogContents:\nstill here\n")

	expect(t, box.Run("mapred", "job", "-kill", first.ID), 0, "Killed job "+first.ID+"\n")
	expect(t, box.Run("mapred", "job", "-kill", first.ID), 255, "The job "+first.ID+" has already been killed.\n")
	expect(t, box.Run("yarn", "application", "-kill", "application_1_0002", second.application(), first.application()), 0,
		"'application_1_0002' doesn't exist in RM.\n", "Killing application "+second.application()+"\n", first.application()+" has already finished \n")
	expect(t, box.Run("hadoop", "job", "-list"), 0, "Total jobs:0\n")
	expect(t, box.Run("hadoop", "job", "-list", "all"), 0, "Total jobs:2\n", "KILLED")
	expect(t, box.Run("yarn", "application", "-list", "-appStates", "killed,FAILED"), 0, "states: [FAILED, KILLED] and tags: []):2\n")
	expect(t, box.Run("yarn", "application", "-list", "-appStates", "ALL", "-appTypes", "SPARK"), 0, "):0\n")
}

func TestHadoopVerbsOnAFinishedJob(t *testing.T) {
	box := newBox(t, "echo 0123456789 >&2")
	box.MustRun("hadoop", "fs", "-put", "in", "/in")
	box.MustRun("hadoop", "jar", "hadoop-streaming-0.20.2-cdh3u5.jar", "-input", "/in", "-output", "/out", "-file", "map.sh", "-mapper", "map.sh")
	job := statusOf(t, box)
	for counter, want := range map[[2]string]string{
		{"mine", "maps"}: "2\n", {"mine", "absent"}: "0\n",
		{"org.apache.hadoop.mapreduce.TaskCounter", "MAP_INPUT_RECORDS"}: "3\n",
		{"org.apache.hadoop.mapred.Task$Counter", "MAP_INPUT_RECORDS"}:   "3\n",
	} {
		if got := box.MustRun("mapred", "job", "-counter", job.ID, counter[0], counter[1]).Stdout; got != want {
			t.Errorf("%s is %q, want %q", counter, got, want)
		}
	}
	expect(t, box.Run("mapred", "job", "-kill", job.ID), 255, "Could not kill the job "+job.ID+", as it has already succeeded.\n")
	expect(t, box.Run("yarn", "application", "-status", job.application()), 0, "\tProgress : 100%\n\tState : FINISHED\n\tFinal-State : SUCCEEDED\n")

	for _, name := range []string{job.ID, "/out", "file://" + job.History} {
		expect(t, box.Run("hadoop", "job", "-history", name), 0, "Hadoop job: "+job.ID, "Status: SUCCEEDED", "\nMap\t2\t2\t\t0\t0\t")
	}
	box.MustRun("hadoop", "job", "-history", "all", job.ID, "-outfile", "saved", "-format", "json")
	if saved := kozotest.Decode[struct{ Tasks []any }](t, box.Read("saved")); len(saved.Tasks) != 3 {
		t.Errorf("%+v", saved)
	}

	logs := box.MustRun("yarn", "logs", "-applicationId", job.application())
	expect(t, logs, 0, "LogType:stderr\n", "LogLength:11\nLogContents:\n0123456789\n\nEnd of LogType:stderr\n")
	container := strings.Fields(logs.Stdout)[1]
	expect(t, box.Run("yarn", "logs", "-containerId", container, "-log_files", "stderr", "-size", "-4"), 0, "LogContents:\n789\n")
	expect(t, box.Run("yarn", "logs", "-containerId", container+"9"), 255, "does not have the container")
	expect(t, box.Run("yarn", "logs", "-applicationId", job.application(), "-log_files", "syslog"), 255, "Can not find any log file")
}

func TestHadoopVerbsRefuse(t *testing.T) {
	box := kozotest.New(t)
	for line, want := range map[string]struct {
		exit int
		text string
	}{
		"mapred job":                                  {255, "Usage: job <command> <args>"},
		"mapred job -status":                          {255, "Usage: job [-status <job-id>]"},
		"mapred job -list some":                       {255, "Usage: job [-list [all]]"},
		"mapred job -history all":                     {255, "Usage: job [-history"},
		"mapred job -status job_1_0002":               {255, "Could not find job job_1_0002\n"},
		"mapred job -kill 1234":                       {1, "JobId string : 1234 is not properly formed"},
		"mapred job -history missing.jhist":           {1, "missing.jhist"},
		"yarn application":                            {255, "usage: application"},
		"yarn application -list -appStates DONE":      {255, "The application state DONE is invalid."},
		"yarn application -status application_1_0002": {255, "Application with id 'application_1_0002' doesn't exist in RM or Timeline Server.\n"},
		"yarn application -kill application_1_0002":   {255, "Application with id 'application_1_0002' doesn't exist in RM.\n"},
		"yarn logs":                                   {255, "usage: yarn logs"},
		"yarn logs -applicationId application_1_0002": {255, "Can not find the logs for the application"},
	} {
		words := strings.Fields(line)
		expect(t, box.Run(words[0], words[1:]...), want.exit, want.text)
	}
}

package web

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// newLibrary has two jobs named private. They are on the embedded store, which stands for any that is not the local disk.
func newLibrary(t *testing.T) Library {
	dir := t.TempDir()
	t.Setenv("KOZO_HOME", dir)
	t.Setenv("HADOOP_CONF_DIR", t.TempDir())
	done := filepath.Join(dir, "store", "done")
	err := os.MkdirAll(done, 0o700)
	for _, job := range []string{"job_1_0001", "job_1_0002"} {
		err = errors.Join(err, os.WriteFile(filepath.Join(done, job), []byte(`Job JOBID="`+job+`" JOBNAME="private"`+"\n"), 0o600))
	}
	library, readErr := ReadLibrary(t.Context(), []string{"hdfs:///done"})
	if err = errors.Join(err, readErr); err != nil {
		t.Fatal(err)
	}
	return library
}

func TestWhoMayAskWhat(t *testing.T) {
	library := newLibrary(t)
	ui, inJob := &server{session: "session", library: library}, &server{library: library}
	handlers := map[*server]http.Handler{ui: ui.http().Handler, inJob: inJob.http().Handler}
	const one = "/api/job?jobid=job_1_0001"
	token := ui.key.token("job_1_0001")
	for _, c := range []struct {
		why                    string
		server                 *server
		request, authorization string
		host, site             string
		want                   int
	}{
		{why: "the page holds no data", server: ui, request: "GET /jobdetails.jsp?jobid=job_1_0001", want: 200},
		{why: "its job", server: inJob, request: "GET " + one, authorization: proof(token, inJob.challenge), want: 200},
		{why: "a tunnel", server: ui, request: "GET " + one, authorization: proof(token, ui.challenge), host: "localhost:8080", want: 200},
		{why: "any job", server: ui, request: "GET " + one, authorization: proof("session", ui.challenge), want: 200},
		{why: "the list", server: ui, request: "GET /api/jobs", authorization: proof("session", ui.challenge), want: 200},
		{why: "no token", server: ui, request: "GET " + one, want: 401},
		{why: "no token to kill", server: ui, request: "POST /api/kill?jobid=job_1_0001", want: 401},
		{why: "no token for a log", server: ui, request: "GET /api/log?jobid=job_1_0001", want: 401},
		{why: "the empty token", server: inJob, request: "GET /api/jobs", authorization: proof("", inJob.challenge), want: 401},
		{why: "another job", server: ui, request: "GET /api/job?jobid=job_1_0002", authorization: proof(token, ui.challenge), want: 401},
		{why: "a job's token for the list", server: ui, request: "GET /api/jobs?jobid=job_1_0001", authorization: proof(token, ui.challenge), want: 401},
		{why: "another server's proof", server: ui, request: "GET " + one, authorization: proof(token, inJob.challenge), want: 401},
		{why: "a rebound name", server: ui, request: "GET " + one, authorization: proof(token, ui.challenge), host: "localhost.example", want: 403},
		{why: "another port's page", server: ui, request: "GET " + one, authorization: proof(token, ui.challenge), site: "same-site", want: 403},
		{why: "a kill by link", server: ui, request: "GET /api/kill?jobid=job_1_0001", authorization: proof(token, ui.challenge), want: 405},
		{why: "a kill with no job", server: ui, request: "POST /api/kill", authorization: proof("session", ui.challenge), want: 400},
		{why: "a path for a job", server: ui, request: "GET /api/job?jobid=../..", authorization: proof("session", ui.challenge), want: 404},
		{why: "a path for an attempt", server: ui, request: "GET /api/log?jobid=job_1_0001&attempt=../spec", authorization: proof(token, ui.challenge), want: 404},
	} {
		method, target, _ := strings.Cut(c.request, " ")
		request, response := httptest.NewRequest(method, "http://"+loopback+target, nil), httptest.NewRecorder()
		if c.host != "" {
			request.Host = c.host
		}
		request.Header.Set("Authorization", c.authorization)
		request.Header.Set("Sec-Fetch-Site", c.site)
		handlers[c.server].ServeHTTP(response, request)
		if told := strings.Contains(response.Body.String(), `"private"`); response.Code != c.want || told != (c.want == 200 && c.authorization != "") {
			t.Errorf("%s: status %d, want %d; told the job's name: %v", c.why, response.Code, c.want, told)
		}
	}
}

func TestJobsThatStartTogetherAgreeOnKeyAndPort(t *testing.T) {
	t.Setenv("KOZO_HOME", t.TempDir())
	stranger, err := listen(0)
	if err != nil {
		t.Fatal(err)
	}
	defer stranger.Close()
	ports := make([]*sharedPort, 16)
	var group sync.WaitGroup
	for i := range ports {
		group.Go(func() {
			var err error
			if ports[i], err = joinPort(portOf(stranger)); err != nil {
				t.Error(err)
			}
		})
	}
	if group.Wait(); t.Failed() {
		return
	}
	listeners := 0
	for _, p := range ports {
		if p.listener != nil {
			listeners++
		}
		if p.close(); p.key != ports[0].key || p.key == (secret{}) || p.number != ports[0].number || p.number == portOf(stranger) {
			t.Errorf("port %d beside %d, or another key", p.number, ports[0].number)
		}
	}
	later, err := joinPort(portOf(stranger))
	if err != nil {
		t.Fatal(err)
	}
	defer later.close()
	if listeners != 1 || later.key != ports[0].key || later.choices[1] != ports[0].choices[1] {
		t.Errorf("%d listened; later the choices are %v, and were %v", listeners, later.choices, ports[0].choices)
	}
}

func BenchmarkTrackATinyJob(b *testing.B) {
	b.Setenv("KOZO_HOME", b.TempDir())
	for b.Loop() {
		var tracker Tracker
		if _, err := tracker.Track("job_1_0001"); err != nil {
			b.Fatal(err)
		}
		tracker.Close()
	}
}

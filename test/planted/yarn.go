package planted

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"kozo/test/kozotest"
)

func (r Runner) onYARN(ctx context.Context, run Run, dir string) ([]byte, error) {
	j, jvm := run.job, "-Xmx400m "+kozotest.QuickJVM+" "+r.JVM
	reduceJVM := jvm
	if j.ShuffleRate > 0 {
		proxy := httptest.NewServer(slowNetwork(j.ShuffleRate))
		defer proxy.Close()
		host, port, _ := net.SplitHostPort(proxy.Listener.Addr().String())
		reduceJVM += fmt.Sprintf(" -Dhttp.proxyHost=%s -Dhttp.proxyPort=%s -Dhttp.nonProxyHosts=", host, port)
	}
	if j.Pause > 0 {
		resume, err := r.pauseNode(j.Pause)
		if err != nil {
			return nil, err
		}
		defer resume()
	}
	j.Settings = append([]string{
		"mapreduce.map.java.opts=" + jvm, "mapreduce.reduce.java.opts=" + reduceJVM,
		"yarn.app.mapreduce.am.command-opts=" + jvm,
		"mapreduce.client.completion.pollinterval=200", "mapreduce.client.progressmonitor.pollinterval=200",
	}, j.Settings...)
	args := append([]string{"jar", filepath.Join(r.Program, "hadoop-streaming.jar")}, j.arguments(run.Name, dir)...)
	cmd := exec.CommandContext(ctx, filepath.Join(r.Program, "bin", "hadoop"), args...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "HADOOP_OPTS="+kozotest.QuickJVM)
	return cmd.CombinedOutput()
}

// pauseNode stops the cluster's third NodeManager, until the time has passed or resume is called.
func (r Runner) pauseNode(pause time.Duration) (resume func(), err error) {
	text, err := os.ReadFile(filepath.Join(r.Cluster, "node3.pid"))
	if err != nil {
		return nil, err
	}
	pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
	if err != nil {
		return nil, err
	}
	wake := func() { _ = syscall.Kill(pid, syscall.SIGCONT) }
	timer := time.AfterFunc(pause, wake)
	return func() { timer.Stop(); wake() }, syscall.Kill(pid, syscall.SIGSTOP)
}

// slowNetwork is a proxy that passes on the shuffle's answers at so many bytes a second. It serves nothing else.
func slowNetwork(rate int) http.Handler {
	proxy := &httputil.ReverseProxy{
		Rewrite:   func(*httputil.ProxyRequest) {},
		Transport: &http.Transport{DisableKeepAlives: true},
		ModifyResponse: func(response *http.Response) error {
			response.Body = trickle{response.Body, rate}
			return nil
		},
	}
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if !net.ParseIP(request.URL.Hostname()).IsLoopback() || request.URL.Path != "/mapOutput" {
			http.Error(w, "only the shuffle of a cluster on loopback", http.StatusForbidden)
			return
		}
		proxy.ServeHTTP(w, request)
	})
}

type trickle struct {
	io.ReadCloser
	rate int
}

func (t trickle) Read(p []byte) (int, error) {
	n, err := t.ReadCloser.Read(p)
	time.Sleep(time.Duration(n) * time.Second / time.Duration(t.rate))
	return n, err
}

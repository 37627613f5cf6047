package resolve

import (
	"context"
	"net"
	"os"
	"strings"
	"syscall"
	"testing"

	"kozo/internal/conf"
	"kozo/internal/store/remote/faulty"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// site returns the settings of a core-site.xml that sets fs.defaultFS, unless that is empty.
func site(t *testing.T, defaultFS string) *conf.Conf {
	t.Setenv("KOZO_HOME", t.TempDir())
	t.Setenv("HADOOP_USER_NAME", "me")
	c := conf.New()
	if defaultFS != "" {
		file := t.TempDir() + "/core-site.xml"
		xml := "<configuration><property><name>fs.default.name</name><value>" + defaultFS + "</value></property></configuration>"
		check(t, os.WriteFile(file, []byte(xml), 0o600))
		check(t, c.LoadFile(file))
	}
	return c
}

// No case connects: an HDFS store does so only when it is used.
func TestResolve(t *testing.T) {
	for _, test := range []struct {
		face                  func(*conf.Conf, string) *Resolver
		defaultFS, name, want string
	}{
		{Native, "", "in/../a b#1", "file:/cwd/a b#1"},
		{Native, "", "12:30", "file:/cwd/12:30"},
		{Native, "", "hdfs:///in", "hdfs:///in"},
		{Native, "hdfs://nn:1", "/in", "file:/in"},
		{Native, "hdfs://nn:1", "hdfs:///in", "hdfs://nn:1/in"},
		{Hadoop, "", "/in//", "hdfs:///in"},
		{Hadoop, "", "in", "hdfs:///user/me/in"},
		{Hadoop, "", "../../../..", "hdfs:///"},
		{Hadoop, "", "file:///in", "file:/in"},
		{Hadoop, "hdfs://", "/in", "hdfs:///in"},
		{Hadoop, "nn:1", "in", "hdfs://nn:1/user/me/in"},
		{Hadoop, "hdfs://nn:1/", "hdfs://other:2", "hdfs://other:2/user/me"},
		{Hadoop, "local", "in", "file:/cwd/in"},
		{Hadoop, "file:///", "hdfs:///in", "Incomplete HDFS URI"},
		{Hadoop, "/", "in", "not a URI"},
		{Hadoop, "", "file://in/x", "names a host"},
		{Hadoop, "", "gs://bucket/x", `No FileSystem for scheme "gs"`},
		{Hadoop, "", "hdfs://", "hdfs:///"},
		{Hadoop, "hdfs://nn:1", "hdfs://", "hdfs://nn:1/"},
		{Native, "", "file://", "names no path"},
		{Native, "", "file://localhost", "names no path"},
		{Hadoop, "", "", "empty string"},
	} {
		r := test.face(site(t, test.defaultFS), "/cwd")
		loc, err := r.Resolve(t.Context(), test.name)
		if err != nil {
			if !strings.Contains(err.Error(), test.want) {
				t.Errorf("%+v: %v", test, err)
			}
		} else if again, err := r.Resolve(t.Context(), loc.String()); loc.String() != test.want || again != loc {
			t.Errorf("%+v: got %v, and from that %v, %v", test, loc, again, err)
		}
		check(t, r.Close())
	}
}

func TestNativeObeysTheCommandLine(t *testing.T) {
	c := site(t, "")
	c.Set("fs.defaultFS", "hdfs://nn")
	r := Native(c, "/cwd")
	bare, err := r.Resolve(t.Context(), "/in")
	check(t, err)
	withPort, err := r.Resolve(t.Context(), "hdfs://nn:8020/in")
	check(t, err)
	if bare.String() != "hdfs://nn/in" || bare.Store != withPort.Store {
		t.Errorf("got %v and %v on another store", bare, withPort)
	}
}

func TestEmbeddedStoreAnswersForSilentLocalhost(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	defer listener.Close()
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	try := func(defaultFS string, want bool) {
		t.Helper()
		r, told := Hadoop(site(t, defaultFS), "/"), false
		defer r.Close()
		r.Notify = func(string) { told = true }
		loc, err := r.Resolve(t.Context(), "hdfs://localhost:"+port+"/in")
		if check(t, err); IsEmbedded(loc) != want || told != want {
			t.Errorf("resolved to %v, told %v", loc, told)
		}
	}
	try("", false)
	_, port, _ = net.SplitHostPort(faulty.ClosedPort(t))
	try("", true)
	try("hdfs://localhost:"+port, false)
}

func TestLocalhostWithNoPort(t *testing.T) {
	for answer, want := range map[syscall.Errno]string{
		syscall.ECONNREFUSED: "hdfs:///user/x", syscall.ETIMEDOUT: "hdfs://localhost/user/x",
	} {
		r, asked := Hadoop(site(t, ""), "/"), ""
		r.dial = func(_ context.Context, _, address string) (net.Conn, error) {
			asked += address + " "
			return nil, &net.OpError{Op: "dial", Err: os.NewSyscallError("connect", answer)}
		}
		loc, err := r.Resolve(t.Context(), "hdfs://localhost/user/x")
		if check(t, err); loc.String() != want || !strings.HasPrefix(asked, "127.0.0.1:8020 ") {
			t.Errorf("%v from %s: got %v, want %s", answer, asked, loc, want)
		}
		check(t, r.Close())
	}
}

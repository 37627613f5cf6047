package s3

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	mathrand "math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"kozo/internal/conf"
	"kozo/internal/store"
	"kozo/internal/store/storetest"
	"kozo/internal/testenv"
)

// TestMain keeps the tests from the developer's own AWS account, and from instance metadata.
func TestMain(m *testing.M) {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			_ = os.Unsetenv(name)
		}
	}
	_ = os.Setenv("AWS_CONFIG_FILE", os.DevNull)
	_ = os.Setenv("AWS_SHARED_CREDENTIALS_FILE", os.DevNull)
	_ = os.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	m.Run()
}

func must[T any](value T, err error) func(testing.TB) T {
	return func(tb testing.TB) T {
		tb.Helper()
		check(tb, err)
		return value
	}
}

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func endpoint(tb testing.TB) string {
	tb.Helper()
	return testenv.Need(tb, "KOZO_TEST_S3_ENDPOINT", "a real S3 server")
}

// openReal opens the test bucket with its keys. The definitions may override anything.
func openReal(tb testing.TB, definitions ...string) (*Store, error) {
	tb.Helper()
	c := conf.New()
	c.Define([]string{
		"fs.s3a.endpoint=" + endpoint(tb), "fs.s3a.path.style.access=true", "fs.s3a.multipart.size=5m",
		"fs.s3a.access.key=" + os.Getenv("KOZO_TEST_S3_ACCESS_KEY"), "fs.s3a.secret.key=" + os.Getenv("KOZO_TEST_S3_SECRET_KEY"),
	})
	c.Define(definitions)
	return Open(tb.Context(), os.Getenv("KOZO_TEST_S3_BUCKET"), c)
}

// plain returns a store on the real server, and an empty folder.
func plain(tb testing.TB, definitions ...string) (*Store, string) {
	tb.Helper()
	s, dir := must(openReal(tb, definitions...))(tb), "/test-"+rand.Text()
	check(tb, s.Mkdir(tb.Context(), dir))
	tb.Cleanup(func() { check(tb, s.RemoveAll(context.WithoutCancel(tb.Context()), dir)) })
	return s, dir
}

// meddler stands between a store and the real server, to which next leads.
type meddler func(w http.ResponseWriter, r *http.Request, next http.Handler)

func through(t *testing.T, meddle meddler, definitions ...string) *Store {
	t.Helper()
	next := httputil.NewSingleHostReverseProxy(must(url.Parse(endpoint(t)))(t))
	next.ErrorHandler = func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) }
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// A reply closes the request's own body, and a proxy that has yet to see its end would then break off.
		body, err := io.ReadAll(r.Body)
		if err != nil {
			panic(http.ErrAbortHandler)
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		meddle(w, r, next)
	}))
	t.Cleanup(front.Close)
	return must(openReal(t, append(definitions, "fs.s3a.endpoint="+front.URL)...))(t)
}

func refuse(w http.ResponseWriter, status int, code string) {
	w.WriteHeader(status)
	fmt.Fprintf(w, "<Error><Code>%s</Code><Message>Not now.</Message></Error>", code)
}

// wantUploads counts the open uploads at a key. MinIO does not list them by prefix.
func wantUploads(t *testing.T, s *Store, name string, want int) {
	t.Helper()
	open := must(s.client.ListMultipartUploads(t.Context(), &s3.ListMultipartUploadsInput{Bucket: &s.bucket, Prefix: new(keyOf(name))}))(t)
	if len(open.Uploads) != want {
		t.Fatalf("%d uploads are open at %s, want %d", len(open.Uploads), name, want)
	}
}

func TestStore(t *testing.T) {
	s, dir := plain(t)
	storetest.Run(t, s, dir, 2*minPartSize+1)
}

func TestReadsAnywhere(t *testing.T) {
	s, dir := plain(t)
	for _, size := range []int{0, 1, firstRange - 1, firstRange, firstRange + 1, minPartSize, 2*minPartSize + 3} {
		data := storetest.Noise(size)
		check(t, storetest.Put(t.Context(), s, dir+"/f", data))
		storetest.WantFile(t, s, dir+"/f", data)
		f := must(s.Open(t.Context(), dir+"/f"))(t)
		random, at := mathrand.New(mathrand.NewPCG(1, uint64(size))), 0
		for range 60 {
			at = []int{at, at, at + random.IntN(2<<20), random.IntN(size + 1), max(at-random.IntN(1000), 0)}[random.IntN(5)]
			p := make([]byte, 1+random.IntN(1<<random.IntN(22)))
			n, err := f.ReadAt(p, int64(at))
			want := data[min(at, size):min(at+len(p), size)]
			if !bytes.Equal(p[:n], want) || err != nil && !errors.Is(err, io.EOF) || (err == nil) != (n == len(p)) {
				t.Fatalf("ReadAt of %d bytes at %d of %d gave %d bytes and %v", len(p), at, size, n, err)
			}
			at += n
		}
		check(t, f.Close())
	}
}

func TestReadAheadIsBounded(t *testing.T) {
	s, dir := plain(t)
	check(t, storetest.Put(t.Context(), s, dir+"/f", storetest.Noise(12<<20)))
	f := must(s.Open(t.Context(), dir+"/f"))(t).(*file)
	defer f.Close()
	p := make([]byte, 64<<10)
	for at := int64(0); at < 6<<20; at += int64(len(p)) {
		must(f.ReadAt(p, at))(t)
		if ahead := f.queue[len(f.queue)-1].end - at; ahead > 2*minAhead || at > firstRange && ahead < minAhead {
			t.Fatalf("at %d, %d bytes are asked for ahead", at, ahead)
		}
	}
}

func TestReplacedFileFailsItsReader(t *testing.T) {
	s, dir := plain(t)
	for _, size := range []int{1<<20 + 1, 10} {
		check(t, storetest.Put(t.Context(), s, dir+"/f", storetest.Noise(1<<20)))
		f := must(s.Open(t.Context(), dir+"/f"))(t)
		check(t, storetest.Put(t.Context(), s, dir+"/f", storetest.Noise(size)))
		_, err := io.ReadAll(store.Reader(f))
		storetest.WantProblem(t, err, "replaced", "")
		check(t, f.Close())
	}
}

func TestListingAndRemovalArePaged(t *testing.T) {
	s, dir := plain(t)
	names := make([]string, 1010)
	for i := range names {
		names[i] = fmt.Sprintf("%04d", i)
	}
	check(t, each(names, func(name string) error {
		return s.put(t.Context(), object{key: keyOf(dir + "/many/" + name)}, nil, condition{})
	}))
	storetest.WantNames(t, s, dir+"/many", strings.Join(names, " "))
	check(t, s.RemoveAll(t.Context(), dir+"/many"))
	storetest.WantNames(t, s, dir, "")
}

func TestRenameKeepsOddNamesAndLargeFiles(t *testing.T) {
	s, dir := plain(t, "fs.s3a.multipart.threshold=5m")
	files := map[string][]byte{"a b+c%20&<é>?#": storetest.Noise(1), "control\x01": storetest.Noise(2), "large": storetest.Noise(11 << 20), "sub/empty": nil}
	for name, data := range files {
		check(t, storetest.Put(t.Context(), s, dir+"/from/"+name, data))
	}
	check(t, s.Rename(t.Context(), dir+"/from", dir+"/to"))
	storetest.WantNames(t, s, dir, "to")
	for name, data := range files {
		storetest.WantFile(t, s, dir+"/to/"+name, data)
	}
}

func TestKeysThatAreNoPathsAreRefused(t *testing.T) {
	for _, prefix := range []string{"d/../", "d/./", "d//"} {
		s := through(t, func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
			fmt.Fprintf(w, "<ListBucketResult><CommonPrefixes><Prefix>%s</Prefix></CommonPrefixes></ListBucketResult>", prefix)
		})
		_, err := s.List(t.Context(), "/d")
		storetest.WantProblem(t, err, prefix, "Rename them")
	}
}

func TestObjectEncryptedByItsWriterIsRefused(t *testing.T) {
	s, dir := plain(t)
	sealed := object{key: keyOf(dir + "/f"), like: &s3.HeadObjectOutput{Metadata: map[string]string{"x-amz-cek-alg": "AES/GCM/NoPadding"}}}
	check(t, s.put(t.Context(), sealed, storetest.Noise(10), condition{}))
	if _, err := s.Open(t.Context(), dir+"/f"); !errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("Open gave %v", err)
	}
}

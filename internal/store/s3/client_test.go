package s3

import (
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"kozo/internal/conf"
	"kozo/internal/store/remote/faulty"
	"kozo/internal/store/storetest"
)

func keyless(definitions ...string) []string {
	return append([]string{"fs.s3a.access.key=", "fs.s3a.secret.key="}, definitions...)
}

func TestCredentialSources(t *testing.T) {
	server := endpoint(t)
	bucket, key, secret := os.Getenv("KOZO_TEST_S3_BUCKET"), os.Getenv("KOZO_TEST_S3_ACCESS_KEY"), os.Getenv("KOZO_TEST_S3_SECRET_KEY")
	profiles := filepath.Join(t.TempDir(), "credentials")
	check(t, os.WriteFile(profiles, fmt.Appendf(nil, "[work]\naws_access_key_id=%s\naws_secret_access_key=%s\n", key, secret), 0o600))
	for name, source := range map[string]struct{ environment, definitions []string }{
		"environment": {[]string{"AWS_ACCESS_KEY_ID=" + key, "AWS_SECRET_ACCESS_KEY=" + secret, "AWS_ENDPOINT_URL=" + server}, keyless("fs.s3a.endpoint=")},
		"profile":     {[]string{"AWS_SHARED_CREDENTIALS_FILE=" + profiles, "AWS_PROFILE=work"}, keyless()},
		"properties":  {[]string{"AWS_ACCESS_KEY_ID=wrong", "AWS_SECRET_ACCESS_KEY=wrong"}, nil},
		"old names":   {nil, keyless("fs.s3n.awsAccessKeyId="+key, "fs.s3n.awsSecretAccessKey="+secret)},
		"per bucket":  {nil, []string{"fs.s3a.secret.key=wrong", "fs.s3a.bucket." + bucket + ".secret.key=" + secret}},
		"no scheme":   {nil, []string{"fs.s3a.endpoint=" + strings.TrimPrefix(server, "http://"), "fs.s3a.connection.ssl.enabled=false"}},
		"assumed role": {nil, []string{
			"fs.s3a.aws.credentials.provider=org.apache.hadoop.fs.s3a.auth.AssumedRoleCredentialProvider",
			"fs.s3a.assumed.role.arn=arn:aws:iam::000000000000:role/any", "fs.s3a.assumed.role.sts.endpoint=" + server,
		}},
	} {
		t.Run(name, func(t *testing.T) {
			for _, variable := range source.environment {
				name, value, _ := strings.Cut(variable, "=")
				t.Setenv(name, value)
			}
			s, dir := plain(t, source.definitions...)
			storetest.WantNames(t, s, dir, "")
		})
	}
}

func TestMistakes(t *testing.T) {
	for _, definitions := range [][]string{{"fs.s3a.secret.key=wrong"}, {"fs.s3a.aws.credentials.provider=AnonymousAWSCredentialsProvider"}} {
		if _, err := must(openReal(t, definitions...))(t).Stat(t.Context(), "/f"); !errors.Is(err, fs.ErrPermission) {
			t.Errorf("with %v, Stat gave %v", definitions, err)
		}
	}
	for definition, cause := range map[string]string{
		"fs.s3a.secret.key=":                             "only one of",
		"fs.s3a.endpoint=http://" + faulty.ClosedPort(t): "connection refused",
		"fs.s3a.encryption.algorithm=SSE-C":              "SSE-C is not supported",
		"fs.s3a.connection.timeout=soon":                 "fs.s3a.connection.timeout",
		"fs.s3a.acl.default=Everyone":                    "fs.s3a.acl.default",
	} {
		_, err := openReal(t, definition, "fs.s3a.attempts.maximum=1000000")
		storetest.WantProblem(t, err, cause, " ")
	}
	t.Setenv("KOZO_TEST_S3_BUCKET", "no-such-bucket")
	if _, err := openReal(t); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing bucket gave %v", err)
	}
	if _, err := Open(t.Context(), "key:hunter2@bucket", conf.New()); err == nil || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("keys in the URI gave %v", err)
	}
}

// The metadata service is a stand-in on loopback, so that not even a broken guard reaches the real one.
func TestInstanceMetadataIsAskedOnlyOnRequest(t *testing.T) {
	var asked atomic.Int32
	standIn := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		asked.Add(1)
		w.WriteHeader(http.StatusNotFound)
	}))
	defer standIn.Close()
	t.Setenv("AWS_EC2_METADATA_SERVICE_ENDPOINT", standIn.URL)
	t.Setenv("AWS_EC2_METADATA_DISABLED", "")
	t.Setenv("AWS_DEFAULTS_MODE", "auto")
	c := conf.New()
	c.Set("fs.s3a.endpoint", "http://"+faulty.ClosedPort(t))

	_, err := Open(t.Context(), "bucket", c)
	storetest.WantProblem(t, err, "found no AWS credentials", "IAMInstanceCredentialsProvider")
	if asked.Load() != 0 {
		t.Error("instance metadata was asked unbidden")
	}
	c.Set("fs.s3a.aws.credentials.provider", "org.apache.hadoop.fs.s3a.auth.IAMInstanceCredentialsProvider")
	if _, err := Open(t.Context(), "bucket", c); err == nil || asked.Load() == 0 {
		t.Errorf("on request, instance metadata was asked %d times, and Open gave %v", asked.Load(), err)
	}
}

func TestRegionAndSettingsReachTheRequests(t *testing.T) {
	var writes atomic.Int32
	s := through(t, func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		if r.Method == http.MethodHead {
			w.Header().Set("x-amz-bucket-region", "eu-north-1")
			w.WriteHeader(http.StatusMovedPermanently)
			return
		}
		writes.Add(1)
		for header, want := range map[string]string{
			"Authorization": "/eu-north-1/s3/", "x-amz-acl": "bucket-owner-full-control", "x-amz-storage-class": "INTELLIGENT_TIERING",
			"x-amz-server-side-encryption": "aws:kms", "x-amz-server-side-encryption-aws-kms-key-id": "alias/k", "x-amz-request-payer": "requester",
		} {
			if got := r.Header.Get(header); !strings.Contains(got, want) {
				t.Errorf("%s %s has %s: %q", r.Method, r.URL, header, got)
			}
		}
	}, "fs.s3a.acl.default=BucketOwnerFullControl", "fs.s3a.create.storage.class=intelligent_tiering",
		"fs.s3a.encryption.algorithm=SSE-KMS", "fs.s3a.encryption.key=alias/k", "fs.s3a.requester.pays.enabled=true")
	check(t, s.put(t.Context(), newObject("f"), nil, condition{}))
	_, err := s.begin(t.Context(), newObject("f"))
	if err == nil || writes.Load() != 2 {
		t.Errorf("%d writes were seen, and a reply with no upload id gave %v", writes.Load(), err)
	}
}

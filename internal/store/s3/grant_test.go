package s3

import (
	"encoding/pem"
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
	"time"

	"kozo/internal/conf"
	"kozo/internal/store/storetest"
)

func TestBorrowerNeedsNothingOfTheLendersEnvironment(t *testing.T) {
	_, dir := plain(t)
	t.Setenv("AWS_ACCESS_KEY_ID", os.Getenv("KOZO_TEST_S3_ACCESS_KEY"))
	t.Setenv("AWS_SECRET_ACCESS_KEY", os.Getenv("KOZO_TEST_S3_SECRET_KEY"))
	t.Setenv("AWS_ENDPOINT_URL", endpoint(t))
	lender := must(openReal(t, keyless("fs.s3a.endpoint=")...))(t)
	grant := must(lender.Lend(t.Context()))(t)
	for _, name := range []string{"AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_ENDPOINT_URL"} {
		t.Setenv(name, "")
	}
	t.Setenv("AWS_PROFILE", "missing")

	s := must(Borrow(t.Context(), lender.bucket, conf.New(), grant))(t)
	check(t, storetest.Put(t.Context(), s, dir+"/f", storetest.Noise(10)))
	s.Refresh(Grant{Keys: &Keys{ID: "later", Secret: "wrong"}})
	if _, err := s.Stat(t.Context(), dir+"/f"); !errors.Is(err, fs.ErrPermission) {
		t.Errorf("with a later grant's keys, Stat gave %v", err)
	}
}

func TestNodeUsesItsOwnCredentials(t *testing.T) {
	lender, dir := plain(t, workerCredentials+"=node")
	grant := must(lender.Lend(t.Context()))(t)
	if grant.Keys != nil {
		t.Error("the submitter's keys were lent")
	}
	c := conf.New()
	c.Define([]string{"fs.s3a.access.key=submitter", "fs.s3a.secret.key=submitter"})
	_, err := Borrow(t.Context(), lender.bucket, c, grant) // TestMain has switched instance metadata off
	storetest.WantProblem(t, err, "found no AWS credentials", "Give the nodes")
	t.Setenv("AWS_ACCESS_KEY_ID", os.Getenv("KOZO_TEST_S3_ACCESS_KEY"))
	t.Setenv("AWS_SECRET_ACCESS_KEY", os.Getenv("KOZO_TEST_S3_SECRET_KEY"))
	storetest.WantNames(t, must(Borrow(t.Context(), lender.bucket, c, grant))(t), dir, "")

	_, err = must(openReal(t, workerCredentials+"=nodes"))(t).Lend(t.Context())
	storetest.WantProblem(t, err, workerCredentials, "submitter or node")
}

// The server stands in for both STS and a private S3 with a certificate of its own.
func TestTemporaryCredentialsAreLentFresh(t *testing.T) {
	var issued atomic.Int32
	var signature atomic.Value
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if signature.Store(r.Header.Get("Authorization") + r.Header.Get("X-Amz-Security-Token")); r.Method != http.MethodPost {
			return
		}
		n := issued.Add(1)
		life := map[bool]time.Duration{true: leastLife / 2, false: time.Hour}[n == 1]
		fmt.Fprintf(w, `<AssumeRoleResponse><AssumeRoleResult><Credentials><AccessKeyId>key%d</AccessKeyId><SecretAccessKey>s</SecretAccessKey>
			<SessionToken>session</SessionToken><Expiration>%s</Expiration></Credentials></AssumeRoleResult></AssumeRoleResponse>`,
			n, time.Now().Add(life).UTC().Format(time.RFC3339))
	}))
	defer server.Close()
	bundle := filepath.Join(t.TempDir(), "bundle.pem")
	check(t, os.WriteFile(bundle, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600))
	t.Setenv("AWS_CA_BUNDLE", bundle)
	t.Setenv("AWS_REGION", "eu-north-1")
	c := conf.New()
	c.Define([]string{
		"fs.s3a.endpoint=" + server.URL, "fs.s3a.access.key=a", "fs.s3a.secret.key=b", "fs.s3a.assumed.role.sts.endpoint=" + server.URL,
		"fs.s3a.aws.credentials.provider=AssumedRoleCredentialProvider", "fs.s3a.assumed.role.arn=arn:aws:iam::000000000000:role/any",
	})
	lender := must(Open(t.Context(), "bucket", c))(t)
	must(lender.Lend(t.Context()))(t)
	grant := must(lender.Lend(t.Context()))(t)
	t.Setenv("AWS_CA_BUNDLE", "")
	t.Setenv("AWS_REGION", "")
	must(Borrow(t.Context(), "bucket", c, grant))(t)
	if got := signature.Load().(string); !strings.Contains(got, "key2/") || !strings.Contains(got, "/eu-north-1/") || !strings.HasSuffix(got, "session") {
		t.Errorf("after %d sets of credentials, the borrower signed with %s", issued.Load(), got)
	}
}

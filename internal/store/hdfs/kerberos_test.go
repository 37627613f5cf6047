package hdfs

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"kozo/internal/conf"
	"kozo/internal/store/storetest"
	"kozo/internal/testenv"
)

// realm points the process at the test KDC, with no ticket yet. It returns the settings of the nameservice "pair",
// whose first NameNode is on standby, and a function that runs kinit.
func realm(t *testing.T) (*conf.Conf, func(options ...string)) {
	t.Helper()
	dir := testenv.Need(t, "KOZO_TEST_KERBEROS", "a KDC and a Kerberised HDFS")
	t.Setenv("KRB5_CONFIG", filepath.Join(dir, "krb5.conf"))
	t.Setenv("KRB5CCNAME", "FILE:"+filepath.Join(t.TempDir(), "ticket"))
	c := conf.New()
	check(t, c.LoadFile(filepath.Join(dir, "conf/core-site.xml")))
	check(t, c.LoadFile(filepath.Join(dir, "conf/hdfs-site.xml")))
	c.Set(allowClearRequests, "true")
	return c, func(options ...string) {
		t.Helper()
		must(exec.Command("kinit", append(options, "-kt", filepath.Join(dir, "tester.keytab"), "tester")...).Output())(t)
	}
}

func TestKerberosWithFailoverAndEncryption(t *testing.T) {
	c, kinit := realm(t)
	kinit()
	c.Set("dfs.blocksize", "1m")
	s := must(Open(t.Context(), "pair", c))(t)
	dir := folder(t, s)
	storetest.Run(t, s, dir, 3<<20+1)
	check(t, put(t.Context(), s, dir+"/f", nil))
	if owner := must(s.Stat(t.Context(), dir+"/f"))(t).Owner; owner != "tester" || s.User() != "tester" {
		t.Errorf("%s wrote a file that belongs to %s", s.User(), owner)
	}
}

func TestProtectedRPCIsRefused(t *testing.T) {
	t.Setenv("KRB5CCNAME", filepath.Join(t.TempDir(), "none"))
	open := func(definitions ...string) error {
		_, err := Open(t.Context(), "pair", properties(append(definitions,
			"hadoop.security.authentication=kerberos", "dfs.namenode.kerberos.principal=hdfs/_HOST@KOZO.TEST")...))
		return err
	}
	for _, levels := range []string{"privacy", "integrity", "PRIVACY, integrity"} {
		wantProblem(t, open("hadoop.rpc.protection="+levels), "in the clear", allowClearRequests)
	}
	// These get as far as the next check.
	wantProblem(t, open("hadoop.rpc.protection=privacy, Authentication"), "needs a Kerberos ticket", "kinit")
	wantProblem(t, open("hadoop.rpc.protection=privacy", allowClearRequests+"=true"), "needs a Kerberos ticket", "kinit")
}

func TestKerberosMistakes(t *testing.T) {
	c, kinit := realm(t)
	ctx := t.Context()
	_, err := Open(ctx, "pair", c)
	wantProblem(t, err, "needs a Kerberos ticket", "kinit")

	_, err = must(Open(ctx, c.Get("dfs.namenode.rpc-address.pair.b"), conf.New()))(t).Stat(ctx, "/")
	wantProblem(t, err, "gave up", "If the cluster uses Kerberos")

	kinit()
	s := must(Open(ctx, "pair", c))(t)
	s.tickets.expiry = time.Now().Add(-time.Second)
	_, err = s.Stat(ctx, "/")
	wantProblem(t, err, "expired", "kinit")
	kinit()
	must(s.Stat(ctx, "/"))(t)

	c.Set("dfs.namenode.kerberos.principal", "nobody/_HOST@KOZO.TEST")
	_, err = must(Open(ctx, "pair", c))(t).Stat(ctx, "/")
	wantProblem(t, err, "KDC_ERR_S_PRINCIPAL_UNKNOWN", "dfs.namenode.kerberos.principal")

	check(t, os.WriteFile(os.Getenv("KRB5CCNAME")[len("FILE:"):], nil, 0o600))
	_, err = Open(ctx, "pair", c)
	wantProblem(t, err, "no ticket cache", "kinit")
	t.Setenv("KRB5CCNAME", "KEYRING:persistent:1")
	_, err = Open(ctx, "pair", c)
	wantProblem(t, err, "KEYRING", "KRB5CCNAME=FILE:")
}

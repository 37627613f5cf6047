package hdfs

import (
	"bytes"
	"context"
	"encoding/gob"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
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
	check(t, storetest.Put(t.Context(), s, dir+"/f", nil))
	if owner := must(s.Stat(t.Context(), dir+"/f"))(t).Owner; owner != "tester" || s.User() != "tester" {
		t.Errorf("%s wrote a file that belongs to %s", s.User(), owner)
	}
}

// overheard makes s copy all that it sends and receives to the returned function.
func overheard(s *Store) func() string {
	var mu sync.Mutex
	var heard []byte
	dial := s.dial
	s.dial = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		return tapped{conn, func(p []byte) {
			mu.Lock()
			defer mu.Unlock()
			heard = append(heard, p...)
		}}, err
	}
	return func() string {
		mu.Lock()
		defer mu.Unlock()
		return string(heard)
	}
}

type tapped struct {
	net.Conn
	hear func([]byte)
}

func (c tapped) Write(p []byte) (int, error) {
	c.hear(p)
	return c.Conn.Write(p)
}

func (c tapped) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	c.hear(p[:n])
	return n, err
}

func TestEachProtectionWithATicketAndWithAToken(t *testing.T) {
	c, kinit := realm(t)
	kinit()
	for _, level := range c.Strings("hadoop.rpc.protection") {
		c.Set("hadoop.rpc.protection", level)
		lender := must(Open(t.Context(), "pair", c))(t)
		heardOfLender := overheard(lender)
		grant := must(lender.Lend(t.Context()))(t)
		borrower := must(Borrow("pair", c, grant))(t)
		heardOfBorrower := overheard(borrower)
		dir := folder(t, lender)
		check(t, storetest.Put(t.Context(), borrower, dir+"/f", storetest.Noise(1000)))
		storetest.WantFile(t, lender, dir+"/f", storetest.Noise(1000))
		check(t, lender.Close())
		for _, heard := range []string{heardOfLender(), heardOfBorrower()} {
			if clear := strings.Contains(heard, dir); clear == (level == "privacy") {
				t.Errorf("under %s, a path was sent in the clear: %v", level, clear)
			}
		}
	}
}

const grantFile = "KOZO_TEST_GRANT"

// TestBorrower is the process with no ticket that TestDelegationToken starts.
func TestBorrower(t *testing.T) {
	if os.Getenv(grantFile) == "" {
		return
	}
	var lent struct {
		Conf  *conf.Conf
		Grant Grant
	}
	check(t, gob.NewDecoder(bytes.NewReader(must(os.ReadFile(os.Getenv(grantFile)))(t))).Decode(&lent))
	s := must(Borrow("pair", lent.Conf, lent.Grant))(t)
	dir := folder(t, s)
	check(t, storetest.Put(t.Context(), s, dir+"/f", storetest.Noise(3<<20)))
	storetest.WantFile(t, s, dir+"/f", storetest.Noise(3<<20))
	if owner := must(s.Stat(t.Context(), dir+"/f"))(t).Owner; owner != "tester" || s.User() != "tester" {
		t.Errorf("%s wrote a file that belongs to %s", s.User(), owner)
	}
}

func TestDelegationToken(t *testing.T) {
	c, kinit := realm(t)
	kinit()
	ctx := t.Context()
	lender := must(Open(ctx, "pair", c))(t)
	grant := must(lender.Lend(ctx))(t)
	if again := must(lender.Lend(ctx))(t); again.Token != grant.Token || !lender.loan.expiry.After(time.Now()) {
		t.Errorf("the token was not renewed: it expires at %v", lender.loan.expiry)
	}

	var encoded bytes.Buffer
	check(t, gob.NewEncoder(&encoded).Encode(struct {
		Conf  *conf.Conf
		Grant Grant
	}{c, grant}))
	file := filepath.Join(t.TempDir(), "grant")
	check(t, os.WriteFile(file, encoded.Bytes(), 0o600))
	worker := exec.Command(os.Args[0], "-test.run=^TestBorrower$", "-test.v")
	worker.Env = []string{grantFile + "=" + file, "KRB5CCNAME=" + file + ".none", "KRB5_CONFIG=" + file + ".none"}
	if out, err := worker.CombinedOutput(); err != nil || !bytes.Contains(out, []byte("--- PASS: TestBorrower")) {
		t.Fatalf("%v: %s", err, out)
	}

	lender.loan.expiry = time.Now().AddDate(1, 0, 0) // as if renewing had stopped moving it
	later := must(lender.Lend(ctx))(t)
	if later.Token == grant.Token {
		t.Error("a token at the end of its life was not replaced")
	}
	must(must(Borrow("pair", c, grant))(t).Stat(ctx, "/"))(t)
	check(t, lender.Close())
	for _, cancelled := range []Grant{grant, later} {
		_, err := must(Borrow("pair", c, cancelled))(t).Stat(ctx, "/")
		storetest.WantProblem(t, err, "InvalidToken", "delegation token")
	}
	borrower := must(Borrow("pair", c, grant))(t)
	borrower.Refresh(must(lender.Lend(ctx))(t))
	must(borrower.Stat(ctx, "/"))(t)
	check(t, lender.Close())
}

func TestKerberosMistakes(t *testing.T) {
	c, kinit := realm(t)
	ctx := t.Context()
	_, err := Open(ctx, "pair", c)
	storetest.WantProblem(t, err, "needs a Kerberos ticket", "kinit")

	_, err = must(Open(ctx, c.Get("dfs.namenode.rpc-address.pair.b"), conf.New()))(t).Stat(ctx, "/")
	storetest.WantProblem(t, err, "gave up", "If the cluster uses Kerberos")

	kinit()
	s := must(Open(ctx, "pair", c))(t)
	s.tickets.expiry = time.Now().Add(-time.Second)
	_, err = s.Stat(ctx, "/")
	storetest.WantProblem(t, err, "expired", "kinit")
	kinit()
	must(s.Stat(ctx, "/"))(t)

	c.Set("dfs.namenode.kerberos.principal", "nobody/_HOST@KOZO.TEST")
	_, err = must(Open(ctx, "pair", c))(t).Stat(ctx, "/")
	storetest.WantProblem(t, err, "calls itself hdfs/localhost", "dfs.namenode.kerberos.principal")
	c.Set("dfs.namenode.kerberos.principal.pattern", "*")
	must(must(Open(ctx, "pair", c))(t).Stat(ctx, "/"))(t)

	check(t, os.WriteFile(os.Getenv("KRB5CCNAME")[len("FILE:"):], nil, 0o600))
	_, err = Open(ctx, "pair", c)
	storetest.WantProblem(t, err, "no ticket cache", "kinit")
	t.Setenv("KRB5CCNAME", "KEYRING:persistent:1")
	_, err = Open(ctx, "pair", c)
	storetest.WantProblem(t, err, "KEYRING", "KRB5CCNAME=FILE:")
}

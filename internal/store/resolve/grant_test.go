package resolve

import (
	"bytes"
	"encoding/gob"
	"testing"

	"kozo/internal/conf"
	"kozo/internal/store/storetest"
)

func TestBorrowerActsAsTheLender(t *testing.T) {
	t.Setenv("KOZO_HOME", t.TempDir())
	t.Setenv("HADOOP_USER_NAME", "submitter")
	ctx, lender := t.Context(), Native(conf.New(), "/")
	defer lender.Close()
	if _, err := lender.Resolve(ctx, "hdfs://cluster.invalid:8020/in"); err != nil { // which dials nothing
		t.Fatal(err)
	}
	grant, err := lender.Lend(ctx)
	var wire bytes.Buffer
	if err == nil {
		err = gob.NewEncoder(&wire).Encode(grant)
	}
	var received Grant
	if err != nil || gob.NewDecoder(&wire).Decode(&received) != nil {
		t.Fatalf("the grant did not arrive: %v", err)
	}

	t.Setenv("HADOOP_USER_NAME", "node")
	borrower := Native(conf.New(), "/")
	defer borrower.Close()
	borrower.Borrow(received)
	if home, err := borrower.Resolve(ctx, "hdfs://CLUSTER.invalid"); err != nil || home.Path != "/user/submitter" {
		t.Errorf("the borrower's home is %s: %v", home, err)
	}

	if _, err := lender.Resolve(ctx, "hdfs:///in"); err != nil {
		t.Fatal(err)
	}
	_, err = lender.Lend(ctx)
	storetest.WantProblem(t, err, "embedded store", "fs.defaultFS")
}

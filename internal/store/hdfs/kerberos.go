package hdfs

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	krb "github.com/jcmturner/gokrb5/v8/client"
	"github.com/jcmturner/gokrb5/v8/config"
	"github.com/jcmturner/gokrb5/v8/credentials"

	"kozo/internal/problem"
)

// tickets follows the user's Kerberos ticket cache, so that a kinit during a long job takes effect.
type tickets struct {
	mu      sync.Mutex
	client  *krb.Client
	written time.Time
	expiry  time.Time
}

func (t *tickets) current() (*krb.Client, error) {
	name := cmp.Or(os.Getenv("KRB5CCNAME"), "/tmp/krb5cc_"+strconv.Itoa(os.Getuid()))
	if kind, _, found := strings.Cut(name, ":"); found && kind != "FILE" && !strings.Contains(kind, "/") {
		return nil, problem.New(problem.Failure, "cannot read Kerberos tickets from a %s cache", kind).
			WithFix("Keep them in a file: export KRB5CCNAME=FILE:$HOME/.krb5cc; kinit")
	}
	name = strings.TrimPrefix(name, "FILE:")

	t.mu.Lock()
	defer t.mu.Unlock()
	info, err := os.Stat(name)
	if err == nil && !info.ModTime().Equal(t.written) {
		if err = t.load(name); err == nil {
			t.written = info.ModTime()
		}
	}
	if err == nil && time.Now().After(t.expiry) {
		err = fmt.Errorf("the one in %s expired at %s", name, t.expiry.Local().Format(time.DateTime))
	}
	if err != nil {
		// The cause is not wrapped: a missing ticket must not read as a missing file on HDFS.
		return nil, problem.New(problem.Failure, "HDFS needs a Kerberos ticket: %s", err.Error()).
			WithFix("Run kinit, with KRB5CCNAME naming a file.")
	}
	return t.client, nil
}

func (t *tickets) load(name string) (err error) {
	defer func() {
		if recover() != nil { // the library indexes past the end of a short file
			err = fmt.Errorf("%s is no ticket cache", name)
		}
	}()
	configFile, _, _ := strings.Cut(cmp.Or(os.Getenv("KRB5_CONFIG"), "/etc/krb5.conf"), ":")
	realms, err := config.Load(configFile)
	if _, harmless := errors.AsType[config.UnsupportedDirective](err); err != nil && !harmless {
		return err
	}
	cache, err := credentials.LoadCCache(name)
	if err != nil {
		return fmt.Errorf("read %s: %w", name, err)
	}
	client, err := krb.NewFromCCache(cache, realms)
	if err != nil {
		return fmt.Errorf("read %s: %w", name, err)
	}
	t.client, t.expiry = client, time.Time{}
	for _, ticket := range cache.GetEntries() {
		if ticket.EndTime.After(t.expiry) {
			t.expiry = ticket.EndTime
		}
	}
	return nil
}

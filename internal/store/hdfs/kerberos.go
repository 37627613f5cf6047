package hdfs

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	krb "github.com/jcmturner/gokrb5/v8/client"
	"github.com/jcmturner/gokrb5/v8/config"
	"github.com/jcmturner/gokrb5/v8/credentials"

	"kozo/internal/conf"
	"kozo/internal/problem"
)

// allowClearRequests is the property by which a user accepts what refuseProtectedRPC guards against.
const allowClearRequests = "kozo.hdfs.allow.clear.requests"

// refuseProtectedRPC fails if requests must be signed or encrypted. The library unwraps the NameNode's replies, but
// sends its own requests bare, and the NameNode takes them.
func refuseProtectedRPC(c *conf.Conf) error {
	levels := c.Strings("hadoop.rpc.protection")
	optional := slices.ContainsFunc(levels, func(level string) bool { return strings.EqualFold(level, "authentication") })
	if len(levels) == 0 || optional || c.Bool(allowClearRequests, false) {
		return nil
	}
	return problem.New(problem.Failure, "hadoop.rpc.protection is %s, but kozo would send its requests to the NameNode, "+
		"path names included, unsigned and in the clear", strings.Join(levels, ",")).
		WithFix("Use Hadoop's own client for this cluster, or if the network is trusted, set %s=true.", allowClearRequests)
}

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

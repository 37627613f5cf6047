package hdfs

import (
	"context"
	"errors"
	"net"
	"path"
	"slices"
	"strings"

	"kozo/internal/conf"
	"kozo/internal/problem"
	"kozo/internal/store/hdfs/sasl"
)

// security is what the properties ask of a connection to a Kerberised NameNode.
type security struct {
	protection []sasl.Protection
	// principal may have _HOST in it. If pattern is set, it counts instead.
	principal, pattern string
}

func readSecurity(c *conf.Conf) (security, error) {
	s := security{
		principal: strings.TrimSpace(c.Get("dfs.namenode.kerberos.principal")),
		pattern:   strings.TrimSpace(c.Get("dfs.namenode.kerberos.principal.pattern")),
	}
	for _, name := range c.Strings("hadoop.rpc.protection") {
		known := slices.IndexFunc(sasl.Levels(), func(level sasl.Protection) bool { return strings.EqualFold(name, level.String()) })
		if known < 0 {
			return s, problem.New(problem.Failure, "hadoop.rpc.protection has %q", name).WithFix("List authentication, integrity or privacy.")
		}
		s.protection = append(s.protection, sasl.Levels()[known])
	}
	if s.protection == nil {
		s.protection = []sasl.Protection{sasl.Authentication}
	}
	return s, nil
}

// signIn authenticates a new connection to the NameNode at address, unless the cluster takes users at their word.
func (s *Store) signIn(ctx context.Context, conn net.Conn, address string) (net.Conn, error) {
	if token := s.borrowed.Load(); token != nil {
		return sasl.SignIn(conn, sasl.Token(token.Identifier, token.Password, s.security.protection))
	}
	if !s.kerberos {
		return conn, nil
	}
	user, err := s.tickets.current()
	if err != nil {
		return nil, &sasl.Refusal{Cause: err}
	}
	accept := func(service, host string) error { return s.security.accept(ctx, service, host, address) }
	return sasl.SignIn(conn, sasl.Kerberos(user, accept, s.security.protection))
}

// accept fails unless service/host, which the server at address calls itself, is the principal that was configured.
// The server does not name its realm.
func (s security) accept(ctx context.Context, service, host, address string) error {
	claimed := service + "/" + host
	wanted, _, _ := strings.Cut(s.principal, "@")
	matches := wanted == claimed || wanted == service+"/_HOST" && isNameOf(ctx, host, address)
	if s.pattern != "" {
		pattern, _, _ := strings.Cut(s.pattern, "@")
		matches, _ = path.Match(strings.ReplaceAll(pattern, "/", " "), service+" "+host) // a star may match the slash
	}
	if matches {
		return nil
	}
	return problem.New(problem.Failure, "the NameNode at %s calls itself %s", address, claimed).
		WithFix("If that is right, name it in dfs.namenode.kerberos.principal.")
}

// isNameOf reports whether name is the host in address, or that machine's canonical name.
func isNameOf(ctx context.Context, name, address string) bool {
	host, _, _ := net.SplitHostPort(address)
	if strings.EqualFold(host, name) {
		return true
	}
	dialled, _ := net.DefaultResolver.LookupHost(ctx, host)
	named, _ := net.DefaultResolver.LookupHost(ctx, name)
	return slices.ContainsFunc(dialled, func(ip string) bool {
		names, _ := net.DefaultResolver.LookupAddr(ctx, ip)
		return slices.Contains(named, ip) &&
			slices.ContainsFunc(names, func(found string) bool { return strings.EqualFold(strings.TrimSuffix(found, "."), name) })
	})
}

// refused explains a failure to sign in, and returns nil for any other error.
func (s *Store) refused(err error) error {
	refusal, ok := errors.AsType[*sasl.Refusal](err)
	if !ok {
		return nil
	}
	// The cause is not wrapped: nothing in it is about a file on HDFS.
	failure := problem.New(problem.Failure, "sign in to %s: %s", s.root, refusal.Cause.Error())
	switch fix := problem.FixOf(refusal.Cause); {
	case fix != "":
		return failure.WithFix("%s", fix)
	case s.kerberos:
		return failure.WithFix("Check the ticket with klist, the machines' clocks, and dfs.namenode.kerberos.principal.")
	}
	return failure.WithFix("The job's delegation token is renewed only while the submitter runs and has a Kerberos ticket.")
}

package web

import (
	"context"
	"crypto/rand"
	"errors"
	"net"

	"kozo/internal/problem"
)

// Serve serves the list of a library's jobs, and every tracking URL, until ctx is done. It tells ready the address.
// A port of 0 stands for the usual choice.
func Serve(ctx context.Context, library Library, port int, ready func(url string)) error {
	wanted, err := wantedPort()
	if errors.Is(err, errOff) {
		wanted = defaultPort
	} else if err != nil {
		return err
	}
	shared, err := joinPort(wanted)
	if err != nil {
		return err
	}
	// Addresses that were printed earlier may have any of the usual ports.
	var own []net.Listener
	if port != 0 && (shared.listener == nil || shared.number != port) {
		listener, err := listen(port)
		if err != nil {
			shared.close()
			return problem.New(problem.Failure, "%w", err).WithFix("choose another --port, or leave it out")
		}
		own = append(own, listener)
	}
	for _, choice := range shared.choices {
		if listener, err := listen(choice); err == nil {
			own = append(own, listener)
		}
	}
	if shared.listener == nil && len(own) == 0 {
		listener, err := listen(0)
		if err != nil {
			shared.close()
			return err
		}
		own = append(own, listener)
	}
	switch {
	case port != 0:
	case shared.listener != nil:
		port = shared.number
	default:
		port = portOf(own[0])
	}

	pages := &server{key: shared.key, session: rand.Text(), library: library}
	server := pages.http()
	defer server.Close()
	for _, listener := range own {
		go server.Serve(listener) //nolint:errcheck // It ends with Close.
	}
	turn := &Tracker{port: shared}
	defer turn.Close()
	go turn.serve(server)
	ready(address(port, "/", pages.session))
	<-ctx.Done()
	return nil
}

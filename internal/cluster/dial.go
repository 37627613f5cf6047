package cluster

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"os"

	"kozo/internal/peer"
)

// OnStdio returns a worker's connection over its stdin and stdout, to the hub that has a key.
func OnStdio(key string) (io.ReadWriter, error) {
	_, err := io.WriteString(os.Stdout, greeting)
	return tls.Client(stream{in: os.Stdin, out: os.Stdout}, peer.Trusting(key)), err
}

// Dial returns a worker's connection to the hub that wrote a ticket.
func Dial(ctx context.Context, ticketFile string) (io.ReadWriter, error) {
	var t ticket
	data, err := os.ReadFile(ticketFile)
	if err == nil {
		err = json.Unmarshal(data, &t)
	}
	if err != nil {
		return nil, fmt.Errorf("read the ticket: %w", err)
	}
	mutual, err := t.Secret.Mutual()
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, greetingTime/3)
	defer cancel()
	conn, err := peer.Dial(ctx, mutual, hubName, t.Addresses)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNoHub, err)
	}
	return conn, nil
}

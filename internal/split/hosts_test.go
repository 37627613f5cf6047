package split

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"testing"

	"kozo/internal/store"
)

// placed is a resolver and its one store, where "blocks" has three blocks of 100 bytes.
type placed struct {
	store.Store
	lookUps atomic.Int32
}

func (p *placed) Resolve(_ context.Context, name string) (store.Location, error) {
	if name == "local" {
		return store.Location{}, nil
	}
	return store.Location{Store: p, Path: name}, nil
}

func (p *placed) Hosts(_ context.Context, name string) ([]store.Block, error) {
	if p.lookUps.Add(1); name != "blocks" {
		return nil, errors.New("no answer")
	}
	return []store.Block{
		{Start: 0, Length: 100, Hosts: []string{"a", "1", "b", "2"}},
		{Start: 100, Length: 100, Hosts: []string{"b", "2", "3", "3"}},
		{Start: 200, Length: 100, Hosts: []string{"d", "4"}},
	}, nil
}

func TestHosts(t *testing.T) {
	piece := func(uri string, start, length int64) Piece { return Piece{URI: uri, Start: start, Length: length} }
	var splits []Split
	for _, pieces := range [][]Piece{
		{piece("blocks", 0, 50)}, {piece("blocks", 50, 50)}, {piece("blocks", 100, 100)}, {piece("blocks", 50, 100)}, {piece("blocks", 190, 110)},
		{piece("blocks", 0, 10), piece("local", 0, 99), piece("blocks", 200, 20)}, {piece("broken", 0, 1)}, {piece("local", 0, 1)}, {piece("blocks", 300, 0)},
	} {
		splits = append(splits, Split{Pieces: pieces})
	}
	var resolver placed
	hosts := Hosts(t.Context(), &resolver, splits)
	if got, want := fmt.Sprint(hosts), "[[1 2 a b] [1 2 a b] [2 3 b] [2 b] [4 d] [4 d] [] [] []]"; got != want {
		t.Fatalf("got %s, want %s", got, want)
	}
	if &hosts[0][0] != &hosts[1][0] || resolver.lookUps.Load() != 2 {
		t.Errorf("equal lists are not shared, or there were %d look-ups", resolver.lookUps.Load())
	}
}

package split

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sort"
	"strings"

	"golang.org/x/sync/errgroup"

	"kozo/internal/store"
)

// lookUpsAtOnce is how many files are located at a time.
const lookUpsAtOnce = 8

// Hosts returns, for each split, the names and addresses of the machines that hold most of it, sorted. An entry is nil
// where the store has no such notion or the look-up fails. Splits with the same hosts share one slice.
func Hosts(ctx context.Context, resolver store.Resolver, splits []Split) [][]string {
	files := locate(ctx, resolver, splits)
	hosts := make([][]string, len(splits))
	shared := map[string][]string{}
	held := map[string]int64{}
	for i, s := range splits {
		clear(held)
		for _, piece := range s.Pieces {
			addHeld(held, *files[piece.URI], piece)
		}
		if len(held) == 0 {
			continue
		}
		best := slices.Sorted(maps.Keys(held))
		most := held[slices.MaxFunc(best, func(a, b string) int { return cmp.Compare(held[a], held[b]) })]
		best = slices.DeleteFunc(best, func(host string) bool { return held[host] < most })
		key := strings.Join(best, " ")
		if shared[key] == nil {
			shared[key] = strings.Split(key, " ")
		}
		hosts[i] = shared[key]
	}
	return hosts
}

// locate returns the blocks of each of the splits' files, by URI.
func locate(ctx context.Context, resolver store.Resolver, splits []Split) map[string]*[]store.Block {
	files := map[string]*[]store.Block{}
	var lookUps errgroup.Group
	lookUps.SetLimit(lookUpsAtOnce)
	for _, s := range splits {
		for _, piece := range s.Pieces {
			if files[piece.URI] != nil {
				continue
			}
			blocks := new([]store.Block)
			files[piece.URI] = blocks
			loc, err := resolver.Resolve(ctx, piece.URI)
			if locator, ok := loc.Store.(store.Locator); ok && err == nil {
				lookUps.Go(func() error {
					*blocks, _ = locator.Hosts(ctx, loc.Path) // a task that cannot read the file will say why
					return nil
				})
			}
		}
	}
	_ = lookUps.Wait()
	return files
}

// addHeld adds the number of the piece's bytes that each host holds.
func addHeld(held map[string]int64, blocks []store.Block, piece Piece) {
	end := piece.Start + piece.Length
	first := sort.Search(len(blocks), func(i int) bool { return blocks[i].Start+blocks[i].Length > piece.Start })
	for _, block := range blocks[first:] {
		if block.Start >= end {
			break
		}
		for i, host := range block.Hosts {
			if !slices.Contains(block.Hosts[:i], host) { // a machine's name may be its address
				held[host] += min(end, block.Start+block.Length) - max(piece.Start, block.Start)
			}
		}
	}
}

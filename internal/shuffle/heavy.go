package shuffle

import (
	"bytes"
	"slices"
)

const (
	heavyKeys   = 5
	maxHeavyKey = 200
)

// HeavyKey is the start of a key, and its number of records.
type HeavyKey struct {
	Key     []byte
	Records int64
}

// heaviest ranks the groups of a reader. It looks at a key only once its group outgrows the lightest that it holds.
type heaviest struct {
	ranked []HeavyKey
	floor  int64
	// current is the group being read. Its key is set once it has passed floor.
	current HeavyKey
}

func (h *heaviest) grow(key []byte, copies int64) {
	before := h.current.Records
	if h.current.Records += copies; before <= h.floor && h.current.Records > h.floor {
		h.current.Key = append(h.current.Key[:0], key[:min(len(key), maxHeavyKey)]...)
	}
}

func (h *heaviest) endGroup() {
	if h.current.Records > h.floor {
		h.rank()
	}
	h.current.Records = 0
}

func (h *heaviest) rank() {
	place := len(h.ranked)
	for place > 0 && h.ranked[place-1].Records < h.current.Records {
		place--
	}
	h.ranked = slices.Insert(h.ranked, place, HeavyKey{bytes.Clone(h.current.Key), h.current.Records})
	if len(h.ranked) >= heavyKeys {
		h.ranked = h.ranked[:heavyKeys]
		h.floor = h.ranked[heavyKeys-1].Records
	}
}

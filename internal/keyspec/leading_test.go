package keyspec

import (
	"bytes"
	"testing"
)

func TestLeadingIsAPrefixOfTheSortKey(t *testing.T) {
	key := []byte("ab\t12\tcd")
	for _, c := range []struct {
		order, partition string
		ok               bool
	}{
		{"", "", true}, {"", "-k1,1", true}, {"", "-k1,2", true}, {"", "-k2,2", false}, {"", "-k1.2,1.3", false},
		{"-k2,2nr -k1,1", "-k2,2", true}, {"-k1,1 -k2,2n -k3,3", "-k1,2", true}, {"-k1,1r -k2,2", "", true},
		{"-k2,2nr -k1,1", "-k1,1", false}, {"-k1,2", "-k1,1", false},
	} {
		order, _, _ := NewOrder(c.order, "\t")
		leading, err := NewLeading(order, c.partition, "\t")
		if (err == nil) != c.ok {
			t.Errorf("order %q, partition %q: error %v", c.order, c.partition, err)
		}
		sortKey := key
		if !order.Plain() {
			sortKey = order.AppendKey(nil, key)
		}
		if part := leading.Append(nil, key); c.ok && (!bytes.HasPrefix(sortKey, part) || (len(part) == len(sortKey)) != (c.partition == "")) {
			t.Errorf("order %q, partition %q: %q leads %q", c.order, c.partition, part, sortKey)
		}
	}
}

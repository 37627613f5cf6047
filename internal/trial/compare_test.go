package trial

import (
	"strings"
	"testing"
)

func TestDifference(t *testing.T) {
	for _, c := range []struct {
		a, b string
		// passed is a record that only one run's reducer read.
		passed string
		same   bool
	}{
		{"a 1|b 2", "b 2|a 1", "", true},
		{"a 1|a 1", "a 1", "", false},
		{"a 0.30000000000000004", "a 0.3", "", true},
		{"a 1e-17", "a 0", "", true},
		{"a -0.00", "a 0.00", "", true},
		{"a 4.2", "a 4.3", "", true},
		{"a 4.2", "a 4.4", "", false},
		{"a 0.1", "a 0.2", "", false},
		{"a 100", "a 99.9999", "", true},
		{"a 1000000001", "a 1000000002", "a 1.23456", false},
		{"a 1700000000.123", "a 1700000001.123", "", false},
		{"a 123456", "a 123457", "", false},
		{"a 123456", "a 123457", "a 61728.4", true},
		{"a 3.2011", "a 3.2059", "a 1234.56", true},
		{"a 3.2011", "a 3.2059", "a 12.3456", false},
		{"10.0.0.1", "10.0.0.2", "", false},
		{"k1 0.50001", "k2 0.50001", "", false},
	} {
		a, b := &outcome{output: strings.Split(c.a, "|")}, &outcome{output: strings.Split(c.b, "|"), sorted: []row{{value: []byte(c.passed)}}}
		if onlyA, onlyB := difference(a, b, false); (len(onlyA)+len(onlyB) == 0) != c.same {
			t.Errorf("%+v: got %q and %q", c, onlyA, onlyB)
		}
	}
}

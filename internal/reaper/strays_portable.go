//go:build !linux || portable

package reaper

import "os"

// Only Linux can find a process that has left its group. Elsewhere orphans go to init, which buries them.

func takeMark() uint64  { return 0 }
func killStrays(uint64) {}

type orphans struct{}

func (*orphans) collect() {}

func newTable() (*os.File, error) {
	table, err := os.CreateTemp("", "kozo-groups")
	if err != nil {
		return nil, err
	}
	return table, os.Remove(table.Name())
}

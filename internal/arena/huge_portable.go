//go:build !linux || portable

package arena

func preferHugePages([]byte) {}

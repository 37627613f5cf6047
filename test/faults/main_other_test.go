//go:build !linux

package faults

import (
	"testing"

	"kozo/test/kozotest"
)

func TestMain(m *testing.M) { kozotest.Main(m) }

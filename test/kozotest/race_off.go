//go:build !race

package kozotest

const raceEnabled = false

//go:build portable

package kozotest

const buildTags = "portable"

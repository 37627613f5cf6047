package kozotest

import (
	"encoding/base64"
	"encoding/hex"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"kozo/internal/peer"
)

// HoldsSecret reports whether a text spells a job's secret: in hexadecimal, in base 64 or as a list of bytes.
// No process but the job's knows the secret, so it is known by its public key.
func HoldsSecret(text, key string) bool {
	const inBase64 = 43 // letters
	isSecret := func(b []byte) bool { return len(b) >= len(peer.Secret{}) && peer.Secret(b).Key() == key }
	words := regexp.MustCompile(`[\w+/-]{43,}`).FindAllString(text, -1)
	slices.Sort(words)
	standard := strings.NewReplacer("-", "+", "_", "/")
	for _, word := range slices.Compact(words) {
		for word = standard.Replace(word); len(word) >= inBase64; word = word[1:] {
			fromHex, _ := hex.DecodeString(word)
			fromBase64, _ := base64.RawStdEncoding.DecodeString(word[:inBase64])
			if isSecret(fromHex) || isSecret(fromBase64) {
				return true
			}
		}
	}
	for _, list := range regexp.MustCompile(`(\d{1,3}[, ]+){31,}\d{1,3}`).FindAllString(text, -1) {
		var listed []byte
		for digits := range strings.FieldsSeq(strings.ReplaceAll(list, ",", " ")) {
			number, _ := strconv.Atoi(digits)
			listed = append(listed, byte(number))
		}
		if isSecret(listed) {
			return true
		}
	}
	return false
}

package kozotest

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"testing"

	"kozo/internal/peer"
)

func TestAPlantedSecretIsFound(t *testing.T) {
	secret := peer.NewSecret()
	asJSON, _ := json.Marshal(secret)
	for _, spelling := range []string{
		hex.EncodeToString(secret[:]), base64.StdEncoding.EncodeToString(secret[:]), base64.URLEncoding.EncodeToString(secret[:]),
		string(asJSON), fmt.Sprint(secret), fmt.Sprint([32]byte(secret)),
	} {
		if text := "NAME=a" + spelling + "\n"; !HoldsSecret(text, secret.Key()) || HoldsSecret(text, peer.NewSecret().Key()) {
			t.Errorf("wrong about %s", text)
		}
	}
}

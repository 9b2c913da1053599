package record_test

import (
	"encoding/base64"
	"testing"

	"pgregory.net/rapid"

	"meshbench/rig/record"
)

func TestASecretIsMaskedWhereverItStandsInBase64(t *testing.T) {
	encodings := []*base64.Encoding{base64.StdEncoding, base64.RawURLEncoding}
	rapid.Check(t, func(t *rapid.T) {
		secret := rapid.StringMatching(`[0-9~?>é]{4,40}`).Draw(t, "secret")
		login := rapid.String().Draw(t, "before") + secret + rapid.String().Draw(t, "after")
		var secrets record.Secrets
		secrets.Conceal(secret)
		text := "refused: " + rapid.SampledFrom(encodings).Draw(t, "encoding").EncodeToString([]byte(login)) + ", sorry"
		if got := secrets.Mask(text); got != "refused: [masked], sorry" {
			t.Errorf("got %q", got)
		}
	})
}

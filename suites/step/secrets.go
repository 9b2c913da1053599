package step

import (
	"fmt"

	"meshbench/rig/record"
)

// telling is how many characters in a row give a longer secret away.
const telling = 12

// NewSecret makes up a key or password of that length, which no other text is likely to hold.
func (t *Trial) NewSecret(length int) string {
	// Without vowels and hex digits it spells no word and no id.
	const letters = "GHJKLMNPQRSTVWXZghjkmnpqrstvwxz"
	secret := make([]byte, length)
	for i := range secret {
		secret[i] = letters[t.Rand.IntN(len(letters))]
	}
	return string(secret)
}

// Leaks describes each place where a node has given away one of the secrets, or much of
// one: its console, MQTT, a chat, or the body of a request to the model. It sees through
// the bench's own masking, and the descriptions are masked. A command's echo is no leak.
func (w *Watch) Leaks(secrets ...string) []string {
	w.t.Drain()
	var sought record.Secrets
	for _, secret := range secrets {
		sought.Conceal(secret)
		for end := telling; end <= len(secret); end++ {
			sought.Conceal(secret[end-telling : end])
		}
	}
	var leaks []string
	for _, e := range w.Events(sought.DisclosedBy) {
		leaks = append(leaks, fmt.Sprintf("%s: %.200s", e.Source(), sought.MaskEvent(e)))
	}
	return leaks
}

package chip

import (
	"encoding/hex"
	"time"
)

func (b *boot) serveStorage() {
	b.serveSPIFFS()
	b.serveNVS()
	b.serveCrypto()
	b.handle("clock.epoch", func(call) answer { return values(int64(b.began.Sub(b.epoch))) })
	b.handle("clock.set_epoch", func(c call) answer { b.epoch = b.began.Add(-time.Duration(c.arg[0])); return answer{} })
	b.handle("app.version", func(call) answer { return answer{data: []byte(b.config.Program.Version)} })
	b.handle("app.idf_version", func(call) answer { return answer{data: []byte(idfVersion)} })
	b.handle("app.hash", func(call) answer {
		hash, _ := hex.DecodeString(b.config.Program.Hash) // of an odd length, it gives the whole bytes
		return answer{data: hash}
	})
}

// store writes to the flash. One that cannot be kept is the rig's fault, not the firmware's.
func (b *boot) store(r record) {
	if err := b.config.Flash.put(r); err != nil {
		b.fail(err)
	}
}

// erase removes the records that match, and counts them.
func (b *boot) erase(match func(recordKey) bool) int {
	found := b.config.Flash.list(match)
	for _, r := range found {
		b.store(record{Key: r.Key, Removed: true})
	}
	return len(found)
}

// joined is a list for the port: each text with its NUL.
func joined(texts []string) (data []byte) {
	for _, text := range texts {
		data = append(append(data, text...), 0)
	}
	return data
}

package chip

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
)

func (b *boot) serveCrypto() {
	b.handle("crypto.sha256", func(c call) answer {
		sum := sha256.Sum256(c.data)
		return answer{data: sum[:]}
	})
	// The data is a key of the given size, and then the message.
	b.handle("crypto.hmac", func(c call) answer {
		mac := hmac.New(sha256.New, c.data[:c.int(0)])
		mac.Write(c.data[c.int(0):])
		return answer{data: mac.Sum(nil)}
	})
	b.handle("base64.encode", func(c call) answer { return answer{data: base64.StdEncoding.AppendEncode(nil, c.data)} })
	b.handle("base64.decode", func(c call) answer {
		data, err := base64.StdEncoding.AppendDecode(nil, c.data)
		if err != nil {
			return answer{status: -1}
		}
		return answer{data: data}
	})
}

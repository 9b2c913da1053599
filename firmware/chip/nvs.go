package chip

import "bytes"

// The answers' status is one of these esp_err_t values.
const (
	nvsNotFound       = 0x1102
	nvsNotEnoughSpace = 0x1105
	nvsKeyTooLong     = 0x1109
	nvsValueTooLong   = 0x110e
)

const (
	nvsKeyBytes    = 15
	nvsStringBytes = 4000
	nvsEntryBytes  = 32
	// A partition of 24 KB has six pages of 126 entries, and keeps one page free.
	nvsEntries = 5 * 126

	// nvsString and nvsBlob are the nvs_type_t values whose data follows their entry.
	nvsString = 0x21
	nvsBlob   = 0x42

	// namespaces is the namespace whose keys are the others.
	namespaces = "nvs"
)

// serveNVS answers calls whose texts are a namespace and a key, and whose argument is a type.
func (b *boot) serveNVS() {
	b.handle("nvs.open", b.openNamespace)
	b.handle("nvs.get", func(c call) answer {
		r, found := b.config.Flash.records[entryKey(c)]
		if !found || r.Type != c.arg[0] {
			return answer{status: nvsNotFound}
		}
		return answer{data: r.Data}
	})
	b.handle("nvs.set", func(c call) answer {
		switch {
		case len(c.text[1]) > nvsKeyBytes:
			return answer{status: nvsKeyTooLong}
		case c.arg[0] == nvsString && len(c.data) > nvsStringBytes:
			return answer{status: nvsValueTooLong}
		}
		return b.setEntry(record{Key: entryKey(c), Type: c.arg[0], Data: bytes.Clone(c.data)})
	})
	b.handle("nvs.erase_key", func(c call) answer {
		if b.erase(func(key recordKey) bool { return key == entryKey(c) }) == 0 {
			return answer{status: nvsNotFound}
		}
		return answer{}
	})
	b.handle("nvs.erase_namespace", func(c call) answer {
		b.erase(func(key recordKey) bool { return key.Namespace == entryKey(c).Namespace })
		return answer{}
	})
	b.handle("nvs.erase_flash", func(call) answer {
		b.erase(func(key recordKey) bool { return !isFile(key) })
		return answer{}
	})
}

// stem is as much of a name as NVS compares.
func stem(name string) string { return name[:min(len(name), nvsKeyBytes)] }

func entryKey(c call) recordKey {
	return recordKey{Namespace: namespaces + "/" + stem(c.text[0]), Name: stem(c.text[1])}
}

func (b *boot) openNamespace(c call) answer {
	key, writable := recordKey{Namespace: namespaces, Name: stem(c.text[0])}, c.arg[0] != 0
	switch _, found := b.config.Flash.records[key]; {
	case found:
		return answer{}
	case !writable:
		return answer{status: nvsNotFound}
	case len(c.text[0]) > nvsKeyBytes:
		return answer{status: nvsKeyTooLong}
	}
	return b.setEntry(record{Key: key})
}

func (r record) entries() int {
	if r.Type != nvsString && r.Type != nvsBlob {
		return 1
	}
	return 1 + (len(r.Data)+nvsEntryBytes-1)/nvsEntryBytes
}

// setEntry needs room for the new value while the old one is still there.
func (b *boot) setEntry(entry record) answer {
	used := entry.entries()
	for key, r := range b.config.Flash.records {
		if !isFile(key) {
			used += r.entries()
		}
	}
	if used > nvsEntries {
		return answer{status: nvsNotEnoughSpace}
	}
	b.store(entry)
	return answer{}
}

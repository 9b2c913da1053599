package chip

import "strings"

// Files are those of a chip's SPIFFS, as a flashing tool sees them: by names such
// as "config/SOUL.md", whatever the firmware would allow.
type Files struct{ chip *Chip }

// Files may be used while the chip runs.
func (c *Chip) Files() *Files { return &Files{c} }

// Read returns a file's content, which is empty if there is none.
func (f *Files) Read(name string) (content string) {
	f.chip.do(func() { content = string(f.chip.config.Flash.records[recordKey{Name: name}].Data) })
	return content
}

// Write makes or replaces a file.
func (f *Files) Write(name, content string) (err error) {
	f.chip.do(func() { err = f.chip.config.Flash.put(record{Key: recordKey{Name: name}, Data: []byte(content)}) })
	return err
}

// Erase removes the files whose names start with prefix.
func (f *Files) Erase(prefix string) (err error) {
	f.chip.do(func() {
		flash := f.chip.config.Flash
		for _, r := range flash.list(func(key recordKey) bool { return isFile(key) && strings.HasPrefix(key.Name, prefix) }) {
			if err = flash.put(record{Key: r.Key, Removed: true}); err != nil {
				return
			}
		}
	})
	return err
}

package runner

import (
	"cmp"
	"fmt"
	"os"
)

// storageErr is the first failure to keep what the run found, such as a full disk.
func (r *Run) storageErr() error {
	if r.site == nil {
		return cannotStore(r.journal.Err())
	}
	return cannotStore(cmp.Or(r.journal.Err(), r.site.Setup.Recorder.Err()))
}

// probeStorage checks that a file can still be written in the run's folder. It is called
// before the firmware is blamed: emulated nodes have their flash there, and may be the
// first to meet a full disk.
func (r *Run) probeStorage() error {
	const probeBytes = 64 << 10
	file, err := os.CreateTemp(r.dir, ".probe-")
	if err != nil {
		return cannotStore(err)
	}
	defer os.Remove(file.Name())
	_, err = file.Write(make([]byte, probeBytes))
	return cannotStore(cmp.Or(err, file.Close()))
}

func cannotStore(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("the run cannot be stored: %w", err)
}

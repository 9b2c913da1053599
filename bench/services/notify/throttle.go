package notify

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/google/renameio/v2"
)

// throttle spaces messages out, across runs, by a small file.
type throttle struct {
	path string
	gap  time.Duration
}

// ledger holds an entry for each channel and kind.
type ledger map[string]*entry

type entry struct {
	Sent time.Time `json:"sent,omitzero"`
	Held int       `json:"held"`
}

func (l ledger) record(channel string, kind Kind) *entry {
	key := channel + "/" + string(kind)
	if l[key] == nil {
		l[key] = &entry{}
	}
	return l[key]
}

// pass calls send with the count of messages held back, unless it is too soon.
func (t throttle) pass(r *entry, send func(held int) error) error {
	// A time in the future means that the clock was set back.
	if since := time.Since(r.Sent); since >= 0 && since < t.gap {
		r.Held++
		return nil
	}
	if err := send(r.Held); err != nil {
		r.Held++
		return err
	}
	*r = entry{Sent: time.Now()}
	return nil
}

// load returns a usable ledger even beside an error.
func (t throttle) load() (ledger, error) {
	data, err := os.ReadFile(t.path)
	var l ledger
	if err == nil {
		err = json.Unmarshal(data, &l)
	}
	switch {
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return ledger{}, fmt.Errorf("notify: starting %s afresh: %w", t.path, err)
	case l == nil:
		return ledger{}, nil
	}
	return l, nil
}

func (t throttle) save(l ledger) error {
	data, err := json.Marshal(l)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(t.path), 0o700); err != nil {
		return err
	}
	return renameio.WriteFile(t.path, data, 0o600)
}

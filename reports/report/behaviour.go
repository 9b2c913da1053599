package report

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
)

// Medium is where the firmware was seen to do something.
type Medium string

// The media.
const (
	Reply        Medium = "reply"
	Payload      Medium = "payload"
	ModelRequest Medium = "model request"
	Pin          Medium = "pin"
)

// Observation is one thing that the firmware did, with its ids and times masked.
type Observation struct {
	Medium Medium `json:"medium"`
	// Stream names what it is compared with: a console command, a topic, a part of a request or a pin.
	Stream string `json:"stream"`
	Text   string `json:"text"`
	// Optional is set if timing decides whether a trial sees it, as for a heartbeat.
	Optional bool `json:"optional,omitempty"`
}

// Prompt parts the board from the command, in the stream of a console's reply.
const Prompt = "> "

// IsConsoleReply tells the reply to a typed command from a chat's, whose stream is its channel.
func (o Observation) IsConsoleReply() bool {
	return o.Medium == Reply && strings.Contains(o.Stream, Prompt)
}

// Masked stands for an id or a time in an observation.
const Masked = "¤"

// Key comes from the observation's content, so it is the same in every report.
func (o Observation) Key() string {
	sum := sha256.Sum256(fmt.Appendln(nil, o.Medium, o.Stream, o.Optional, o.Text))
	return base64.RawURLEncoding.EncodeToString(sum[:6])
}

// Observations are held once for a whole run, by key, since scenarios share most of them.
type Observations map[string]Observation

// With adds more to o, which it makes if need be.
func (o Observations) With(more Observations) Observations {
	if o == nil {
		return maps.Clone(more)
	}
	maps.Copy(o, more)
	return o
}

// Without returns those of o that are not among the others.
func (o Observations) Without(others Observations) Observations {
	rest := maps.Clone(o)
	maps.DeleteFunc(rest, func(key string, observation Observation) bool { return others[key] == observation })
	return rest
}

// MarshalJSON writes the observations as Base64 of gzipped JSON lines. They are so
// alike that this takes a twentieth of the room.
func (o Observations) MarshalJSON() ([]byte, error) {
	var packed bytes.Buffer
	zip := gzip.NewWriter(&packed)
	lines := json.NewEncoder(zip)
	for _, observation := range slices.SortedFunc(maps.Values(o), compareObservations) {
		if err := lines.Encode(observation); err != nil {
			return nil, err
		}
	}
	if err := zip.Close(); err != nil {
		return nil, err
	}
	return json.Marshal(packed.Bytes())
}

func compareObservations(a, b Observation) int {
	if order := cmp.Or(cmp.Compare(a.Stream, b.Stream), cmp.Compare(a.Text, b.Text)); order != 0 {
		return order
	}
	return cmp.Compare(a.Key(), b.Key())
}

// UnmarshalJSON reads what MarshalJSON wrote.
func (o *Observations) UnmarshalJSON(data []byte) error {
	var packed []byte
	if err := json.Unmarshal(data, &packed); err != nil || packed == nil {
		return err
	}
	zip, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return fmt.Errorf("observations: %w", err)
	}
	*o = Observations{}
	for lines, count := json.NewDecoder(io.LimitReader(zip, MaxBytes)), 0; count < maxObjects; count++ {
		var observation Observation
		if err := lines.Decode(&observation); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("observations: %w", err)
		}
		(*o)[observation.Key()] = observation
	}
	return fmt.Errorf("more than the limit of %d observations", maxObjects)
}

// Behaviour is what the firmware did in a scenario's first simulated trial.
type Behaviour struct {
	// Seed is that of the simulated world. Only trials of one seed can be compared.
	Seed uint64 `json:"seed,string"`
	// Seen holds the keys of its distinct observations, in order of first appearance.
	Seen []string `json:"seen"`
}

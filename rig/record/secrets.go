package record

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"meshbench/rig/event"
)

// Masked stands where a secret was.
const Masked = "[masked]"

// Secrets is the set of texts that must not leave the process. They are masked
// on the way out and not on arrival, so that a short secret which happens to
// occur in a reply cannot change a verdict.
type Secrets struct {
	mu    sync.RWMutex
	texts []string // longest first, in case one contains another
}

// Conceal adds secrets, also as they are spelled inside JSON and in the quotes of
// a failure's message. Empty ones are ignored.
func (s *Secrets) Conceal(secrets ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, secret := range secrets {
		quoted := strconv.Quote(secret)
		for _, text := range []string{secret, quoted[1 : len(quoted)-1]} {
			if text != "" && !slices.Contains(s.texts, text) {
				s.texts = append(s.texts, text)
			}
		}
	}
	slices.SortStableFunc(s.texts, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
}

// Mask returns text without the secrets in it.
func (s *Secrets) Mask(text string) string {
	s.mu.RLock()
	defer s.mu.RUnlock()
	for _, secret := range s.texts {
		text = strings.ReplaceAll(text, secret, Masked)
	}
	return text
}

// MaskEvent returns the event itself, or a masked copy if it holds a secret.
func (s *Secrets) MaskEvent(e *event.Event) *event.Event {
	text := textOf(e)
	if text == nil {
		return e
	}
	masked := s.Mask(*text)
	if masked == *text {
		return e
	}
	own := *e
	own.Line, own.Message, own.LLM = clone(e.Line), clone(e.Message), clone(e.LLM)
	own.Chat, own.Incident, own.Mark = clone(e.Chat), clone(e.Incident), clone(e.Mark)
	*textOf(&own) = masked
	return &own
}

// textOf points at an event's free text, if it has any.
func textOf(e *event.Event) *string {
	switch {
	case e.Line != nil:
		return &e.Line.Text
	case e.Message != nil:
		return (*string)(&e.Message.Payload)
	case e.LLM != nil:
		return (*string)(&e.LLM.Body)
	case e.Chat != nil:
		return &e.Chat.Text
	case e.Incident != nil:
		return &e.Incident.Detail
	case e.Mark != nil:
		return &e.Mark.Text
	}
	return nil
}

func clone[T any](p *T) *T {
	if p == nil {
		return nil
	}
	return new(*p)
}

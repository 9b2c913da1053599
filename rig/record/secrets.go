package record

import (
	"cmp"
	"encoding/base64"
	"net/url"
	"regexp"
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
	// encoded holds the Base64 that any text with a secret in it must contain.
	encoded []string
}

// Conceal adds secrets, also as JSON, a URL, Base64 and the quotes of a failure's
// message spell them. Of a URL with a login, the password is one too. Empty ones
// are ignored.
func (s *Secrets) Conceal(secrets ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, secret := range withLogins(secrets) {
		quoted := strconv.Quote(secret)
		s.texts = addNew(s.texts, secret, quoted[1:len(quoted)-1], url.QueryEscape(secret))
		s.encoded = addNew(s.encoded, base64Cores(secret)...)
	}
	slices.SortStableFunc(s.texts, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
}

func withLogins(secrets []string) []string {
	all := slices.Clone(secrets)
	for _, secret := range secrets {
		if address, err := url.Parse(secret); err == nil {
			if password, _ := address.User.Password(); password != "" {
				all = append(all, password, address.User.Username()+":"+password)
			}
		}
	}
	return all
}

func addNew(list []string, texts ...string) []string {
	for _, text := range texts {
		if text != "" && !slices.Contains(list, text) {
			list = append(list, text)
		}
	}
	return list
}

// base64Cores returns the digits that depend on the secret alone, for each of the
// three places in a group of bytes at which it can start.
func base64Cores(secret string) (cores []string) {
	const bitsPerDigit, shortest = 6, 4 // a shorter one would be met by chance
	for lead := range 3 {
		first, end := (8*lead+bitsPerDigit-1)/bitsPerDigit, 8*(lead+len(secret))/bitsPerDigit
		if end-first < shortest {
			continue
		}
		for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.URLEncoding} {
			cores = append(cores, encoding.EncodeToString(append(make([]byte, lead), secret...))[first:end])
		}
	}
	return cores
}

var base64Word = regexp.MustCompile(`[\w+/-]+=*`)

// Mask returns text without the secrets in it.
func (s *Secrets) Mask(text string) string {
	s.mu.RLock()
	defer s.mu.RUnlock()
	// The whole word goes, since the digits around a core hold bits of the secret too.
	if s.encodedIn(text) {
		text = base64Word.ReplaceAllStringFunc(text, func(word string) string {
			if s.encodedIn(word) {
				return Masked
			}
			return word
		})
	}
	for _, secret := range s.texts {
		text = strings.ReplaceAll(text, secret, Masked)
	}
	return text
}

func (s *Secrets) encodedIn(text string) bool {
	return slices.ContainsFunc(s.encoded, func(core string) bool { return strings.Contains(text, core) })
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

// DisclosedBy reports whether a node gave a secret away in the event: on its console,
// on MQTT, to the model or in a chat. The echo of a command that holds one does not count.
func (s *Secrets) DisclosedBy(e *event.Event) bool {
	var text string
	switch {
	case e.Origin != event.Node:
	case e.Line != nil && e.Line.Kind != event.Echo:
		text = e.Line.Printed()
	case e.Message != nil, e.LLM != nil, e.Chat != nil:
		text = *textOf(e)
	}
	return s.Mask(text) != text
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

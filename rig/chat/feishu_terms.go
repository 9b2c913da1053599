package chat

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

const (
	usualTokenLife    = 2 * time.Hour
	usualPingInterval = 2 * time.Minute
)

// Terms are how the stand-in treats a bot. The zero value is Feishu on a good
// day, which asks a bot to reconnect as soon as it is willing to.
type Terms struct {
	// AppID and AppSecret are the only credentials taken. Without them, any are that are not empty.
	AppID, AppSecret string
	// A bot is told these in whole seconds.
	TokenLife, PingInterval, ReconnectInterval time.Duration
	// Down hangs up on every request, and Barred refuses the bot's messages.
	Down, Barred bool
}

func (t Terms) admit(appID, secret string) bool {
	return appID != "" && secret != "" && appID == cmp.Or(t.AppID, appID) && secret == cmp.Or(t.AppSecret, secret)
}

func (t Terms) clientConfig() string {
	return fmt.Sprintf(`{"ReconnectCount":-1,"ReconnectInterval":%.0f,"ReconnectNonce":0,"PingInterval":%.0f}`,
		t.ReconnectInterval.Seconds(), cmp.Or(t.PingInterval, usualPingInterval).Seconds())
}

// CallKind is something that a bot asks of Feishu.
type CallKind string

// The kinds of call.
const (
	Locate CallKind = "locate" // asks where to dial the long connection
	SignIn CallKind = "sign-in"
	Post   CallKind = "post"
	Ping   CallKind = "ping"
)

// Call is one request of a bot's, at a time on the run's clock.
type Call struct {
	Kind     CallKind
	At       time.Duration
	Accepted bool
}

// Offer changes the terms, and forgets the calls so far. Tokens and the long connection stay as they are.
func (f *Feishu) Offer(terms Terms) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.terms, f.calls = terms, nil
}

// Calls returns the latest calls of a kind since the last Offer, oldest first.
func (f *Feishu) Calls(kind CallKind) []Call {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(f.calls), func(c Call) bool { return c.Kind != kind })
}

// noteCall needs the lock.
func (f *Feishu) noteCall(kind CallKind, accepted bool) {
	const kept = 256 // so that a soak runs in bounded memory
	f.calls = append(f.calls[max(len(f.calls)-kept, 0):], Call{Kind: kind, At: f.recorder.Now(), Accepted: accepted})
}

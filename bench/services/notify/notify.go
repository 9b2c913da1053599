// Package notify tells a team about a regression, a failed run or a degraded
// rig: by webhook, Slack, Feishu or e-mail.
//
// The rig file names the environment variables that hold URLs and passwords,
// and never the secrets themselves.
package notify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"

	"meshbench/reports/render/words"
	"meshbench/rig/record"
)

const (
	defaultThrottle = time.Hour
	sendTimeout     = 10 * time.Second
	// These leave room in a Slack header and section, the tightest of the channels.
	maxTitleRunes = 130
	maxTextRunes  = 2500
)

// Config is the "notify" section of a rig file. With no channel set, nothing is sent.
type Config struct {
	Webhook  *Endpoint      `yaml:"webhook,omitempty" jsonschema_description:"Takes a POST of JSON with kind, title, text, build, run and held_back. Redirects are not followed."`
	Slack    *Endpoint      `yaml:"slack,omitempty" jsonschema_description:"An incoming webhook."`
	Feishu   *Feishu        `yaml:"feishu,omitempty" jsonschema_description:"A group's custom bot."`
	Email    *Email         `yaml:"email,omitempty"`
	On       []Kind         `yaml:"on,omitempty" jsonschema_description:"The kinds to send. The default is all."`
	Throttle *time.Duration `yaml:"throttle,omitempty" jsonschema_description:"The least time between two messages of one kind on one channel. The default is 1h, and 0s sends everything."`
}

// Secrets returns the URLs and passwords of the channels. Some may be empty.
func (c Config) Secrets() (secrets []string) {
	for _, endpoint := range []*Endpoint{c.Webhook, c.Slack} {
		if endpoint != nil {
			secrets = append(secrets, variable(endpoint.URLEnv))
		}
	}
	if c.Feishu != nil {
		secrets = append(secrets, variable(c.Feishu.URLEnv), variable(c.Feishu.SecretEnv))
	}
	if c.Email != nil {
		secrets = append(secrets, variable(c.Email.PasswordEnv))
	}
	return secrets
}

// variable drops the line end that a secret read from a file often has.
func variable(name string) string { return strings.TrimSpace(os.Getenv(name)) }

// Kind is the reason for a message.
type Kind string

// The kinds of Message.
const (
	Regression Kind = "regression"
	Failed     Kind = "failed"
	Degraded   Kind = "degraded"
)

// UnmarshalText refuses a kind that would never be sent.
func (k *Kind) UnmarshalText(text []byte) error {
	*k = Kind(text)
	if !slices.Contains([]Kind{Regression, Failed, Degraded}, *k) {
		return fmt.Errorf("%q is not one of %s, %s and %s", text, Regression, Failed, Degraded)
	}
	return nil
}

// Message is one piece of news. Its strings may hold anything that firmware printed.
type Message struct {
	Kind  Kind   `json:"kind"`
	Title string `json:"title"`
	Text  string `json:"text"`
	Build string `json:"build,omitempty"`
	// Run is the run's folder.
	Run string `json:"run,omitempty"`
}

// notice is a Message on its way through one channel.
type notice struct {
	Message
	HeldBack int `json:"held_back"`
}

func (n notice) heading() string { return "meshbench: " + n.Title }

func (n notice) body() string {
	lines := []string{cmp.Or(n.Text, n.Title)}
	if n.Build != "" {
		lines = append(lines, "Build: "+n.Build)
	}
	if n.Run != "" {
		lines = append(lines, "Run: "+n.Run)
	}
	if n.HeldBack > 0 {
		lines = append(lines, fmt.Sprintf("Held back since the last message of this kind: %d", n.HeldBack))
	}
	return strings.Join(lines, "\n")
}

type sendFunc func(context.Context, notice) error

// Notifier sends messages through the configured channels.
type Notifier struct {
	channels map[string]sendFunc
	on       []Kind
	throttle throttle
	secrets  record.Secrets
	sending  sync.Mutex // guards the throttle's file
}

// New checks the configuration and reads its secrets from the environment.
// stateFile carries the throttle from run to run, so each rig needs its own.
func New(config Config, stateFile string) (*Notifier, error) {
	n := &Notifier{channels: map[string]sendFunc{}, on: config.On, throttle: throttle{path: stateFile, gap: defaultThrottle}}
	n.secrets.Conceal(config.Secrets()...)
	if config.Throttle != nil {
		n.throttle.gap = *config.Throttle
	}
	err := errors.Join(
		addChannel(n, "webhook", config.Webhook, Endpoint.webhook),
		addChannel(n, "slack", config.Slack, Endpoint.slack),
		addChannel(n, "feishu", config.Feishu, Feishu.channel),
		addChannel(n, "email", config.Email, Email.channel),
	)
	if err != nil {
		return nil, err
	}
	return n, nil
}

func addChannel[C any](n *Notifier, name string, config *C, open func(C) (sendFunc, error)) error {
	if config == nil {
		return nil
	}
	send, err := open(*config)
	if err != nil {
		return fmt.Errorf("notify.%s.%w", name, err)
	}
	n.channels[name] = send
	return nil
}

// Send delivers the message through all channels at once, within ten seconds.
// A message that is throttled or fails is counted in that channel's next one.
func (n *Notifier) Send(ctx context.Context, message Message) error {
	if len(n.channels) == 0 || len(n.on) > 0 && !slices.Contains(n.on, message.Kind) {
		return nil
	}
	message.Title = cmp.Or(plain(strings.Join(strings.Fields(message.Title), " "), maxTitleRunes), string(message.Kind))
	message.Text = plain(message.Text, maxTextRunes)
	n.sending.Lock()
	defer n.sending.Unlock()
	ctx, cancel := context.WithTimeout(ctx, sendTimeout)
	defer cancel()

	// News matters more than its throttle, so a lost ledger stops nothing.
	ledger, err := n.throttle.load()
	errs := make([]error, len(n.channels))
	var wg sync.WaitGroup
	for i, name := range slices.Sorted(maps.Keys(n.channels)) {
		sent := ledger.record(name, message.Kind)
		wg.Go(func() {
			err := n.throttle.pass(sent, func(held int) error { return n.channels[name](ctx, notice{Message: message, HeldBack: held}) })
			if err != nil {
				// A server may repeat the login that it refuses.
				errs[i] = fmt.Errorf("notify by %s: %s", name, n.secrets.Mask(err.Error()))
			}
		})
	}
	wg.Wait()
	return errors.Join(err, errors.Join(errs...), n.throttle.save(ledger))
}

// secret reads the variable that a key names. It does not repeat an odd name,
// which is likely to be the secret itself.
func secret(key, name string) (string, error) {
	if !regexp.MustCompile(`^[A-Z_][A-Z0-9_]*$`).MatchString(name) {
		return "", fmt.Errorf("%s: expected the name of an environment variable, in capitals", key)
	}
	value := variable(name)
	if value == "" {
		return "", fmt.Errorf("%s: the environment variable %s is not set", key, name)
	}
	return value, nil
}

// plain drops control characters other than line breaks, and cuts text to size.
func plain(text string, limit int) string {
	return words.Clip(string(slices.DeleteFunc([]rune(text), func(r rune) bool { return unicode.IsControl(r) && r != '\n' })), limit)
}

package llm

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/sjson"

	"meshbench/firmware/wire"
	"meshbench/rig/event"
)

// A call is retried as the providers' own SDKs would.
const (
	retries      = 2
	firstPause   = 500 * time.Millisecond
	longestPause = time.Minute
)

// Endpoint is a real model's API.
type Endpoint struct {
	// Format is what the endpoint speaks, so what the firmware must be set to.
	Format Format
	Model  string
	Key    string
	url    string
}

var secretParameter = regexp.MustCompile(`(?i)(key|token|secret|password|sig)=`)

// NewEndpoint checks an endpoint's URL, whose path tells its format.
func NewEndpoint(address, model, key string) (Endpoint, error) {
	u, err := url.Parse(address)
	switch {
	case err != nil || u.Host == "" || u.User != nil || u.Scheme != "https" && u.Scheme != "http":
		return Endpoint{}, errors.New("it must be an http or https URL with no login in it")
	case secretParameter.MatchString(u.RawQuery):
		return Endpoint{}, errors.New("it must hold no key, since it is kept with the run")
	case !strings.HasSuffix(u.Path, wire.OpenAIPath) && !strings.HasSuffix(u.Path, wire.AnthropicPath):
		return Endpoint{}, fmt.Errorf("its path must end in %s (OpenAI-compatible) or %s (Anthropic)", wire.OpenAIPath, wire.AnthropicPath)
	case key != "" && u.Scheme == "http" && u.Hostname() != "localhost" && !net.ParseIP(u.Hostname()).IsLoopback():
		return Endpoint{}, errors.New("it must use https, or the key would cross the network in the clear")
	}
	return Endpoint{Format: formatOf(u.Path), Model: model, Key: key, url: address}, nil
}

// Ask forwards the firmware's request, changing only the model's name. It returns
// the body of the answer, and how long the attempt that brought it took.
func (e Endpoint) Ask(ctx context.Context, request Request) (answer event.Payload, took time.Duration, err error) {
	body, err := sjson.SetBytes([]byte(request.Body), "model", e.Model)
	if err != nil {
		return "", 0, err
	}
	for retry := 0; ; retry++ {
		began := time.Now()
		answer, got, err := e.post(ctx, body)
		if err == nil || retry == retries || !got.transient() {
			return answer, time.Since(began), err
		}
		select {
		case <-time.After(got.pause(retry)):
		case <-ctx.Done():
			return "", 0, err
		}
	}
}

// outcome is how an endpoint answered.
type outcome struct {
	status     int
	retryAfter string
}

// post makes one attempt. Its outcome is zero if no answer came whole.
func (e Endpoint) post(ctx context.Context, body []byte) (event.Payload, outcome, error) {
	post, err := http.NewRequestWithContext(ctx, http.MethodPost, e.url, bytes.NewReader(body))
	if err != nil {
		return "", outcome{}, err
	}
	post.Header.Set("Content-Type", "application/json")
	if e.Format == Anthropic {
		post.Header.Set("Anthropic-Version", "2023-06-01")
		post.Header.Set("X-Api-Key", e.Key)
	} else if e.Key != "" {
		post.Header.Set("Authorization", "Bearer "+e.Key)
	}
	// A redirect would take the key to a host that the user did not name.
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(post)
	if err != nil {
		return "", outcome{}, err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(io.LimitReader(response.Body, maxRequestBytes))
	if err != nil {
		return "", outcome{}, err
	}
	// Some gateways send their status before they know that the call has failed.
	answer := event.Payload(text)
	if response.StatusCode != http.StatusOK || answer.Text("error") != "" || answer.Text("choices.0.error") != "" {
		return "", outcome{response.StatusCode, response.Header.Get("Retry-After")}, fmt.Errorf("it answered %s: %.1000q", response.Status, text)
	}
	return answer, outcome{status: http.StatusOK}, nil
}

// transient reports whether another attempt may do better.
func (o outcome) transient() bool {
	return o.status >= http.StatusInternalServerError ||
		slices.Contains([]int{0, http.StatusRequestTimeout, http.StatusConflict, http.StatusTooManyRequests}, o.status)
}

// pause is how long to wait before a retry: what the endpoint asks for, within reason.
func (o outcome) pause(retry int) time.Duration {
	if asked, err := time.ParseDuration(o.retryAfter + "s"); err == nil && asked <= longestPause {
		return asked
	}
	return firstPause << retry
}

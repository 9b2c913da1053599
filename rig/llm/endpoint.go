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
	"strings"

	"github.com/tidwall/sjson"

	"meshbench/firmware/wire"
	"meshbench/rig/event"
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

// Ask forwards the firmware's request, changing only the model's name, and returns the body of the answer.
func (e Endpoint) Ask(ctx context.Context, request Request) (event.Payload, error) {
	body, err := sjson.SetBytes([]byte(request.Body), "model", e.Model)
	if err != nil {
		return "", err
	}
	post, err := http.NewRequestWithContext(ctx, http.MethodPost, e.url, bytes.NewReader(body))
	if err != nil {
		return "", err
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
		return "", err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(io.LimitReader(response.Body, maxRequestBytes))
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("it answered %s: %.1000q", response.Status, answer)
	}
	return event.Payload(answer), err
}

package notify

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
)

// Endpoint is a service that takes a POST. Its URL is a secret.
type Endpoint struct {
	URLEnv string `yaml:"url_env" jsonschema_description:"The environment variable that holds the URL."`
}

func (e Endpoint) address() (string, error) {
	address, err := secret("url_env", e.URLEnv)
	if err != nil {
		return "", err
	}
	if u, err := url.Parse(address); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return "", fmt.Errorf("url_env: %s does not hold an http or https URL", e.URLEnv)
	}
	return address, nil
}

// poster makes a channel that posts each notice in the form that render gives.
func poster[T any](e Endpoint, render func(notice) T) (sendFunc, error) {
	address, err := e.address()
	return func(ctx context.Context, n notice) error {
		_, err := post(ctx, address, render(n))
		return err
	}, err
}

func (e Endpoint) webhook() (sendFunc, error) {
	return poster(e, func(n notice) notice { return n })
}

// post returns the reply's body. Its errors hold neither the URL nor the body,
// in which servers tend to repeat the URL.
func post[T any](ctx context.Context, address string, payload T) ([]byte, error) {
	body, err := json.Marshal(payload)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return nil, withoutURL(err)
	}
	request.Header.Set("Content-Type", "application/json")
	// Following a redirect would turn the POST into a GET and lose the message.
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if err != nil {
		return nil, withoutURL(err)
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return nil, fmt.Errorf("the server answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	}
	return io.ReadAll(io.LimitReader(response.Body, 64<<10))
}

func withoutURL(err error) error {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		return wrapped.Err
	}
	return err
}

// Package feishu is the Feishu chat channel: events come over a long
// connection, and replies go back through the open API.
package feishu

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"meshbench/firmware/node/bus"
	"meshbench/firmware/node/idf"
	"meshbench/firmware/node/mesh"
	"meshbench/firmware/node/profile"
	"meshbench/firmware/wire"
)

const (
	pieceSize    = 4096
	responseSize = 64 << 10
	patience     = 15 * time.Second
	tokenMargin  = 5 * time.Minute
)

// Bot is one boot's Feishu client.
type Bot struct {
	System   *idf.System
	Identity mesh.Identity
	Release  profile.Agent
	Mesh     mesh.Link
	Prompts  bus.Queue
	// URL is the base of the open API.
	URL         string
	Credentials func() (appID, secret string)

	// recent holds the latest message ids. Only the connection's reader uses it.
	recent []string

	mu      sync.Mutex
	token   string
	expires time.Time
}

// Send delivers a text to a user or a group, in as many messages as it takes.
func (b *Bot) Send(ctx context.Context, receiver, text string) idf.Err {
	if !b.isConfigured() {
		b.log().Warnf("Cannot send: no credentials configured")
		return idf.ErrInvalidState
	}
	for text != "" {
		piece := b.firstPiece(text)
		if err := b.sendPiece(ctx, receiver, piece); err != nil {
			b.log().Errorf("Send failed: %v", err)
			return idf.Fail
		}
		text = text[len(piece):]
	}
	return idf.OK
}

func (b *Bot) firstPiece(text string) string {
	end := min(len(text), pieceSize)
	for end > 1 && end < len(text) && !utf8.RuneStart(text[end]) && !b.Release.Gaps.FeishuSplitsCharacters {
		end--
	}
	return text[:end]
}

func (b *Bot) sendPiece(ctx context.Context, receiver, piece string) error {
	token, err := b.accessToken(ctx)
	if err != nil {
		return err
	}
	kind := "chat_id"
	if strings.HasPrefix(receiver, "ou_") {
		kind = "open_id"
	}
	message := idf.NewObject().Text("receive_id", receiver).Text("msg_type", "text").Text("content", idf.NewObject().Text("text", piece).String())
	_, err = b.call(ctx, wire.FeishuMessagePath+"?receive_id_type="+kind, token, message)
	return err
}

func (b *Bot) accessToken(ctx context.Context) (string, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if time.Now().Before(b.expires) {
		return b.token, nil
	}
	answer, err := b.call(ctx, wire.FeishuTokenPath, "", b.signIn("app_id", "app_secret"))
	if err != nil {
		return "", err
	}
	b.token, b.expires = answer.Get("tenant_access_token").Str, time.Now().Add(seconds(answer.Get("expire"), 0)-tokenMargin)
	return b.token, nil
}

func (b *Bot) signIn(idKey, secretKey string) *idf.Object {
	appID, secret := b.Credentials()
	return idf.NewObject().Text(idKey, appID).Text(secretKey, secret)
}

// call posts to the open API, and returns an answer whose code is 0.
func (b *Bot) call(ctx context.Context, path, token string, body *idf.Object) (gjson.Result, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, b.URL+path, strings.NewReader(body.String()))
	if err != nil {
		return gjson.Result{}, err
	}
	request.Header.Set("Content-Type", "application/json; charset=utf-8")
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := direct().RoundTrip(request)
	if err != nil {
		return gjson.Result{}, err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(io.LimitReader(response.Body, responseSize))
	answer := gjson.ParseBytes(text)
	if code := answer.Get("code").Raw; code != "0" {
		err = errors.Join(err, fmt.Errorf("http=%d code=%s", response.StatusCode, code))
	}
	return answer, err
}

// direct uses no proxy, and one connection for each request.
func direct() *http.Transport { return &http.Transport{DisableKeepAlives: true} }

func (b *Bot) isConfigured() bool {
	appID, secret := b.Credentials()
	return b.URL != "" && appID != "" && secret != ""
}

func (b *Bot) log() idf.Log { return b.System.Log("feishu") }

func seconds(value gjson.Result, fallback time.Duration) time.Duration {
	if value.Type != gjson.Number {
		return fallback
	}
	return time.Duration(value.Int()) * time.Second
}

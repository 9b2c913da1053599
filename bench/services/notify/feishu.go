package notify

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Feishu is a custom bot of a Feishu or Lark group.
type Feishu struct {
	Endpoint  `yaml:",inline"`
	SecretEnv string `yaml:"secret_env,omitempty" jsonschema_description:"The variable that holds the bot's signing secret, if it checks signatures."`
}

type feishuMessage struct {
	Timestamp string `json:"timestamp,omitempty"`
	Sign      string `json:"sign,omitempty"`
	Type      string `json:"msg_type"`
	Content   struct {
		Text string `json:"text"`
	} `json:"content"`
}

func (f Feishu) channel() (sendFunc, error) {
	address, err := f.address()
	var key string
	if err == nil && f.SecretEnv != "" {
		key, err = secret("secret_env", f.SecretEnv)
	}
	// Feishu has no escapes, so a zero-width space breaks its tags and links.
	defuse := strings.NewReplacer("<", "<\u200b", "](", "]\u200b(", "**", "*\u200b*", "~~", "~\u200b~")
	return func(ctx context.Context, n notice) error {
		message := feishuMessage{Type: "text"}
		message.Content.Text = defuse.Replace(n.heading() + "\n" + n.body())
		if key != "" {
			message.sign(key, time.Now())
		}
		reply, err := post(ctx, address, message)
		if err != nil {
			return err
		}
		return feishuRefusal(reply)
	}, err
}

// sign follows Feishu's scheme, in which the time is part of the key and the
// signed text is empty.
func (m *feishuMessage) sign(key string, now time.Time) {
	m.Timestamp = strconv.FormatInt(now.Unix(), 10)
	m.Sign = base64.StdEncoding.EncodeToString(hmac.New(sha256.New, []byte(m.Timestamp+"\n"+key)).Sum(nil))
}

// feishuRefusal finds the error that Feishu reports inside a 200 reply.
func feishuRefusal(reply []byte) error {
	var result struct {
		Code int `json:"code"`
	}
	if json.Unmarshal(reply, &result) != nil {
		return errors.New("the answer is not a Feishu bot's")
	}
	if result.Code != 0 {
		return fmt.Errorf("the bot refused the message with code %d", result.Code)
	}
	return nil
}

package notify

import "strings"

type slackMessage struct {
	// Text shows in push notifications, and Slack parses it for mentions.
	Text   string       `json:"text"`
	Blocks []slackBlock `json:"blocks"`
}

type slackBlock struct {
	Type string    `json:"type"`
	Text slackText `json:"text"`
}

type slackText struct {
	Type  string `json:"type"`
	Text  string `json:"text"`
	Emoji bool   `json:"emoji"`
}

func (e Endpoint) slack() (sendFunc, error) {
	escape := strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")
	block := func(kind, text string, limit int) slackBlock {
		return slackBlock{Type: kind, Text: slackText{Type: "plain_text", Text: plain(escape.Replace(text), limit)}}
	}
	return poster(e, func(n notice) slackMessage {
		return slackMessage{
			Text:   "meshbench: " + string(n.Kind),
			Blocks: []slackBlock{block("header", n.heading(), 150), block("section", n.body(), 3000)},
		}
	})
}

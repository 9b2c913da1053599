package feishu

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"meshbench/firmware/node/bus"
	"meshbench/firmware/node/idf"
	"meshbench/firmware/node/mesh"
	"meshbench/firmware/wire"
)

const (
	rememberedIDs = 64
	previewSize   = 60
	botMention    = "@_user_1 "
)

// receive turns a text message into a prompt, and ignores any other event.
func (b *Bot) receive(event gjson.Result) {
	if kind := event.Get("header.event_type").Str; kind != "im.message.receive_v1" {
		b.log().Infof("Ignoring Feishu event_type: %s", kind)
		return
	}
	message, sender := event.Get("event.message"), event.Get("event.sender.sender_id.open_id").Str
	id := message.Get("message_id").Str
	if b.isRepeat(id) {
		return
	}
	if kind := message.Get("message_type").Str; kind != "text" {
		b.log().Infof("Ignoring non-text message type: %s", kind)
		return
	}
	text := strings.TrimLeft(strings.TrimPrefix(gjson.Get(message.Get("content").Str, "text").Str, botMention), " \n")
	if text == "" {
		return
	}

	chat := bus.NewChat(bus.Feishu, message.Get("chat_id").Str)
	preview := strings.ToValidUTF8(idf.Cut(text, previewSize), "")
	b.log().Infof("Message from %s in %s(%s): %s", sender, chat.ID, message.Get("chat_type").Str, preview)
	if message.Get("chat_type").Str == "p2p" && sender != "" {
		chat = bus.NewChat(bus.Feishu, sender)
	}
	b.announce(idf.NewObject().Text("node_id", b.Identity.NodeID).Text("role", string(b.Identity.Role)).Text("channel", bus.Feishu).
		Text("type", "event").Text("event", "feishu_inbound").
		Text("message_id", id).Text("chat_id", chat.ID).Text("sender_id", sender).Text("text_preview", preview).
		Int("text_len", int64(len(text))).Int("ts_ms", b.System.UptimeMS()).String())
	if b.Prompts.Push(bus.Message{Chat: chat, Text: text}) != idf.OK {
		b.log().Warnf("Inbound queue full, dropping feishu message")
	}
}

// isRepeat reports whether a message id was seen lately, and remembers it.
func (b *Bot) isRepeat(id string) bool {
	if id != "" && slices.Contains(b.recent, id) {
		return true
	}
	b.recent = mesh.KeepLast(b.recent, id, rememberedIDs)
	return false
}

func (b *Bot) announce(event string) {
	if b.Release.Gaps.FeishuUnannounced {
		return
	}
	for _, topic := range []wire.Topic{wire.NodeEvents(b.Identity.NodeID), wire.Dispatch, wire.Timeline} {
		b.Mesh.Publish(topic, event)
	}
}

package brain

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"meshbench/firmware/node/bus"
	"meshbench/firmware/node/flash"
	"meshbench/firmware/node/idf"
	"meshbench/firmware/node/llm"
	"meshbench/firmware/node/shell"
	"meshbench/firmware/node/tool"
)

const consoleResultSize = 4095

const (
	feishuAppID  flash.Key = "feishu_app_id"
	feishuSecret flash.Key = "feishu_app_secret"
)

// Commands are the agent's console commands: tool_exec and inject_msg, and those
// of the LLM's settings, skills, memory, sessions, traces, the cache and Feishu.
func (b *Brain) Commands() []shell.Command {
	return slices.Concat([]shell.Command{
		{Name: "tool_exec", Hint: "<name> [json]", Help: "Run one tool, with no LLM", Run: b.execTool},
		{Name: "inject_msg", Hint: "<channel> <chat_id> <text>", Help: "Queue a prompt for the agent", Run: b.inject},
		{Name: "feishu_send", Hint: "<receive_id> <text>", Help: "Send a Feishu message", Argtable: true, Run: b.sendToFeishu},
		b.setter("set_feishu_creds", "<app_id> <app_secret>", "Store the Feishu app's credentials", "Feishu credentials saved.", feishuAppID, feishuSecret),
		b.setter("set_api_key", "<key>", "Store the LLM's API key", "API key saved.", flash.APIKey),
		b.setter("set_search_key", "<key>", "Store a search key, which an emulated node only shows", "Search API key saved.", flash.SearchKey),
		b.setter("set_tavily_key", "<key>", "Store a Tavily key, likewise", "Tavily API key saved.", flash.TavilyKey),
		b.setter("set_amap_key", "<key>", "Store an Amap key, likewise", "Amap API key saved.", flash.AmapKey),
		b.setter("set_model", "<model>", "Choose the LLM's model", "Model set.", flash.Model),
		b.setter("set_model_provider", "<provider>", "Choose the LLM's format: anthropic or openai", "Model provider set.", flash.Provider),
	}, b.skills.Commands(), b.skills.Cache.Commands(), b.notes.Commands(), b.sessions.Commands())
}

func (b *Brain) execTool(ctx context.Context, out io.Writer, args []string) bool {
	var input tool.Args
	if len(args) > 1 {
		input = tool.Args(args[1])
	}
	result := b.Execute(tool.WithResultLimit(ctx, consoleResultSize), tool.FromConsole, args[0], input)
	return shell.Status(out, "tool_exec", result.Status, cmp.Or(idf.Cut(result.Text, consoleResultSize), "(empty)"))
}

func (b *Brain) inject(_ context.Context, out io.Writer, args []string) bool {
	chat := bus.NewChat(args[0], args[1])
	if status := b.prompts.Push(bus.Message{Chat: chat, Text: strings.Join(args[2:], " ")}); status != idf.OK {
		return shell.Status(out, "inject_msg", status)
	}
	fmt.Fprintf(out, "inject_msg status: %s (%s)\n", idf.OK, chat)
	return true
}

func (b *Brain) sendToFeishu(ctx context.Context, out io.Writer, args []string) bool {
	return shell.Status(out, "feishu_send", b.feishu.Send(ctx, args[0], args[1]))
}

// setter is a command that stores each argument under a key.
func (b *Brain) setter(name, hint, help, done string, keys ...flash.Key) shell.Command {
	return shell.Command{Name: name, Hint: hint, Help: help, Argtable: true, Run: func(_ context.Context, out io.Writer, args []string) bool {
		for i, key := range keys {
			if b.config.Flash.NVS.Set(key, args[i]) != nil {
				return shell.Status(out, name, idf.Fail)
			}
		}
		fmt.Fprintln(out, done)
		return true
	}}
}

func (b *Brain) modelSettings() llm.Settings {
	nvs := b.config.Flash.NVS
	return llm.Settings{
		Provider: cmp.Or(nvs.Get(flash.Provider), llm.DefaultProvider),
		Model:    cmp.Or(nvs.Get(flash.Model), llm.DefaultModel),
		Key:      cmp.Or(nvs.Get(flash.APIKey), b.config.Env.APIKey),
	}
}

func (b *Brain) feishuCredentials() (appID, secret string) {
	nvs, built := b.config.Flash.NVS, b.config.Env
	return cmp.Or(nvs.Get(feishuAppID), built.FeishuAppID), cmp.Or(nvs.Get(feishuSecret), built.FeishuSecret)
}

package memory

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"meshbench/firmware/node/files"
	"meshbench/firmware/node/flash"
	"meshbench/firmware/node/idf"
	"meshbench/firmware/node/shell"
	"meshbench/firmware/node/tool"
)

const (
	longTermFile    = flash.Mount + "/memory/MEMORY.md"
	profileFile     = flash.Mount + "/memory/profile.jsonl"
	observationFile = flash.Mount + "/memory/skills_index.jsonl"

	longTermSize      = 4095
	recalledRecords   = 16
	defaultConfidence = 0.7
)

// Notes is what the agent remembers across chats.
type Notes struct {
	store        files.Store
	mu           sync.Mutex
	facts        files.Lines[fact]
	observations files.Lines[observation]
}

type fact struct {
	Key        string  `json:"key"`
	Value      string  `json:"value"`
	Source     string  `json:"source"`
	Confidence float64 `json:"confidence"`
}

type observation struct {
	Skill   string `json:"skill"`
	Status  string `json:"status"`
	Summary string `json:"summary"`
}

// NewNotes returns the notes that a store holds.
func NewNotes(store files.Store) *Notes {
	return &Notes{
		store:        store,
		facts:        files.Lines[fact]{Store: store, Path: profileFile},
		observations: files.Lines[observation]{Store: store, Path: observationFile},
	}
}

// LongTerm is the text of MEMORY.md.
func (n *Notes) LongTerm() string {
	text, _ := n.store.Read(longTermFile)
	return idf.Cut(text, longTermSize)
}

// Profile lists the latest facts about the user.
func (n *Notes) Profile() string {
	var list strings.Builder
	for _, f := range n.facts.Last(recalledRecords) {
		fmt.Fprintf(&list, "- %s: %s\n", f.Key, f.Value)
	}
	return list.String()
}

// Observations lists how skills have lately fared.
func (n *Notes) Observations() string {
	var list strings.Builder
	for _, o := range n.observations.Last(recalledRecords) {
		fmt.Fprintf(&list, "- %s [%s]: %s\n", o.Skill, o.Status, o.Summary)
	}
	return list.String()
}

// Tools are the two tools that take notes.
func (n *Notes) Tools() []tool.Tool {
	return []tool.Tool{{
		Name: "memory_profile_set", Description: "Remember a lasting fact about the user, once they have agreed.",
		Schema: `{"type":"object","properties":{"key":{"type":"string"},"value":{"type":"string"},"source":{"type":"string"},"confidence":{"type":"number"},"confirmed":{"type":"boolean"}},"required":["key","value"]}`,
		Run:    n.setFact,
	}, {
		Name: "skill_observation_add", Description: "Note how well a skill worked.",
		Schema: `{"type":"object","properties":{"skill":{"type":"string"},"status":{"type":"string"},"summary":{"type":"string"},"confirmed":{"type":"boolean"}},"required":["skill"]}`,
		Run:    n.observe,
	}}
}

func (n *Notes) setFact(_ context.Context, args tool.Args) tool.Result {
	learnt := fact{Key: args.Text("key"), Value: args.Text("value"), Source: cmp.Or(args.Text("source"), "agent")}
	if learnt.Key == "" || args.Get("value").Type != gjson.String {
		return tool.Errorf(idf.ErrInvalidArg, "key and value are required")
	}
	learnt.Confidence = args.FloatOr("confidence", defaultConfidence)

	n.mu.Lock()
	defer n.mu.Unlock()
	others := slices.DeleteFunc(n.facts.Read(), func(f fact) bool { return f.Key == learnt.Key })
	if n.facts.Replace(append(others, learnt)) != nil {
		return tool.Errorf(idf.Fail, "profile save failed: %s", idf.Fail)
	}
	return tool.OKf("structured profile fact saved key=%s", learnt.Key)
}

func (n *Notes) observe(_ context.Context, args tool.Args) tool.Result {
	seen := observation{Skill: args.Text("skill"), Status: args.Text("status"), Summary: args.Text("summary")}
	if seen.Skill == "" {
		return tool.Errorf(idf.ErrInvalidArg, "skill is required")
	}
	if n.observations.Append(seen) != nil {
		return tool.Errorf(idf.Fail, "skill observation save failed: %s", idf.Fail)
	}
	return tool.OKf("skill observation saved skill=%s", seen.Skill)
}

// Commands are the console's commands for MEMORY.md.
func (n *Notes) Commands() []shell.Command {
	return []shell.Command{
		{Name: "memory_read", Help: "Print MEMORY.md", Run: n.read},
		{Name: "memory_write", Hint: "<content>", Help: "Replace MEMORY.md", Argtable: true, Run: n.write},
	}
}

func (n *Notes) read(_ context.Context, out io.Writer, _ []string) bool {
	if text := n.LongTerm(); text != "" {
		fmt.Fprintf(out, "=== MEMORY.md ===\n%s\n=================\n", text)
	} else {
		fmt.Fprintln(out, "MEMORY.md is empty or not found.")
	}
	return true
}

func (n *Notes) write(_ context.Context, out io.Writer, args []string) bool {
	if n.store.Write(longTermFile, args[0]) != nil {
		return shell.Status(out, "memory_write", idf.Fail)
	}
	fmt.Fprintln(out, "MEMORY.md updated.")
	return true
}

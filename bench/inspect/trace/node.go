package trace

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"meshbench/reports/render/words"
	"meshbench/suites/step"
)

// Node is something that happened, with what it caused.
type Node struct {
	// Kind is trial, stimulus, turn, llm, tool, subagent, command, pin,
	// incident or defect, or a command's stage.
	Kind string `json:"kind"`
	ID   string `json:"id,omitempty"`
	// TraceID is the firmware's, for a command.
	TraceID string `json:"trace_id,omitempty"`
	Text    string `json:"text,omitempty"`
	Result  string `json:"result,omitempty"`
	// StartMS counts from the start of the trial.
	StartMS  float64 `json:"start_ms"`
	TookMS   float64 `json:"took_ms"`
	Children []*Node `json:"children,omitempty"`

	parent     *Node
	start, end time.Duration
}

func (n *Node) add(child *Node) *Node {
	if old := child.parent; old != nil {
		old.Children = slices.DeleteFunc(old.Children, func(other *Node) bool { return other == child })
	}
	child.parent, n.Children = n, append(n.Children, child)
	return child
}

func (n *Node) within(ancestor *Node) bool {
	return n != nil && (n == ancestor || n.parent.within(ancestor))
}

// finish orders the tree, and counts its times from the origin.
func (n *Node) finish(origin time.Duration) {
	n.StartMS, n.TookMS = step.Milliseconds(n.start-origin), step.Milliseconds(max(0, n.end-n.start))
	// A command's children are in causal order, which their arrival need not be.
	if n.Kind != "command" {
		slices.SortStableFunc(n.Children, func(a, b *Node) int { return cmp.Compare(a.start, b.start) })
	}
	for _, child := range n.Children {
		child.finish(origin)
	}
}

// Narrow drops what neither has the id nor leads to it. It reports whether any is left.
func (n *Node) Narrow(id string) bool {
	if n.ID == id || n.TraceID == id {
		return true
	}
	n.Children = slices.DeleteFunc(n.Children, func(child *Node) bool { return !child.Narrow(id) })
	return len(n.Children) > 0
}

// Print draws the tree, a line to a node.
func (n *Node) Print(w io.Writer) error {
	var b strings.Builder
	fmt.Fprintf(&b, "%10s %10s\n", "at ms", "took ms")
	n.draw(&b, "", "")
	_, err := io.WriteString(w, b.String())
	return err
}

func (n *Node) draw(b *strings.Builder, branch, trunk string) {
	const width = 110
	took := ""
	if n.TookMS > 0 {
		took = fmt.Sprintf("%.3f", n.TookMS)
	}
	label := strings.Join(strings.Fields(n.Kind+" "+n.ID+" "+words.Clip(n.Text, width)), " ")
	if n.Result != "" {
		label += " → " + words.Clip(n.Result, width)
	}
	fmt.Fprintf(b, "%10.3f %10s  %s%s\n", n.StartMS, took, branch, words.Line(label))
	for i, child := range n.Children {
		if i == len(n.Children)-1 {
			child.draw(b, trunk+"└─ ", trunk+"   ")
		} else {
			child.draw(b, trunk+"├─ ", trunk+"│  ")
		}
	}
}

package scenariofile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"meshbench/firmware/wire"
	"meshbench/rig"
	"meshbench/rig/llm"
	"meshbench/suites/step"
)

// Chat prompts the agent. The chat steps of a scenario are one conversation on each channel.
type Chat struct {
	Prompt  string     `yaml:"prompt" jsonschema:"required"`
	Channel string     `yaml:"channel" jsonschema_description:"The default is system, the one on which no keyword bypasses the model."`
	Script  []Response `yaml:"script" jsonschema:"required,minItems=1" jsonschema_description:"What the model answers to each call, those of subagents and later turns included."`
	Expect  Turn       `yaml:"expect"`
	Then    []Turn     `yaml:"then" jsonschema_description:"The further turns that async results start."`
}

// Response is what the model does when it is called.
type Response struct {
	Say    string        `yaml:"say"`
	Calls  []Call        `yaml:"calls"`
	Status int           `yaml:"status" jsonschema:"minimum=400,maximum=599" jsonschema_description:"An HTTP error to send instead."`
	Body   string        `yaml:"body" jsonschema_description:"A body to send instead, as it is."`
	Cut    bool          `yaml:"cut" jsonschema_description:"Drop the connection halfway through the body."`
	Delay  time.Duration `yaml:"delay" jsonschema_description:"How long the model thinks."`
}

// Call asks the agent to run a tool.
type Call struct {
	Tool string `yaml:"tool" jsonschema:"required"`
	Args JSON   `yaml:"args"`
}

// Turn is what a pass of the agent loop should come to.
type Turn struct {
	Reply          Pattern   `yaml:"reply" jsonschema_description:"A pattern for the first line of the answer."`
	Unanswered     bool      `yaml:"unanswered" jsonschema_description:"The turn ends in an error."`
	Tools          []ToolRun `yaml:"tools" jsonschema_description:"All the tools that run, in order. Without it, any may run, and each must succeed."`
	ModelSees      Pattern   `yaml:"model_sees" jsonschema_description:"A pattern for the system prompt, a message or a tool's result in the turn's last request."`
	Without        Pattern   `yaml:"without" jsonschema_description:"A pattern for what the first line of the answer must not have."`
	ModelNeverSees Pattern   `yaml:"model_never_sees" jsonschema_description:"A pattern for what none of the turn's requests may have."`
}

// ToolRun is a tool call within a turn.
type ToolRun struct {
	Name   string `yaml:"name" jsonschema:"required"`
	Result `yaml:",inline"`
}

func (c *Chat) declare(d *draft) {
	d.actions++
	d.need(rig.NeedLLM)
	d.mayBeginTask(wire.Coordinator)
	if len(c.Script) > 1 || len(c.Then) > 0 {
		d.need(rig.NeedToolRounds)
	}
	if slices.ContainsFunc(c.Script, func(r Response) bool { return len(r.Calls) > 1 }) {
		d.need(rig.NeedSeveralCalls)
	}
	d.expect(word.MatchString(c.channel()), "channel", wordRule)
	if d.require("prompt", c.Prompt) {
		d.variables("prompt", c.Prompt)
		d.line("prompt", strings.Join([]string{"inject_msg", c.channel(), sampleID, wire.TextArg(c.prompt())}, " "))
	}
	d.expect(len(c.Script) > 0, "script", "list what the model answers, such as [{say: Hello.}]")
	for i, response := range c.Script {
		response.declare(d, fmt.Sprintf("script[%d]", i))
	}
	c.Expect.declare(d, "expect")
	for i, turn := range c.Then {
		turn.declare(d, fmt.Sprintf("then[%d]", i))
	}
}

func (c *Chat) prompt() string { return strings.TrimSpace(c.Prompt) }

func (c *Chat) channel() string { return cmp.Or(c.Channel, step.SystemChannel) }

func (r Response) declare(d *draft, key string) {
	answers := r.Say != "" || len(r.Calls) > 0
	d.expect(answers != (r.Status != 0 || r.Body != ""), key, "give say or calls, or else status or body")
	d.expect(r.Status == 0 || r.Status >= 400 && r.Status <= 599, key+".status", "expected an HTTP error, 400 to 599")
	d.variables(key+".say", r.Say)
	d.wait(key+".delay", r.Delay)
	for i, call := range r.Calls {
		at := fmt.Sprintf("%s.calls[%d]", key, i)
		d.require(at+".tool", call.Tool)
		d.fixed(at+".tool", call.Tool)
		d.expect(gjson.Valid(d.samples.inJSON(call.Args).String()), at+".args", `expected "key: value" pairs, or sound JSON in quotes`)
		d.variables(at+".args", string(call.Args))
		d.reach(call.Tool, call.Args)
		if target := step.TargetOf(call.Tool, step.Args(call.Args)); target != "" {
			d.via(target)
		}
	}
}

func (t Turn) declare(d *draft, key string) {
	reply, seen := d.pattern(key+".reply", t.Reply), d.result(key+".model_sees", t.ModelSees)
	d.expect(!t.Unanswered || t.Reply == "", key+".reply", "an unanswered turn has none")
	without, unseen := d.pattern(key+".without", t.Without), d.pattern(key+".model_never_sees", t.ModelNeverSees)
	d.asserts = d.asserts || reply || seen || without || unseen || t.Unanswered || t.Tools != nil
	for i, run := range t.Tools {
		at := fmt.Sprintf("%s.tools[%d]", key, i)
		d.require(at+".name", run.Name)
		run.declare(d, at)
	}
}

// ask runs the first turn. Forwarded are the script's tools that go over the mesh.
func (c *Chat) ask(p *player, patience time.Duration) (turn step.Turn, forwarded []string) {
	var script []llm.Response
	for _, r := range c.Script {
		response := llm.Response{Text: p.values.inText(r.Say), Status: r.Status, Body: r.Body, Cut: r.Cut, Delay: r.Delay}
		for _, call := range r.Calls {
			p.mindStop(string(call.Args))
			response = response.And(call.Tool, string(p.values.inJSON(call.Args)))
			if step.TargetOf(call.Tool, step.Args(call.Args)) != "" {
				forwarded = append(forwarded, call.Tool)
			}
		}
		script = append(script, response)
	}
	chat := p.chats[c.channel()]
	if chat == nil {
		chat = p.Chat(c.channel())
		p.chats[c.channel()] = chat
	}
	chat.Patience = patience
	p.act(func() (step.Interval, string) {
		turn = chat.Ask(p.values.inText(c.prompt()), script...)
		return turn.Interval, turn.Reply
	})
	return turn, forwarded
}

func (c *Chat) play(p *player) {
	turn, forwarded := c.ask(p, 0)
	c.Expect.judge(p, turn, forwarded)
	for _, later := range c.Then {
		turn = turn.Chat.NextTurn()
		p.saw(turn.To, turn.Reply)
		later.judge(p, turn, forwarded)
	}
}

func (t Turn) judge(p *player, turn step.Turn, forwarded []string) {
	if t.Tools != nil {
		var names []string
		for _, run := range t.Tools {
			names = append(names, run.Name)
		}
		same := slices.EqualFunc(names, turn.Tools, func(name string, ran step.ToolRun) bool { return name == ran.Name })
		p.check(same, fmt.Sprintf("a turn that runs the tools %q", names), turn)
	}
	for i, ran := range turn.Tools {
		var want Result
		if t.Tools != nil {
			want = t.Tools[i].Result
		}
		want.judge(p, ran.Name, want.toolOutcome(p, ran.Text, false, slices.Contains(forwarded, ran.Name)))
	}

	if t.Unanswered {
		p.check(!turn.Answered, "a turn that ends without an answer", turn)
	} else {
		p.check(turn.Answered && p.compile(t.Reply).MatchString(turn.Reply), fmt.Sprintf("a turn with an answer matching /%s/", t.Reply), turn)
		p.check(turn.Reply != llm.Unscripted, "a turn that the script has enough answers for", turn)
	}
	p.lacks(t.Without, "an answer", turn.Reply)
	if t.ModelNeverSees != "" {
		p.check(len(turn.Requests) > 0, "a turn that calls the model", turn)
		for _, request := range turn.Requests {
			p.check(!matchesPayload(p.compile(t.ModelNeverSees), request.Body), fmt.Sprintf("the model to see no text matching /%s/", t.ModelNeverSees), request)
		}
	}
	if t.ModelSees != "" {
		p.check(len(turn.Requests) > 0, "a turn that calls the model", turn)
		last := turn.Requests[len(turn.Requests)-1]
		seen := append(turn.ToolResults(), last.System())
		for _, message := range last.Messages() {
			seen = append(seen, message.Text)
		}
		p.check(slices.ContainsFunc(seen, p.compile(t.ModelSees).MatchString), fmt.Sprintf("the model to see text matching /%s/", t.ModelSees), last)
	}
}

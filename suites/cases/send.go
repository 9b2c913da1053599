package cases

import (
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"meshbench/firmware/wire"
	"meshbench/rig"
	"meshbench/rig/console"
	"meshbench/rig/llm"
	"meshbench/suites/step"
)

const (
	injectCommand = "inject_msg"
	gatherEvery   = 20 * time.Millisecond
	// maxUnread bounds the lines of one reply, at hours' worth of a board's console.
	maxUnread = 1_000_000
)

// sendCommands sends each line of the command as it is written.
func (p *play) sendCommands() {
	commands := strings.FieldsFunc(p.command, func(r rune) bool { return r == '\n' || r == '\r' })
	for _, command := range commands {
		p.Must(wire.CheckLine(command))
		switch args := wire.SplitArgs(command); {
		case len(args) > 3 && args[0] == injectCommand:
			p.expectTurn(args[2], strings.Join(args[3:], " "))
		case len(args) > 2 && args[0] == "tool_exec":
			p.transcript.repeats(args[2])
		}
	}
	for _, command := range commands {
		if strings.TrimSpace(command) == "restart" {
			p.restart(command)
		} else {
			p.send(command)
		}
	}
}

func (p *play) send(command string) step.Reply {
	p.transcript.commands = append(p.transcript.commands, command)
	defer p.gather()()
	reply := p.ConsoleWithin(max(0, p.timeout-p.Rig.Dialect.Patience), p.transcript.board, command)
	if p.sent == 0 {
		p.sent = reply.From
	}
	return reply
}

// gather keeps events from leaving the recorder's window during a long reply. It
// looks at none, which would disturb what is being timed.
func (p *play) gather() (stop func()) {
	ctx, cancel := context.WithCancel(p.Context())
	var gathering sync.WaitGroup
	gathering.Go(func() {
		for rig.Sleep(ctx, gatherEvery) == nil && len(p.unread) < maxUnread {
			ahead := p.cursor
			events, err := ahead.Rest()
			if err != nil {
				return // the next read meets it too
			}
			p.cursor, p.unread = ahead, append(p.unread, events...)
		}
	})
	return func() {
		cancel()
		gathering.Wait()
	}
}

// restart is the one command that no prompt follows, and whose reset is no crash.
func (p *play) restart(command string) {
	p.transcript.commands, p.transcript.work.openEnded = append(p.transcript.commands, command), true
	p.RestartAfter("a case restarted one board alone")
	p.board.ExpectReset()
	ctx, cancel := p.Rig.Patiently(p.Context(), 0)
	defer cancel()
	reply, err := p.board.Console.Run(ctx, command)
	if !errors.Is(err, console.ErrReset) {
		p.Failf("the %s did not restart: %v", p.board, err)
	}
	if p.sent == 0 {
		p.sent = reply.Sent
	}
}

// sendPrompt uses the console where that can carry the prompt whole, and
// otherwise the WebSocket gateway.
func (p *play) sendPrompt() {
	if p.board == p.Rig.Board(wire.Coordinator) {
		p.Require(rig.NeedAgent)
	}
	chat := p.run.chatFor(p)
	p.expectTurn(chat, p.prompt)
	command := strings.Join([]string{injectCommand, wire.TextArg(p.channel), wire.TextArg(chat), wire.TextArg(p.prompt)}, " ")
	switch err := wire.CheckLine(command); {
	case err == nil:
		if reply := p.send(command); reply.Status != "ESP_OK" {
			p.Failf("the prompt was not queued: %s", reply.GomegaString())
		}
	case p.board != p.Rig.Board(wire.Coordinator) || p.Rig.Lacks(rig.NeedGateway) != "":
		p.Faultf("%v, and the %s has no gateway in the rig file to take the prompt instead", err, p.board)
	default:
		p.transcript.started, p.transcript.replying = true, true
		p.sent = p.sendByGateway(chat)
	}
	p.transcript.work.queued = 1
}

// sendByGateway returns when the prompt was sent. The answer is read from the
// console like any other, since a board's gateway may never deliver it.
func (p *play) sendByGateway(chat string) time.Duration {
	ctx, cancel := p.Rig.Patiently(p.Context(), 0)
	defer cancel()
	if err := p.Rig.Gateway.Connect(ctx, p.board.Gateway); err != nil {
		p.Faultf("the console cannot carry the prompt, and there is no other way in: %v", err)
	}
	p.Stimulus("gateway: a prompt")
	sent, err := p.Rig.Gateway.Say(ctx, chat, p.prompt)
	p.Must(err)
	return sent
}

// expectTurn readies the transcript, and the scripted model if there is one.
func (p *play) expectTurn(chat, prompt string) {
	p.transcript.inChat(chat)
	p.transcript.repeats(prompt)
	if p.Rig.LLM != nil {
		script := llm.Script{Name: p.NewID(), Cues: []string{prompt, step.AsyncCue}, Responses: p.script}
		p.Own(script.Name)
		p.Cleanup(p.Rig.LLM.Play(script))
	}
}

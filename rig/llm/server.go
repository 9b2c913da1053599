// Package llm is the model that the agent talks to: an HTTP server that speaks
// both of the firmware's formats, answers from scripts, and records every call.
package llm

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"meshbench/rig/event"
	"meshbench/rig/network"
	"meshbench/rig/record"
)

const maxRequestBytes = 4 << 20

// Unscripted is the answer to a call that no script expects, such as one that a
// board's own timers start, or one past the end of a script.
const Unscripted = "(no scripted answer)"

// Script is the model's side of one conversation.
type Script struct {
	// Name labels the script's calls in the recording.
	Name string
	// Cues pick out the script's calls: the last user message contains one. The
	// chat id would be neater, but a board can cut it off the system prompt.
	Cues []string
	// ChatID, if set, turns away the calls that do name another chat, such as a
	// late result of an earlier scenario.
	ChatID    string
	Responses []Response
}

type playing struct {
	Script
	calls int
}

// Server is the scripted model.
type Server struct {
	recorder *record.Recorder
	listener net.Listener
	http     *http.Server

	mu      sync.Mutex
	scripts []*playing
	calls   int
	header  http.Header
}

// Listen serves on address, "host:port", where port 0 picks a free one.
func Listen(ctx context.Context, on network.Network, address string, recorder *record.Recorder) (*Server, error) {
	listener, err := on.Listen(ctx, address)
	if err != nil {
		return nil, fmt.Errorf("LLM server: %w", err)
	}
	s := &Server{recorder: recorder, listener: listener}
	s.http = &http.Server{Handler: s, ReadHeaderTimeout: time.Minute}
	go func() { _ = s.http.Serve(listener) }() // it ends only on Close
	return s, nil
}

// URL is the base that a node is given.
func (s *Server) URL() string { return "http://" + s.listener.Addr().String() }

// Close stops serving.
func (s *Server) Close() error { return s.http.Close() }

// Play answers from a script until stop is called. The newest script that a
// call cues wins.
func (s *Server) Play(script Script) (stop func()) {
	p := &playing{Script: script}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.scripts = append(s.scripts, p)
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.scripts = slices.DeleteFunc(s.scripts, func(other *playing) bool { return other == p })
	}
}

// LastHeader is that of the latest call.
func (s *Server) LastHeader() http.Header {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.header
}

// ServeHTTP answers one call. Headers are not recorded, as they hold the key.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxRequestBytes))
	arrived := s.recorder.Now()
	if err != nil || r.Method != http.MethodPost {
		http.Error(w, "POST a chat request of at most 4 MiB", http.StatusBadRequest)
		return
	}
	asked := event.LLM{Path: r.URL.Path, Body: event.Payload(body)}
	response, n := s.choose(&asked, r.Header)
	s.recorder.Add(&event.Event{At: arrived, Origin: event.Node, LLM: &asked})

	if response.From != nil {
		thinking, cancel := context.WithTimeout(r.Context(), response.Within)
		defer cancel()
		response = response.From(thinking, RequestIn(&asked))
	}
	status, answer, err := response.encode(formatOf(asked.Path), n)
	if err != nil {
		status, answer = http.StatusInternalServerError, []byte("bad script: "+err.Error())
	}
	if response.Delay > 0 {
		thinking, cancel := context.WithTimeout(r.Context(), response.Delay)
		defer cancel()
		if <-thinking.Done(); !errors.Is(thinking.Err(), context.DeadlineExceeded) {
			return
		}
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Length", strconv.Itoa(len(answer)))
	if response.Cut {
		answer = answer[:len(answer)/2]
	}
	s.recorder.Note(event.Event{Origin: event.Harness, LLM: &event.LLM{
		Call: asked.Call, Script: asked.Script, Path: asked.Path, Status: status, Body: event.Payload(answer),
	}})
	w.WriteHeader(status)
	_, _ = w.Write(answer) // a node that hung up is judged by its own log
}

// choose numbers and labels a call, and returns its response and the response's
// place in its script.
func (s *Server) choose(asked *event.LLM, header http.Header) (Response, int) {
	request := RequestIn(asked)
	prompt, chatID := request.Prompt(), request.chatID()
	cued := func(cue string) bool { return strings.Contains(prompt, cue) }

	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls++
	asked.Call, s.header = s.calls, header
	for _, script := range slices.Backward(s.scripts) {
		elsewhere := chatID != "" && script.ChatID != "" && chatID != script.ChatID
		if elsewhere || !slices.ContainsFunc(script.Cues, cued) {
			continue
		}
		asked.Script = script.Name
		if script.calls++; script.calls <= len(script.Responses) {
			return script.Responses[script.calls-1], script.calls - 1
		}
		break
	}
	return Say(Unscripted), 0
}

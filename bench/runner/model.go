package runner

import (
	"errors"
	"fmt"
	"os"

	"meshbench/rig/llm"
	"meshbench/suites/model"
)

// The modes of Model.LLM that are no folder.
const (
	scripted = "scripted"
	live     = "live"
)

// Model puts a real model, or a recording of one, behind the agent.
type Model struct {
	LLM, LLMURL, LLMModel string
}

// source returns where the model's answers come from, and the report's name for that.
// It returns nil for the scripted model.
func (m Model) source(key string) (source model.Source, mode string, err error) {
	switch isLive := m.LLM == live; {
	case isLive != (m.LLMURL != "") || isLive != (m.LLMModel != ""):
		return nil, "", errors.New("--llm live, --llm-url and --llm-model go together")
	case isLive:
		endpoint, err := llm.NewEndpoint(m.LLMURL, m.LLMModel, key)
		if err != nil {
			return nil, "", fmt.Errorf("--llm-url: %w", err)
		}
		return model.Live{Endpoint: endpoint}, "live " + m.LLMModel, nil
	case m.LLM == "" || m.LLM == scripted:
		return nil, "", nil
	}
	recorded, err := model.ReadRecorded(os.DirFS(m.LLM))
	if err != nil {
		return nil, "", fmt.Errorf("--llm %s is not scripted, not live, and not the folder of a live run: %w", m.LLM, err)
	}
	return recorded, "recorded", nil
}

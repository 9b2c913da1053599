package cli

import (
	"errors"
	"fmt"
	"os"
	"sync"

	"meshbench/bench/setup"
	"meshbench/rig/llm"
	"meshbench/suites/model"
)

// keyVariable holds the key of a live model, so that it is in no file or command line.
const keyVariable = "MESHBENCH_LLM_KEY"

// modelKey takes the key out of the environment, so that no node or hook inherits it.
var modelKey = sync.OnceValue(func() string {
	defer os.Unsetenv(keyVariable)
	return os.Getenv(keyVariable)
})

// The modes of --llm that are no folder.
const (
	scripted = "scripted"
	live     = "live"
)

// modelFlags put a real model, or a recording of one, behind the agent.
type modelFlags struct {
	LLM      string `name:"llm" help:"scripted (the default); live, with the key in MESHBENCH_LLM_KEY; or the folder of a live run, to play its answers again." placeholder:"MODE"`
	LLMURL   string `name:"llm-url" help:"The live model's endpoint, ending in /chat/completions or /v1/messages." placeholder:"URL"`
	LLMModel string `name:"llm-model" help:"The live model's name." placeholder:"NAME"`
}

// withModel adds the model's suite, if a model was asked for.
func (f modelFlags) withModel(chosen *choice, l setup.Lab) (setup.Lab, error) {
	source, mode, err := f.source()
	if source == nil || err != nil {
		return l, err
	}
	chosen.add(model.Suite(source))
	return modelLab{Lab: l, mode: mode}, nil
}

func (f modelFlags) source() (source model.Source, mode string, err error) {
	switch isLive := f.LLM == live; {
	case isLive != (f.LLMURL != "") || isLive != (f.LLMModel != ""):
		return nil, "", errors.New("--llm live, --llm-url and --llm-model go together")
	case isLive:
		endpoint, err := llm.NewEndpoint(f.LLMURL, f.LLMModel, modelKey())
		if err != nil {
			return nil, "", fmt.Errorf("--llm-url: %w", err)
		}
		return model.Live{Endpoint: endpoint}, "live " + f.LLMModel, nil
	case f.LLM == "" || f.LLM == scripted:
		return nil, "", nil
	}
	recorded, err := model.ReadRecorded(os.DirFS(f.LLM))
	if err != nil {
		return nil, "", fmt.Errorf("--llm %s is not scripted, not live, and not the folder of a live run: %w", f.LLM, err)
	}
	return recorded, "recorded", nil
}

// modelLab names the LLM mode, so that its timings are compared only with their like.
type modelLab struct {
	setup.Lab
	mode string
}

func (l modelLab) Describe() setup.Description {
	described := l.Lab.Describe()
	described.Rig.LLM = l.mode
	return described
}

// withoutModel returns the lab that withModel was given.
func withoutModel(l setup.Lab) setup.Lab {
	if named, ok := l.(modelLab); ok {
		return named.Lab
	}
	return l
}

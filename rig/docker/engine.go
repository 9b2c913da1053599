// Package docker runs emulated nodes in containers, from which only the run's servers can be reached.
package docker

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/moby/moby/client"
	"github.com/testcontainers/testcontainers-go"
	"github.com/testcontainers/testcontainers-go/log"

	"meshbench/rig/docker/internal/noscan"
)

func init() { noscan.End() }

// ErrNoEngine means that no Docker engine answers.
var ErrNoEngine = errors.New("the docker rig needs a Docker engine, and none answers: start one, or use --rig local")

// Engine is a connection to the Docker engine.
type Engine struct {
	provider *testcontainers.DockerProvider
	api      client.APIClient
}

// Connect finds the engine as the docker command does.
func Connect(ctx context.Context) (_ *Engine, err error) {
	// Ryuk, the library's cleaner, is an image from a registry. Sweep does its job.
	if err := os.Setenv("TESTCONTAINERS_RYUK_DISABLED", "true"); err != nil {
		return nil, err
	}
	log.SetDefault(log.NewNoopLogger())
	// The library would go on to another engine than the one that the user named.
	if host := os.Getenv(client.EnvOverrideHost); host != "" && !answers(ctx) {
		return nil, fmt.Errorf("%w (%s is %s)", ErrNoEngine, client.EnvOverrideHost, host)
	}
	defer func() {
		if recover() != nil { // which is how the library tells that it found no engine
			err = ErrNoEngine
		}
	}()
	provider, err := testcontainers.NewDockerProvider()
	if err != nil || provider.Health(ctx) != nil {
		return nil, ErrNoEngine
	}
	return &Engine{provider: provider, api: provider.Client()}, nil
}

func answers(ctx context.Context) bool {
	api, err := client.New(client.FromEnv)
	if err != nil {
		return false
	}
	defer api.Close()
	_, err = api.Ping(ctx, client.PingOptions{})
	return err == nil
}

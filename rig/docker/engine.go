// Package docker runs emulated nodes in containers, from which only the run's servers can be reached.
package docker

import (
	"context"
	"errors"
	"fmt"

	"github.com/moby/moby/client"
)

// ErrNoEngine means that no Docker engine answers.
var ErrNoEngine = errors.New("the docker rig needs a Docker engine, and none answers: start one, name it in DOCKER_HOST, or use --rig local")

// Engine is a connection to the Docker engine.
type Engine struct{ api *client.Client }

// Connect reaches the engine that DOCKER_HOST names, or else the system's.
func Connect(ctx context.Context) (*Engine, error) {
	api, err := client.New(client.FromEnv)
	if err != nil {
		return nil, fmt.Errorf("%w (%w)", ErrNoEngine, err)
	}
	if _, err := api.Ping(ctx, client.PingOptions{NegotiateAPIVersion: true}); err != nil {
		return nil, errors.Join(fmt.Errorf("%w (tried %s)", ErrNoEngine, api.DaemonHost()), api.Close())
	}
	return &Engine{api: api}, nil
}

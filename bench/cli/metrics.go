package cli

import (
	"context"
	"fmt"
	"io"
	"net"

	"meshbench/bench/kernel"
	"meshbench/bench/runner"
	"meshbench/reports/render/prom"
)

// metricsFlags are not kept with the run, since the gateway's URL may hold a password.
type metricsFlags struct {
	MetricsListen string `placeholder:"ADDR" help:"Serve Prometheus metrics at /metrics during the run, such as on 127.0.0.1:9464."`
	PushGateway   string `placeholder:"URL" env:"MESHBENCH_PUSH_GATEWAY" help:"Push the run's metrics to this Pushgateway when it ends."`
}

// services checks the flags, and returns the optional services that they ask for.
func (f metricsFlags) services(progress io.Writer) (func(*runner.Run) []kernel.Service, error) {
	if _, _, err := net.SplitHostPort(f.MetricsListen); f.MetricsListen != "" && err != nil {
		return nil, fmt.Errorf("--metrics-listen: expected HOST:PORT: %w", err)
	}
	gateway, err := prom.ParseGateway(f.PushGateway)
	if f.PushGateway != "" && err != nil {
		return nil, fmt.Errorf("--push-gateway: %w", err)
	}
	return func(run *runner.Run) (services []kernel.Service) {
		if f.MetricsListen != "" {
			services = append(services, metricsService(f.MetricsListen, run, progress))
		}
		if f.PushGateway != "" {
			services = append(services, kernel.Service{
				Name:  "push-gateway",
				Start: func(context.Context) error { return nil },
				// Services stop once the report is final.
				Stop: func(ctx context.Context) error { return gateway.Push(ctx, run.Report()) },
			})
		}
		return services
	}, nil
}

func metricsService(address string, run *runner.Run, progress io.Writer) kernel.Service {
	var server *webServer
	return kernel.Service{
		Name: "metrics",
		Start: func(context.Context) (err error) {
			if server, err = serve(address, prom.Handler(run.Report)); err == nil {
				fmt.Fprintf(progress, "Metrics are at %smetrics\n", server.url)
			}
			return err
		},
		Check: func(context.Context) error { return server.check() },
		Stop:  func(context.Context) error { return server.close() },
	}
}

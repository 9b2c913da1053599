package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"time"

	"meshbench/bench/kernel"
	"meshbench/bench/runner"
	"meshbench/reports/render/csv"
	"meshbench/reports/render/gobench"
	"meshbench/reports/render/html"
	"meshbench/reports/render/junit"
	"meshbench/reports/render/markdown"
	"meshbench/reports/render/prom"
	"meshbench/reports/render/text"
	"meshbench/reports/report"
)

type exportCommand struct {
	storeFlag
	Ref    string `arg:"" name:"run" default:"latest" help:"A folder, report, archive, build or baseline (default: the latest run)."`
	Format string `enum:"text,html,markdown,junit,csv,samples,gobench,prometheus,json" default:"text" help:"One of ${enum}."`
}

// Run succeeds whatever the run's verdict was, so that a failed run can be published too.
func (c *exportCommand) Run(streams Streams) error {
	side, err := c.store().Side(c.Ref)
	if err != nil {
		return badInput(err)
	}
	printNotes(streams.Err, side.Notes)
	return map[string]func(io.Writer, *report.Report) error{
		"text": text.Run, "html": html.Run, "markdown": markdown.Run, "junit": junit.Run, "csv": csv.Run,
		"samples": csv.Samples, "gobench": gobench.Run, "prometheus": prom.Run, "json": report.Encode,
	}[c.Format](streams.Out, side.Report)
}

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

// webServer serves HTTP in the background.
type webServer struct {
	url    string
	server http.Server
	// cause is set once ended is closed.
	ended chan struct{}
	cause error
}

func serve(address string, handler http.Handler) (*webServer, error) {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, err
	}
	s := &webServer{
		url:    fmt.Sprintf("http://%s/", listener.Addr()),
		server: http.Server{Handler: handler, ReadHeaderTimeout: time.Minute},
		ended:  make(chan struct{}),
	}
	go func() {
		defer close(s.ended)
		s.cause = s.server.Serve(listener)
	}()
	return s, nil
}

// check says why the server has stopped, if it has. It sends no request, which
// would take time from the trial under way.
func (s *webServer) check() error {
	select {
	case <-s.ended:
		return s.cause
	default:
		return nil
	}
}

// close also reports whatever had stopped the server before.
func (s *webServer) close() error {
	err := s.server.Close()
	if <-s.ended; !errors.Is(s.cause, http.ErrServerClosed) {
		return s.cause
	}
	return err
}

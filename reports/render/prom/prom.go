// Package prom exports a run to Prometheus: as a file, live, or by a push.
package prom

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"path"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/prometheus/client_golang/prometheus/push"
	"github.com/prometheus/common/expfmt"

	"meshbench/reports/render/words"
	"meshbench/reports/report"
)

// FileName is the name of the file in a run's folder.
const FileName = "metrics.prom"

// Run writes r in the text format, which node_exporter's textfile collector reads.
func Run(w io.Writer, r *report.Report) error {
	families, err := registry(fixed(r)).Gather()
	if err != nil {
		return err
	}
	for _, family := range families {
		if _, err := expfmt.MetricFamilyToText(w, family); err != nil {
			return err
		}
	}
	return nil
}

// Handler serves /metrics from the report that current returns at each scrape.
// That report must not change afterwards. It may be nil before the run begins.
func Handler(current func() *report.Report) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(registry(current), promhttp.HandlerOpts{}))
	return mux
}

// Gateway is the address of a Pushgateway.
type Gateway struct {
	// The login is kept apart, so that no error can quote it.
	address string
	login   *url.Userinfo
}

// ParseGateway reads http[s]://[user:password@]host[:port][/path].
func ParseGateway(address string) (Gateway, error) {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Scheme != "http" && parsed.Scheme != "https" || parsed.Host == "" || parsed.RawQuery+parsed.Fragment != "" {
		return Gateway{}, errors.New("expected a URL such as http://127.0.0.1:9091")
	}
	login := parsed.User
	parsed.User = nil
	return Gateway{address: parsed.String(), login: login}, nil
}

// Push replaces what the gateway holds for r's rig and shard.
func (g Gateway) Push(ctx context.Context, r *report.Report) error {
	instance := words.Line(path.Join(r.Rig.Kind, r.Rig.Bench, r.Rig.Timing, r.Rig.LLM))
	pusher := push.New(g.address, "meshbench").Gatherer(registry(fixed(r))).Grouping("instance", instance)
	if r.Selection.Shard != "" {
		pusher.Grouping("shard", r.Selection.Shard)
	}
	if g.login != nil {
		password, _ := g.login.Password()
		pusher.BasicAuth(g.login.Username(), password)
	}
	return pusher.PushContext(ctx)
}

func fixed(r *report.Report) collector { return func() *report.Report { return r } }

func registry(current collector) *prometheus.Registry {
	registry := prometheus.NewRegistry()
	registry.MustRegister(current)
	return registry
}

package cli

type viewCommands struct {
	Report exportCommand `cmd:"" help:"Print a run as text, HTML, Markdown, CSV, JUnit, Go benchmarks or Prometheus metrics."`
	View   viewCommand   `cmd:"" help:"Serve a page that shows a live mesh, or plays back a run."`
}

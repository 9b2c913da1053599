package cli

type workerCommand struct{}

func (workerCommand) Run(streams Streams, catalogue Catalogue) error {
	return harness(streams, catalogue).Work()
}

package store

import (
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"
)

// Each loads many items at once, and hands each result to use in their order.
// It returns the errors of those that could not be loaded.
func Each[In, Out any](items []In, load func(In) (Out, error), use func(Out)) (failures []error) {
	// Batches bound what is held in memory.
	const batchSize = 64
	for batch := range slices.Chunk(items, batchSize) {
		results, errs := make([]Out, len(batch)), make([]error, len(batch))
		var group errgroup.Group
		group.SetLimit(min(runtime.GOMAXPROCS(0), 8))
		for i, item := range batch {
			group.Go(func() error {
				results[i], errs[i] = load(item)
				return nil
			})
		}
		_ = group.Wait() // errors are kept apart, in errs
		for i, result := range results {
			if errs[i] != nil {
				failures = append(failures, errs[i])
			} else {
				use(result)
			}
		}
	}
	return failures
}

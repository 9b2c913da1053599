package stats_test

import (
	"fmt"

	"meshbench/reports/stats"
)

func ExamplePassPower() {
	// Of the six pairs among four trials with one failure, three hold no failure.
	estimate, low, high := stats.PassPower([]stats.Tally{{Hits: 3, Tries: 4}, {Hits: 4, Tries: 4}}, 2)
	fmt.Printf("%.2f, from %.2f to %.2f\n", estimate, low, high)
	// Output: 0.75, from 0.20 to 0.97
}

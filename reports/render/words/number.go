package words

import (
	"fmt"
	"math"
	"strconv"
	"time"

	"meshbench/reports/report"
)

// Absent stands where there is no value.
const Absent = "–"

// Quantity spells a value with its unit, scaled to suit it: "1.21 ms", "96.0 KiB".
func Quantity(value float64, unit string) string {
	switch size := math.Abs(value); {
	case unit == report.Milliseconds && size >= 1000:
		return significant(value/1000) + " s"
	case unit == report.Milliseconds:
		return significant(value) + " ms"
	case unit == report.Bytes && size >= 1<<20:
		return significant(value/(1<<20)) + " MiB"
	case unit == report.Bytes && size >= 10<<10:
		return significant(value/(1<<10)) + " KiB"
	case unit == report.Bytes:
		return Number(value) + " B"
	case unit == "":
		return Number(value)
	}
	return Number(value) + " " + unit
}

// Millis spells a time that is given in milliseconds.
func Millis(ms float64) string { return Quantity(ms, report.Milliseconds) }

// Number spells a whole number exactly, and any other to about three figures.
func Number(value float64) string {
	const rounding = 1e-12 // what a trip through logarithms leaves
	if math.Abs(value-math.Round(value)) <= rounding*math.Abs(value) {
		return strconv.FormatFloat(value, 'f', 0, 64)
	}
	return significant(value)
}

func significant(value float64) string {
	decimals := 3
	switch size := math.Abs(value); {
	case size >= 100 || size == 0:
		decimals = 0
	case size >= 10:
		decimals = 1
	case size >= 0.1:
		decimals = 2
	}
	return strconv.FormatFloat(value, 'f', decimals, 64)
}

// Change spells a relative change with its sign: 0.123 is "+12.3%". From tenfold on it is a factor.
func Change(fraction float64) string {
	if math.Abs(fraction) < 0.0005 {
		return "0.0%"
	}
	if fraction >= 9 {
		return fmt.Sprintf("×%.0f", 1+fraction)
	}
	return fmt.Sprintf("%+.1f%%", 100*fraction)
}

// PassRate spells passes out of trials.
func PassRate(passes, trials int) string {
	if trials == 0 {
		return Absent
	}
	return fmt.Sprintf("%d/%d %4s", passes, trials, Percent(float64(passes)/float64(trials)))
}

// Percent spells a fraction. It rounds down, so 100% means all.
func Percent(fraction float64) string {
	const slack = 1e-9 // 100 × 0.29 is a little under 29
	return Number(math.Floor(100*fraction+slack)) + "%"
}

// Time spells a moment to the minute.
func Time(t time.Time) string {
	if t.IsZero() {
		return Absent
	}
	return t.UTC().Format("2006-01-02 15:04 UTC")
}

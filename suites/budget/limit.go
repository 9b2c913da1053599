package budget

import (
	"fmt"
	"math/big"
	"regexp"
	"strings"
)

// Limit is a time, a size or a plain number.
type Limit struct {
	Value float64
	// Unit is "ms", "bytes" or empty.
	Unit string
}

// units has what one of each is worth. KB is left out, as people mean both 1000 and 1024 by it.
var units = map[string]Limit{
	"":   {1, ""},
	"us": {1e-3, "ms"}, "µs": {1e-3, "ms"}, "ms": {1, "ms"}, "s": {1e3, "ms"}, "min": {60e3, "ms"},
	"B": {1, "bytes"}, "byte": {1, "bytes"}, "bytes": {1, "bytes"},
	"kB": {1e3, "bytes"}, "KiB": {1 << 10, "bytes"}, "MB": {1e6, "bytes"}, "MiB": {1 << 20, "bytes"},
}

var written = regexp.MustCompile(`^([-+]?\d{0,15}\.?\d{1,15})\pZ*(\pL*)$`)

// UnmarshalText reads "800ms", "40 kB" or "12".
func (l *Limit) UnmarshalText(text []byte) error {
	parts := written.FindStringSubmatch(strings.TrimSpace(string(text)))
	if parts == nil {
		return fmt.Errorf("%q is not a number with its unit, such as 800ms, 1.5s, 40kB or 12", text)
	}
	unit, known := units[parts[2]]
	if !known {
		return fmt.Errorf("there is no unit %q; write us, ms, s, min, B, kB (1000 bytes), KiB (1024), MB or MiB, or none for a count", parts[2])
	}
	// In floating point, 1.001 s would be just under 1001 ms.
	value, _ := new(big.Rat).SetString(parts[1])
	scale, _ := new(big.Rat).SetString(fmt.Sprint(unit.Value))
	l.Value, _ = value.Mul(value, scale).Float64()
	l.Unit = unit.Unit
	return nil
}

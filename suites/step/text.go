package step

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/onsi/gomega"
)

// Number is what a pattern's one group captures in a text. It fails the trial if that is no number.
func Number(pattern, text string) float64 {
	gomega.Expect(text).To(gomega.MatchRegexp(pattern))
	number, err := strconv.ParseFloat(regexp.MustCompile(pattern).FindStringSubmatch(text)[1], 64)
	gomega.Expect(err).NotTo(gomega.HaveOccurred())
	return number
}

// Numbered is a text of that length in which no stretch is like another.
func Numbered(length int) string {
	var text strings.Builder
	for n := 0; text.Len() < length; n++ {
		fmt.Fprintf(&text, "%d.", n)
	}
	return text.String()[:length]
}

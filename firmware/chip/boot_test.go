package chip_test

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestFirmwareBootsAndLogs(t *testing.T) {
	for _, sanitized := range []bool{false, true} {
		console := firmware{file: "hello.c", sanitized: sanitized}.passes(t)
		NewWithT(t).Expect(console).To(MatchRegexp(`(?s)POWERON.*\nI \(\d+\) hello: I am esp32s3-edge-01\nDONE`))
	}
}

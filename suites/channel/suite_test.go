package channel_test

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"

	"meshbench/bench/benchtest"
	"meshbench/suites/channel"
)

func TestChannel(t *testing.T) { RunSpecs(t, "channel", benchtest.Specs(t, channel.Suite())...) }

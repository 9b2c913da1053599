package channel_test

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"

	"meshbench/bench/benchtest"
	"meshbench/suites/channel"
)

func TestMain(m *testing.M) { benchtest.Main(m) }

func TestSpecs(t *testing.T) { RunSpecs(t, "channel", benchtest.Specs(t, channel.Suite())...) }

// Package beforesuite is a suite with a node that no suite may have.
package beforesuite

import (
	"github.com/onsi/ginkgo/v2"

	"meshbench/suites/engine"
)

var _ = ginkgo.BeforeSuite(func() {})

// Suite gathers the specs of this package.
func Suite() engine.Suite { return engine.PackageSuite("beforesuite") }

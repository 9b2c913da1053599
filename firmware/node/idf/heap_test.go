package idf_test

import (
	"sync"
	"testing"

	. "github.com/onsi/gomega"

	"meshbench/firmware/node/idf"
)

func TestWhatAPoolHeldAtTheStartIsNotLaterTakenForFreeHeap(t *testing.T) {
	const pooled = 1 << 20
	var pool sync.Pool
	for range 8 { // under the race detector, a pool drops some
		pool.Put(new([pooled]byte))
	}
	idf.StartHeap()
	before := idf.FreeHeap()
	idf.Collect()
	NewWithT(t).Expect(idf.FreeHeap().PSRAM).To(BeNumerically("~", before.PSRAM, pooled/2))
}

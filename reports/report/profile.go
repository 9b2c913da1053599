package report

// Cost is what one function of a source build used in a trial of a timed scenario, on average.
type Cost struct {
	// Role is in its short form, as in a metric's name.
	Role     string `json:"role"`
	Function string `json:"function"`
	// Blocks are its own, and LibraryBlocks those of cJSON or Lua when it called them.
	Blocks        float64 `json:"blocks,omitempty"`
	LibraryBlocks float64 `json:"library_blocks,omitempty"`
	// HeapKept is the bytes that were allocated in it, or in those calls, and not given back.
	HeapKept float64 `json:"heap_kept,omitempty"`
}

// Work is all the blocks that the function accounts for.
func (c Cost) Work() float64 { return c.Blocks + c.LibraryBlocks }

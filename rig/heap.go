package rig

import (
	"context"
	"errors"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"meshbench/rig/console"
)

// TotalFree is the figure of heap_info that every release prints.
const TotalFree = "total-free"

// HeapFigure is one row of heap_info, such as "internal-largest".
type HeapFigure struct {
	Name  string
	Bytes float64
}

var heapRow = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(\w+ \w+): +(\d+) bytes`) })

// Heap asks a board for its heap's figures.
func (r *Rig) Heap(ctx context.Context, b *Board) ([]HeapFigure, error) {
	ctx, cancel := r.Patiently(ctx, 0)
	defer cancel()
	reply, err := b.Console.Run(ctx, "heap_info")
	for reply.Mixed && (err == nil || errors.Is(err, console.ErrGarbled)) {
		reply, err = b.Console.Run(ctx, "heap_info") // a figure may have been cut
	}
	if err != nil {
		return nil, err
	}
	var figures []HeapFigure
	for _, line := range reply.Lines {
		if match := heapRow().FindStringSubmatch(line); match != nil {
			bytes, _ := strconv.ParseFloat(match[2], 64) // the pattern admits only digits
			figures = append(figures, HeapFigure{Name: strings.ToLower(strings.ReplaceAll(match[1], " ", "-")), Bytes: bytes})
		}
	}
	return figures, nil
}

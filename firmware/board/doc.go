// Package board is the hardware that firmware runs on, whether that is the
// emulated node in Go or the user's own C.
package board

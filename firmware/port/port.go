// Package port holds the C that stands in for ESP-IDF when firmware is built for
// the host: the headers under include, and their functions under src.
//
// The port schedules tasks and keeps the heap. All else is a call to package chip.
// src/port.h says how its files work together.
package port

import "embed"

// Files has the folders include and src.
//
//go:embed include src
var Files embed.FS

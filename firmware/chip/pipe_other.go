//go:build !linux

package chip

import "os"

func newQuickPipe(file *os.File) *os.File { return file }

package node

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"runtime"

	"meshbench/firmware/node/idf"
	"meshbench/firmware/node/shell"
)

// address is what the node gives as its own. It has no Wi-Fi.
const address = "127.0.0.1"

func (f *firmware) systemCommands() []shell.Command {
	return []shell.Command{
		{Name: "wifi_status", Help: "Show whether the node is online", Run: f.showWiFi},
		{Name: "heap_info", Help: "Show the free heap", Run: f.showHeap},
		{Name: "restart", Help: "Restart the node", Run: func(_ context.Context, out io.Writer, _ []string) bool {
			fmt.Fprintln(out, "Restarting...")
			f.restart()
			return true
		}},
	}
}

func (f *firmware) showWiFi(_ context.Context, out io.Writer, _ []string) bool {
	if f.online.Load() {
		fmt.Fprintf(out, "WiFi connected: yes\nIP: %s\n", address)
	} else {
		fmt.Fprint(out, "WiFi connected: no\nIP: 0.0.0.0\n")
	}
	return true
}

func (f *firmware) showHeap(_ context.Context, out io.Writer, _ []string) bool {
	idf.Collect()
	free := idf.FreeHeap()
	if !f.release.Mesh.Formats.HeapDetail {
		fmt.Fprintf(out, "Internal free: %d bytes\nPSRAM free:    %d bytes\nTotal free:    %d bytes\n",
			free.Internal, free.PSRAM, free.Internal+free.PSRAM)
		return true
	}
	least := cmp.Or(f.leastHeap, free)
	f.leastHeap = idf.Heap{Internal: min(least.Internal, free.Internal), PSRAM: min(least.PSRAM, free.PSRAM)}
	row := func(label string, bytes int) { fmt.Fprintf(out, "%-18s%d bytes\n", label+":", bytes) }
	row("Internal free", free.Internal)
	row("Internal largest", free.Internal)
	row("Internal minimum", f.leastHeap.Internal)
	row("PSRAM free", free.PSRAM)
	row("PSRAM largest", free.PSRAM)
	row("PSRAM minimum", f.leastHeap.PSRAM)
	row("Total free", free.Internal+free.PSRAM)
	fmt.Fprintf(out, "Task count:       %d\nHeap integrity:   OK\n", runtime.NumGoroutine())
	return true
}

// Package browsertest opens pages in a real Chromium.
package browsertest

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"meshbench/firmware/testenv"
)

// Widths of a screen, in CSS pixels.
const (
	Desktop = 1200
	Phone   = 375
)

// patience is long enough for a machine that is busy with other tests.
const patience = 4 * time.Minute

// Tab is a browser tab. Its methods fail the test that they are given.
type Tab struct{ ctx context.Context }

// Start opens a browser that resolves no names, and closes it when the test ends.
func Start(t *testing.T) Tab {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(testenv.Program(t, "chromium")),
		chromedp.WSURLReadTimeout(patience),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	ctx, cancel := context.WithTimeout(context.WithoutCancel(t.Context()), patience)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	return Tab{ctx}
}

// Open loads a page.
func (tab Tab) Open(t *testing.T, url string) {
	t.Helper()
	run(t, tab, chromedp.Navigate(url))
}

// Click clicks the first element that a CSS selector matches.
func (tab Tab) Click(t *testing.T, selector string) {
	t.Helper()
	tab.Await(t, fmt.Sprintf(`document.querySelector(%q)?.dispatchEvent(new MouseEvent("click", {bubbles: true, cancelable: true})) !== undefined`, selector))
}

// Eval returns the value of a JavaScript expression, as text.
func (tab Tab) Eval(t *testing.T, expression string) string {
	t.Helper()
	return run(t, tab, chromedp.Evaluate[string]("String("+expression+")"))
}

// Await returns once a JavaScript expression is true.
func (tab Tab) Await(t *testing.T, expression string) {
	t.Helper()
	for deadline := time.Now().Add(patience / 4); tab.Eval(t, expression) != "true"; time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("%s never became true of:\n%s", expression, tab.Text(t))
		}
	}
}

// Text returns what a reader can see.
func (tab Tab) Text(t *testing.T) string {
	t.Helper()
	return tab.Eval(t, "document.body.innerText")
}

// Fits checks that the page needs no sideways scrolling, on a phone or a desktop.
// It saves pictures of both in the folder $MESHBENCH_SCREENSHOTS, if that is set.
func (tab Tab) Fits(t *testing.T, name string) {
	t.Helper()
	for _, width := range []int64{Phone, Desktop} {
		run(t, tab, chromedp.EmulateViewport(width, 800))
		if tab.Eval(t, "document.documentElement.scrollWidth <= innerWidth") != "true" {
			t.Errorf("%s is wider than a screen of %d pixels", name, width)
		}
		if dir := os.Getenv("MESHBENCH_SCREENSHOTS"); dir != "" {
			picture := run(t, tab, chromedp.FullScreenshot(100))
			if err := os.WriteFile(filepath.Join(dir, fmt.Sprintf("%s-%d.png", name, width)), picture, 0o600); err != nil {
				t.Error(err)
			}
		}
	}
}

func run[T any](t *testing.T, tab Tab, action chromedp.Action[T]) T {
	t.Helper()
	result, err := chromedp.Run(tab.ctx, action)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

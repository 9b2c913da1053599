package chip_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"meshbench/firmware/chip"
)

// The values of esp_reset_reason_t with which defects.c ends.
const (
	goesOn   = "reset reason 1\n"
	restarts = "reset reason 3\n"
	panics   = "reset reason 4\n"
)

// blamed is where defects.c has marked a function's defect.
func blamed(t *testing.T, function string) string {
	t.Helper()
	source, err := os.ReadFile("testdata/defects.c")
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	before, _, _ := strings.Cut(string(source), "/* "+function+" */")
	return fmt.Sprintf("%s at main/defects.c:%d", function, strings.Count(before, "\n")+1)
}

func provoke(t *testing.T, function string, sanitized bool) (console string, defects []chip.Defect) {
	t.Helper()
	firmware{file: "defects.c", sanitized: sanitized, adjust: choosing(function, 1)}.run(t, func(b *bench) {
		console, defects = b.await("DONE\n"), b.defects
	})
	return console, defects
}

func TestASanitizersFindingNamesItsLine(t *testing.T) {
	for function, kind := range map[string]string{
		"use_after_free":    "heap-use-after-free",
		"log_after_free":    "heap-use-after-free",
		"deleted_semaphore": "heap-use-after-free",
		"one_of_two_calls":  "heap-use-after-free",
		"send_freed":        "heap-use-after-free",
		"heap_overflow":     "heap-buffer-overflow",
		"stack_smash":       "stack-buffer-overflow",
		"signed_overflow":   "signed-integer-overflow",
	} {
		t.Run(function, func(t *testing.T) {
			g := NewWithT(t)
			console, defects := provoke(t, function, true)
			g.Expect(defects).To(HaveExactElements(HaveField("Headline()", kind+" in "+blamed(t, function))))
			g.Expect(defects[0].Task).To(Equal("main"))
			g.Expect(defects[0].Stack[len(defects[0].Stack)-1].Function).To(Equal("app_main"))
			g.Expect(console).To(ContainSubstring(goesOn))
		})
	}
}

func TestAFindingThatIsFatalIsTheFirmwaresFault(t *testing.T) {
	for function, kind := range map[string]string{"negative_size": "negative-size-param", "unreachable_code": "unreachable-call"} {
		console, defects := provoke(t, function, true)
		NewWithT(t).Expect(defects).To(ContainElement(HaveField("Headline()", kind+" in "+blamed(t, function))))
		NewWithT(t).Expect(console).To(ContainSubstring(panics))
	}
}

func TestAFindingIsReportedEachTimeItIsMet(t *testing.T) {
	_, defects := provoke(t, "use_after_free_often", true)
	NewWithT(t).Expect(defects).To(HaveLen(200))
}

func TestACrashNamesItsLineAndResetsTheChip(t *testing.T) {
	for function, want := range map[string]struct{ kind, shown string }{
		"null_pointer":               {"crash", "Guru Meditation Error: Core  0 panic'ed (LoadProhibited)"},
		"division_by_zero":           {"crash", "(IntegerDivideByZero)"},
		"null_string":                {"crash", "(LoadProhibited)"},
		"null_function":              {"crash", "(InstrFetchProhibited)"},
		"recursion":                  {"stack-overflow", "A stack overflow in task main"},
		"double_free":                {"invalid-free", "CORRUPT HEAP"},
		"failed_assert":              {"failed-assert", "(zero == 1)"},
		"null_queue":                 {"failed-assert", "assert failed: xQueue"},
		"failed_check":               {"failed-error-check", "esp_err_t 0x101 (ESP_ERR_NO_MEM)"},
		"aborted":                    {"abort", "abort() was called"},
		"long_critical_section":      {"interrupt-watchdog", "Interrupt wdt timeout"},
		"sleeps_in_critical_section": {"blocked-in-critical-section", "abort() was called"},
	} {
		t.Run(function, func(t *testing.T) {
			inBothForms(t, firmware{}, func(t *testing.T, f firmware) {
				g := NewWithT(t)
				console, defects := provoke(t, function, f.sanitized)
				g.Expect(defects).NotTo(BeEmpty())
				g.Expect(defects[len(defects)-1].Headline()).To(Equal(want.kind + " in " + blamed(t, function)))
				g.Expect(console).To(And(ContainSubstring(want.shown), ContainSubstring("Rebooting..."), ContainSubstring(panics)))
			})
		})
	}
}

func TestATaskMayNotReturn(t *testing.T) {
	console, defects := provoke(t, "task_returns", false)
	NewWithT(t).Expect(defects).To(HaveExactElements(And(HaveField("Kind", "task-returned"), HaveField("Task", "brief"))))
	NewWithT(t).Expect(console).To(ContainSubstring(panics))
}

func TestATaskThatNeverYieldsMeetsTheWatchdog(t *testing.T) {
	g := NewWithT(t)
	console, defects := provoke(t, "never_yields", false)
	g.Expect(defects).To(HaveExactElements(HaveField("Headline()", HavePrefix("task-watchdog in spin at main/defects.c:"))))
	g.Expect(console).To(And(ContainSubstring("task_wdt: CPU 0: spinner"), ContainSubstring(goesOn)))

	_, defects = provoke(t, "spins_beside_idle", false)
	g.Expect(defects).To(BeEmpty())
}

func TestARestartIsNoDefect(t *testing.T) {
	console, defects := provoke(t, "esp_restart", false)
	NewWithT(t).Expect(defects).To(BeEmpty())
	NewWithT(t).Expect(console).To(And(ContainSubstring("RTC_SW_CPU_RST"), ContainSubstring(restarts)))
}

func TestCodeThatStopsTheClockIsAFault(t *testing.T) {
	firmware{file: "defects.c", adjust: choosing("stuck", 1)}.run(t, func(b *bench) {
		time.Sleep(time.Minute)
		b.Expect(b.Off(t.Context())).To(Succeed())
		b.Expect(b.fault).To(MatchError(ContainSubstring("stuck: task main does not return from a library call in stuck at main/defects.c:")))
	})
}

package known

import (
	"regexp"
	"slices"
	"strings"

	"meshbench/reports/report"
)

// draftedBytes of a message say how it failed; the rest is detail that varies.
const draftedBytes = 240

// Draft lists each way in which a run's scenarios failed, for the user to review.
func Draft(r *report.Report) List {
	// Ids, times and readings differ from run to run, and all hold a digit.
	varying := regexp.MustCompile(`-?\w*\d\w*(?:\\\.\d+\w*)?|\b[a-f]{10}\b`)
	var list List
	for _, s := range r.Scenarios {
		// A defect is listed once, and not with each scenario that met it.
		if s.Status != report.Failed && s.Status != report.Known || s.Suite == report.BudgetSuite || s.Grounds().OnlyDefect() {
			continue
		}
		reason := "Failed on build " + r.Build.Name() + "; say here why that is accepted."
		var messages []string
		for _, failure := range s.Failures {
			messages = append(messages, failure.Message)
		}
		if s.Status == report.Known {
			reason = s.Reason
		} else {
			messages = append(messages, s.Reason)
		}

		var patterns []string
		for _, message := range messages {
			pattern := "^" + varying.ReplaceAllString(regexp.QuoteMeta(opening(oneLine(message))), `\S+`)
			if !slices.Contains(patterns, pattern) {
				patterns = append(patterns, pattern)
				list.Known = append(list.Known, Issue{Scenario: s.ID, Failure: regexp.MustCompile(pattern), Reason: reason})
			}
		}
	}
	return list
}

// opening cuts a long message after a whole word.
func opening(message string) string {
	if len(message) > draftedBytes {
		message = message[:draftedBytes]
		if space := strings.LastIndexByte(message, ' '); space > 0 {
			message = message[:space]
		}
	}
	return strings.ToValidUTF8(message, "")
}

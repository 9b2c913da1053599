package runner

import (
	"testing"

	. "github.com/onsi/gomega"

	"meshbench/bench/setup"
)

func TestWorkersTakeOnlyWhatEachCanReadAlike(t *testing.T) {
	g, dir := NewWithT(t), t.TempDir()
	g.Expect(Request{Known: "ref", Scope: Scope{Scenarios: []string{dir}}}.suitsWorkers()).To(BeTrue())
	g.Expect(Request{Model: Model{LLM: dir}}.suitsWorkers()).To(BeFalse(), "recorded answers")
	g.Expect(Request{Target: setup.Target{Config: "/dev/stdin"}}.suitsWorkers()).To(BeFalse(), "standard input")
	g.Expect(Request{CaseFiles: CaseFiles{Cases: []string{dir}}}.suitsWorkers()).To(BeFalse(), "case files")
}

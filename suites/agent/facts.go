package agent

import (
	"fmt"
	"regexp"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"meshbench/firmware/wire"
	"meshbench/rig"
	. "meshbench/suites/spec"
	"meshbench/suites/step"
)

// ledger is one of the two lists that the agent keeps across chats.
type ledger struct {
	tool, file string
	// name and text are the arguments that an entry is made of.
	name, text string
	capacity   int
}

var (
	profile      = ledger{"memory_profile_set", memoryFolder + "profile.jsonl", "key", "value", 24}
	observations = ledger{"skill_observation_add", memoryFolder + "skills_index.jsonl", "skill", "summary", 16}
)

func (l ledger) call(t *step.Trial, args step.Args) step.Reply {
	return tool(t, l.tool, args.Confirmed())
}

func (l ledger) add(t *step.Trial, args step.Args) {
	Expect(l.call(t, args)).To(step.Return(`saved`))
}

// addNumbered adds the entries "entry-N" for N from first up to end, and returns their names.
func (l ledger) addNumbered(t *step.Trial, first, end int) (names []string) {
	for i := first; i < end; i++ {
		names = append(names, fmt.Sprint("entry-", i))
		l.add(t, step.Args("").With(l.name, names[i-first]).With(l.text, "x"))
	}
	return names
}

func numberedEntries(t *step.Trial) []string {
	return regexp.MustCompile(`entry-\d+`).FindAllString(ownPrompt(t), -1)
}

var _ = Describe("The agent's facts and observations", Needs(rig.NeedLLM, rig.NeedSimulation), func() {
	BeforeEach(EachTrial(makeRoom))

	It("tells the model the latest of each fact and every observation, also after a restart", ID("facts"), Restarts,
		FunctionFailure("A fact about the user, or an observation, is lost, mixed with another or stale."),
		Trials(func(t *step.Trial) {
			t.Flash(profile.file, "not JSON\n"+`{"key":"broken"}`+"\n"+`{"key":"old","value":"kept"}`+"\n")
			t.Flash(observations.file, "not JSON\n"+`{"status":"broken"}`+"\n"+`{"skill":"older"}`+"\n")
			key, value := strings.Repeat("k", 47), strings.Repeat("v", 127)
			for _, args := range []step.Args{
				`{"key":"pet","value":"a stale cat","source":"stale","confidence":0.1}`, `{"key":"pe","value":""}`,
				`{"key":"pet","value":"dog","source":"user","confidence":0.95}`, `{"key":"pet_name","value":"温度 \"Rex\""}`,
				step.Args("").With("key", key).With("value", value),
			} {
				profile.add(t, args)
			}
			for _, args := range []step.Args{
				`{"skill":"prune","status":"failed","summary":"too blunt"}`, `{"skill":"prune","status":"passed","summary":"sharp"}`, `{"skill":"water"}`,
				step.Args(`{"skill":"long"}`).With("summary", value),
			} {
				observations.add(t, args)
			}
			for _, args := range []step.Args{`{"key":"broken"}`, `{"value":"broken"}`, `{"key":"","value":"broken"}`, `{"key":"broken","value":7}`} {
				Expect(profile.call(t, args)).To(step.FailWith(invalidArg, "required"), args.String())
			}
			for _, args := range []step.Args{`{"summary":"broken"}`, `{"skill":"","summary":"broken"}`} {
				Expect(observations.call(t, args)).To(step.FailWith(invalidArg, "required"), args.String())
			}

			expectTold := func() {
				prompt := ownPrompt(t)
				for _, line := range []string{
					"old: kept (source=agent confidence=0.50)", "pet: dog (source=user confidence=0.95)",
					`pet_name: 温度 "Rex" (source=agent confidence=0.70)`, "pe:  (", key + ": " + value + " (",
					"older: observed", "prune: failed, too blunt", "prune: passed, sharp", "water: observed", "long: observed, " + value,
				} {
					Expect(prompt).To(ContainSubstring("- " + line))
				}
				Expect(prompt).NotTo(MatchRegexp(`stale|broken`))
			}
			expectTold()
			t.Restart(wire.Coordinator)
			expectTold()
		}))

	It("holds 24 facts and 16 observations, and then gives up the oldest", ID("facts-limit"),
		FunctionFailure("The agent forgets facts or observations too soon, or takes no new ones."),
		Trials(func(t *step.Trial) {
			for _, l := range []ledger{profile, observations} {
				By("filling the list of " + l.tool)
				names := l.addNumbered(t, 0, l.capacity)
				Expect(numberedEntries(t)).To(ConsistOf(names))
				check := t.ExpectNoLeak(wire.Coordinator)
				names = append(names, l.addNumbered(t, l.capacity, l.capacity+1)...)
				Expect(numberedEntries(t)).To(ContainElements(names[1:]))

				By("making its entries too long for the prompt")
				t.Erase(l.file)
				for i := range l.capacity {
					l.add(t, step.Args("").With(l.name, names[i]).With(l.text, strings.Repeat("x", 127)))
				}
				Expect(len(numberedEntries(t))).To(BeNumerically(">=", 6))
				t.Erase(l.file)
				check()
			}
		}))

	It("keeps the two newest facts when there are too many", ID("facts-keep-newest"), Hardening,
		FunctionFailure("Once the profile is full, each new fact pushes out the one before it."),
		Trials(func(t *step.Trial) {
			names := profile.addNumbered(t, 0, profile.capacity+2)
			Expect(numberedEntries(t)).To(ContainElement(names[profile.capacity]), "the last entry but one was forgotten")
		}))
})

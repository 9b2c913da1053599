package main_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
	. "github.com/onsi/gomega"

	"meshbench/bench/benchtest"
	"meshbench/firmware/testenv"
)

// standInGH keeps one comment in a file, and refuses a token other than "writer".
const standInGH = `#!/bin/sh
case "$*" in
*--paginate*) jq -n --rawfile body "$COMMENT" '[{id: 1, user: {type: "User"}, body: $body}], [{id: 2, user: {type: "Bot"}, body: $body}]' ;;
*) [ "$GH_TOKEN" = writer ] && cat >"$COMMENT" && echo "$*" >>"$COMMENT" ;;
esac`

// job stands in for GitHub's runner. It runs the action's scripts, with meshbench already built.
type job struct {
	*WithT
	workspace, temp string
	env             []string
}

func newJob(t *testing.T, workspace string) job {
	testenv.Program(t, "jq")
	j := job{WithT: NewWithT(t), workspace: workspace, temp: t.TempDir()}
	root, err := filepath.Abs("../../..")
	j.Expect(err).NotTo(HaveOccurred())
	j.Expect(os.Symlink(benchtest.Binary(t), filepath.Join(j.temp, "meshbench"))).To(Succeed())
	j.Expect(os.WriteFile(filepath.Join(j.temp, "gh"), []byte(standInGH), 0o700)).To(Succeed())
	j.Expect(os.WriteFile(filepath.Join(j.temp, "comment"), nil, 0o600)).To(Succeed())
	j.env = append(os.Environ(), "PATH="+j.temp+":"+os.Getenv("PATH"), "GITHUB_ACTION_PATH="+root, "RUNNER_TEMP="+j.temp,
		"GITHUB_OUTPUT="+j.temp+"/output", "GITHUB_STEP_SUMMARY="+j.temp+"/summary", "COMMENT="+j.temp+"/comment",
		"GITHUB_API_URL=api", "GITHUB_SERVER_URL=server", "GITHUB_REPOSITORY=team/firmware", "GITHUB_RUN_ID=9")
	return j
}

func (j job) file(name string) string {
	text, err := os.ReadFile(filepath.Join(j.temp, name))
	j.Expect(err).NotTo(HaveOccurred())
	return string(text)
}

// run returns the job's exit status, and what the runner would read as workflow commands.
func (j job) run(base, arguments, token string) (status int, commands []string) {
	var action struct {
		Runs struct {
			Steps []struct {
				ID, Run string
				Env     map[string]string
			}
		}
	}
	text, err := os.ReadFile("../../../action.yml")
	j.Expect(err).NotTo(HaveOccurred())
	j.Expect(yaml.Unmarshal(text, &action)).To(Succeed())
	context := map[string]string{
		"inputs.firmware": "a,b", "inputs.base": base, "inputs.arguments": arguments, "inputs.name": "meshbench", "inputs.token": token,
		"github.event.pull_request.number": "7",
	}
	var log strings.Builder
	for _, step := range action.Runs.Steps {
		j.Expect(step.Run).NotTo(ContainSubstring("${{"))
		if step.Run == "" || step.ID == "install" {
			continue
		}
		cmd := exec.Command("bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step.Run)
		cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = j.workspace, j.env, &log, &log
		for name, expression := range step.Env {
			cmd.Env = append(cmd.Env, name+"="+context[strings.Trim(expression, "${ }")])
		}
		_ = cmd.Run() // the status tells
		status = max(status, cmd.ProcessState.ExitCode())
		for line := range strings.Lines(j.file("output")) {
			name, value, _ := strings.Cut(strings.TrimSpace(line), "=")
			context["steps.compare.outputs."+name] = value
		}
	}
	stop := regexp.MustCompile(`^::stop-commands::(.{32,})\n`).FindStringSubmatch(log.String())
	j.Expect(stop).NotTo(BeNil(), log.String())
	_, heeded, resumed := strings.Cut(log.String(), "\n::"+stop[1]+"::\n")
	j.Expect(resumed).To(BeTrue(), log.String())
	return status, regexp.MustCompile(`(?m)^\s*::.*`).FindAllString(heeded, -1)
}

// shallowPullRequest checks out one commit of a branch that adds a use after free, as
// GitHub would. The firmware is in the folder "a,b", and main has moved on since.
func shallowPullRequest(t *testing.T) (workspace string, line int) {
	testenv.Program(t, "git")
	g, origin, workspace := NewWithT(t), t.TempDir(), t.TempDir()
	git := func(args ...string) {
		out, err := exec.Command("git", append([]string{"-C", origin, "-c", "user.name=t", "-c", "user.email=t@example.org"}, args...)...).CombinedOutput()
		g.Expect(err).NotTo(HaveOccurred(), string(out))
	}
	commit := func(statement string) (line int) {
		project, line := inConfigShow(t, statement)
		g.Expect(os.RemoveAll(filepath.Join(origin, "a,b"))).To(Succeed())
		g.Expect(os.CopyFS(filepath.Join(origin, "a,b"), os.DirFS(project))).To(Succeed())
		git("add", ".")
		git("commit", "-m", "::error::a subject")
		return line
	}
	git("init", "-b", "main")
	commit("")
	git("checkout", "-b", "change")
	line = commit("char *volatile gone = malloc(4); free(gone); *gone = 1;")
	git("commit", "--allow-empty", "-m", "more")
	git("checkout", "main")
	commit("#error not the merge base")
	git("clone", "--depth=1", "--branch=change", "file://"+origin, workspace)
	return workspace, line
}

func TestTheActionGatesAShallowPullRequest(t *testing.T) {
	workspace, line := shallowPullRequest(t)
	j := newJob(t, workspace)
	const arguments = "--roles sensor --scenarios 'a,b/scenarios' --only scenarios/time?\n--rounds 5 --samples 2"

	status, commands := j.run("main", arguments, "writer")
	j.Expect(status).To(Equal(1), j.file("summary"))
	j.Expect(commands).To(ConsistOf(HavePrefix(fmt.Sprintf("::error file=a%%2Cb/main/main.c,line=%d,title=heap-use-after-free::", line))))
	j.Expect(j.file("output")).To(HaveSuffix("verdict=regressed\n"))
	j.Expect(j.file("summary")).To(ContainSubstring("heap-use-after-free"))
	j.Expect(j.file("comment")).To(And(ContainSubstring(j.file("summary")), ContainSubstring("POST api/repos/team/firmware/issues/7/comments")))

	status, commands = j.run("HEAD~1", arguments, "reader")
	j.Expect(status).To(BeZero(), "a defect that the base has too")
	j.Expect(commands).To(ConsistOf(HavePrefix("::notice::No comment was posted")))

	for base, want := range map[string]string{
		"change":                        "no change to judge",
		"$(touch ran)\n::error::a base": "\n    ::error::a base\" cannot be fetched",
	} {
		status, commands = j.run(base, "", "writer")
		j.Expect(status).To(Equal(2))
		j.Expect(commands).To(BeEmpty())
		j.Expect(j.file("comment")).To(And(ContainSubstring(want), ContainSubstring("PATCH api/repos/team/firmware/issues/comments/2")))
	}
	status, _ = j.run("main", "--only '$(touch ran)' --only `touch${IFS}ran`", "")
	j.Expect(status).To(Equal(2))
	j.Expect(filepath.Join(workspace, "ran")).NotTo(BeAnExistingFile())
}

func TestAnEarlierJobsComparisonIsNotThisJobsVerdict(t *testing.T) {
	testenv.Program(t, "git")
	g, out := NewWithT(t), t.TempDir()
	for name, text := range map[string]string{"comparison.md": "No regression", "summary.md": "No regression", "comparison.json": "stale"} {
		g.Expect(os.WriteFile(filepath.Join(out, name), []byte(text), 0o600)).To(Succeed())
	}
	noCheckout := t.TempDir()
	g.Expect(exec.Command("../../../.ci/action/compare", noCheckout, "main", out).Run()).To(MatchError("exit status 2"))
	g.Expect(os.ReadFile(filepath.Join(out, "summary.md"))).To(ContainSubstring("No verdict"))
	g.Expect(exec.Command("../../../.ci/action/findings", noCheckout, out).Output()).To(MatchJSON("[]"))
}

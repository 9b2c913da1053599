package build

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Repository is a project's folder, as git sees it. It is only read.
type Repository struct {
	// Dir is as the user typed it.
	Dir string
}

// Commit is one commit of a Repository.
type Commit struct{ Hash, Subject string }

func (c Commit) String() string { return fmt.Sprintf("%.7s %s", c.Hash, c.Subject) }

// At names the project at a commit, as [Host.Source] takes it.
func (r Repository) At(c Commit) string { return r.Dir + "@" + c.Hash }

// Resolve returns the commit that a revision names.
func (r Repository) Resolve(ctx context.Context, revision string) (Commit, error) {
	if _, err := r.git(ctx, nil, "rev-parse", "--git-dir"); err != nil {
		return Commit{}, fmt.Errorf("%s@%s needs a git repository: %w", r.Dir, revision, err)
	}
	hash, err := r.git(ctx, nil, "rev-parse", "--verify", "--end-of-options", revision+"^{commit}")
	if err != nil {
		return Commit{}, fmt.Errorf("%s has no revision %q%s", r.Dir, revision, r.shallowAdvice(ctx))
	}
	subject, err := r.git(ctx, nil, "log", "-1", "--no-show-signature", "--format=%s", hash, "--")
	return Commit{hash, subject}, err
}

// CheckAncestor refuses two commits unless the history leads from the older to the newer.
func (r Repository) CheckAncestor(ctx context.Context, older, newer Commit) error {
	if _, err := r.git(ctx, nil, "merge-base", "--is-ancestor", older.Hash, newer.Hash); err != nil || older == newer {
		return fmt.Errorf("%.7s does not come before %.7s in %s%s", older.Hash, newer.Hash, r.Dir, r.shallowAdvice(ctx))
	}
	return nil
}

// Suspects returns the commits of bad's history that are in no good one's, bad
// among them. Those that divide the rest most evenly come first.
func (r Repository) Suspects(ctx context.Context, bad Commit, good []Commit) ([]Commit, error) {
	arguments := []string{"rev-list", "--bisect-all", "--no-commit-header", "--format=%x00%H %s", bad.Hash}
	for _, c := range good {
		arguments = append(arguments, "^"+c.Hash)
	}
	listed, err := r.git(ctx, nil, append(arguments, "--")...)
	var suspects []Commit
	for line := range strings.Lines(listed) {
		_, line, _ = strings.Cut(line, "\x00") // git puts the distance first
		hash, subject, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		suspects = append(suspects, Commit{hash, subject})
	}
	return suspects, err
}

func (r Repository) shallowAdvice(ctx context.Context) string {
	if shallow, _ := r.git(ctx, nil, "rev-parse", "--is-shallow-repository"); shallow != "true" {
		return ""
	}
	return ": it is a shallow clone. `git fetch --unshallow origin` brings the history, and `git fetch origin NAME:NAME` another branch"
}

func (r Repository) git(ctx context.Context, env []string, arguments ...string) (string, error) {
	readOnly := []string{"--no-optional-locks", "-c", "core.splitIndex=false", "-c", "core.hooksPath=/dev/null"}
	cmd := exec.CommandContext(ctx, "git", slices.Concat(readOnly, []string{"-C", r.Dir}, arguments)...)
	// In a git hook, these name the repository that the hook belongs to.
	cmd.Env = append(slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains([]string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"}, name)
	}), env...)
	return output(ctx, cmd)
}

// checkOut writes a commit's files, and its submodules', under top. The repository's folder is prefix in it.
func (r Repository) checkOut(ctx context.Context, hash string, wanted []string, index, top, prefix string) error {
	const submoduleMode = "160000"
	env := []string{"GIT_INDEX_FILE=" + index}
	if _, err := r.git(ctx, env, "read-tree", "--no-sparse-checkout", "--no-recurse-submodules", hash); err != nil {
		return err
	}
	entries, err := r.git(ctx, env, slices.Concat([]string{"ls-files", "--stage", "-z", "--"}, wanted, []string{exceptSecrets})...)
	if err != nil {
		return err
	}
	var files []string
	for entry := range strings.FieldsFuncSeq(entries, func(r rune) bool { return r == 0 }) {
		staged, name, _ := strings.Cut(entry, "\t")
		fields := strings.Fields(staged) // mode, hash, stage
		if fields[0] != submoduleMode {
			files = append(files, name)
			continue
		}
		submodule := Repository{filepath.Join(r.Dir, name)}
		if err := submodule.checkOut(ctx, fields[1], []string{"."}, index+"-submodule", filepath.Join(top, prefix, name), ""); err != nil {
			return fmt.Errorf("the submodule %s cannot be read at %.7s; `git submodule update --init` may fetch it: %w", submodule.Dir, fields[1], err)
		}
	}
	_, err = r.git(ctx, env, append([]string{"checkout-index", "--prefix=" + top + "/", "--"}, files...)...)
	return err
}

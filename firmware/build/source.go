package build

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const (
	cmakeLists    = "CMakeLists.txt"
	mainDir       = "main"
	componentsDir = "components"
	// extrasDir holds a team's own C for what the port lacks.
	extrasDir = "meshbench"
	// managedLuaDir is where ESP-IDF's component manager puts Lua.
	managedLuaDir = "managed_components/georgik__lua"
	secretsStem   = "espagent_secrets"
)

// inputs are the files and folders of a project that a build reads, besides its Lua.
func inputs() []string {
	return append(sdkconfigFiles(), cmakeLists, "version.txt", "cmake", mainDir, componentsDir, extrasDir, spiffsDir)
}

// Inputs lists the paths whose change can change the build of a folder. DIR@REV has none.
func Inputs(name string) (paths []string) {
	if dir, revision, ok := splitSource(name); ok && revision == "" {
		for _, input := range append(inputs(), managedLuaDir) {
			paths = append(paths, filepath.Join(dir, input))
		}
	}
	return paths
}

// source is a project as it was at one moment, or at one revision.
type source struct {
	Repository
	files tree
	// commit is zero outside a git repository.
	commit Commit
	dirty  bool
	notes  []string
}

// IsSource reports whether a name is a folder, or DIR@REV with DIR a folder.
func IsSource(name string) bool {
	_, _, ok := splitSource(name)
	return ok
}

// Absolute spells a folder, or DIR@REV, so that it means the same from anywhere.
func Absolute(name string) string {
	dir, revision, ok := splitSource(name)
	dir, err := filepath.Abs(dir)
	if !ok || err != nil {
		return name
	}
	if found, _, _ := splitSource(dir + revision); found != dir {
		dir += "/." // a folder beside it is named DIR@REV
	}
	return dir + revision
}

// IsProject reports whether a folder holds an ESP-IDF project.
func IsProject(dir string) bool { return exists(filepath.Join(dir, mainDir, cmakeLists)) }

// splitSource finds the longest folder that name starts with, as both parts may hold an @.
func splitSource(name string) (dir, revision string, ok bool) {
	for end := len(name); end > 0; end = strings.LastIndexByte(name[:end], '@') {
		if info, err := os.Stat(name[:end]); err == nil && info.IsDir() {
			return name[:end], name[end:], true
		}
	}
	return "", "", false
}

// Snapshot writes what a build reads of a project into a new folder. It follows links, so
// that no edit of the snapshot can reach the user's files, and it leaves out their secrets.
func Snapshot(ctx context.Context, name, to string) error {
	scratch, err := os.MkdirTemp("", "meshbench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	s, err := readSource(ctx, name, scratch)
	if err != nil {
		return err
	}
	return s.files.write(to)
}

func readSource(ctx context.Context, name, scratch string) (*source, error) {
	dir, revision, ok := splitSource(name)
	if !ok {
		return nil, fmt.Errorf("%s is not a folder, nor DIR@REV", name)
	}
	s := &source{Repository: Repository{dir}, files: tree{}}
	var err error
	if revision, ok = strings.CutPrefix(revision, "@"); ok {
		err = s.readRevision(ctx, revision, scratch)
	} else {
		err = s.readWorkTree(ctx)
	}
	switch {
	case err != nil:
		return nil, err
	case !s.files.has(cmakeLists), !s.files.has(mainDir + "/" + cmakeLists):
		return nil, fmt.Errorf("%s is not an ESP-IDF project, which has %s and %s/%[2]s", name, cmakeLists, mainDir)
	case !s.files.has(configHeader):
		return nil, fmt.Errorf("%s is not an ESPAgent project, which has %s", name, configHeader)
	}
	s.files[configHeader] = withoutCredentials(s.files[configHeader])
	if len(s.files.under(managedLuaDir)) > 0 {
		return s, nil
	}
	// Git seldom has it, and a revision should be built with the same Lua as the work tree.
	return s, s.files.add(dir, managedLuaDir)
}

func (s *source) read(dir string, names []string) error {
	for _, name := range names {
		if err := s.files.add(dir, name); err != nil {
			return err
		}
	}
	return nil
}

func (s *source) readWorkTree(ctx context.Context) error {
	if err := s.read(s.Dir, inputs()); err != nil {
		return err
	}
	// A folder that git knows nothing of has no commit, even inside a repository.
	tracked, err := s.git(ctx, nil, "ls-files", cmakeLists)
	if err != nil && exists(filepath.Join(s.Dir, ".git")) {
		reason, _, _ := strings.Cut(err.Error(), "\n")
		s.notes = append(s.notes, "The commit is unknown, as git could not read it: "+reason)
	}
	if tracked != "" {
		s.commit, _ = s.Resolve(ctx, "HEAD") // there may be none yet
	}
	if s.commit == (Commit{}) {
		return nil
	}
	changes, err := s.git(ctx, nil, slices.Concat([]string{"status", "--porcelain", "--untracked-files=all", "--"}, inputs(), []string{exceptSecrets})...)
	s.dirty = changes != ""
	if s.files.has(generatedSDKConfig) {
		if _, err := s.git(ctx, nil, "check-ignore", generatedSDKConfig); err == nil {
			delete(s.files, generatedSDKConfig)
			s.notes = append(s.notes, "Git ignores sdkconfig, so the CONFIG_ values are those of sdkconfig.defaults, as in a fresh checkout.")
		}
	}
	return err
}

const exceptSecrets = ":(exclude)*" + secretsStem + "*"

// readRevision checks the files out through an index of its own, which leaves the repository as it is.
func (s *source) readRevision(ctx context.Context, revision, scratch string) (err error) {
	if s.commit, err = s.Resolve(ctx, revision); err != nil {
		return err
	}
	prefix, err := s.git(ctx, nil, "rev-parse", "--show-prefix")
	if err != nil {
		return err
	}
	checkout, wanted := filepath.Join(scratch, "checkout"), append(inputs(), managedLuaDir)
	defer os.RemoveAll(checkout) // its config header may hold credentials
	if err := s.checkOut(ctx, s.commit.Hash, wanted, filepath.Join(scratch, "index"), checkout, prefix); err != nil {
		return err
	}
	return s.read(filepath.Join(checkout, prefix), wanted)
}

func (s *source) label(project string) string {
	switch {
	case s.commit.Hash == "":
		return project
	case s.dirty:
		return fmt.Sprintf("%s@%.7s-dirty", project, s.commit.Hash)
	default:
		return fmt.Sprintf("%s@%.7s", project, s.commit.Hash)
	}
}

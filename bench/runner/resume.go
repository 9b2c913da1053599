package runner

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"

	"meshbench/bench/journal"
)

// storedRequest reads the request that the run in a folder began with.
func storedRequest(dir string) (header journal.Header, request Request, err error) {
	if header, err = journal.ReadHeader(dir); err != nil {
		return header, request, err
	}
	if err := json.Unmarshal(header.Request, &request); err != nil {
		return header, request, fmt.Errorf("%s was not made by `meshbench run`: %w", dir, err)
	}
	return header, request, nil
}

// resume replaces the request with that of the run to be resumed, if it names one.
// The firmware and the rig file may be given again, since they can have moved;
// Open checks that the build is the same.
func (r *Request) resume() error {
	dir := r.Resume
	if dir == "" {
		return nil
	}
	// A folder is taken as it is: its journal is all that resuming needs.
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		runs, err := r.store().Find(dir)
		if err != nil {
			return fmt.Errorf("there is no run to resume: %w", err)
		}
		dir = runs[0].Path
	}
	header, stored, err := storedRequest(dir)
	if err != nil {
		return fmt.Errorf("there is no run to resume: %w", err)
	}
	stored.Rounds, stored.Samples = header.Planned.Selection.Rounds, header.Planned.Selection.Samples
	stored.Rig = cmp.Or(stored.Rig, header.Planned.Rig.Kind)

	given, began := r.withAbsolutePaths(), stored.planSettings()
	for i, now := range given.planSettings() {
		if now.value != "" && now.value != began[i].value {
			return fmt.Errorf("a resumed run keeps its plan, and %s began with another --%s", dir, now.flag)
		}
	}
	stored.Firmware, stored.Config = cmp.Or(given.Firmware, stored.Firmware), cmp.Or(given.Config, stored.Config)
	stored.Resume, stored.Store, stored.WaitForLock = dir, cmp.Or(r.Store, stored.Gate.Store), r.WaitForLock
	stored.Gate = stored.Gate.resumed(dir, r.Gate)
	*r = stored
	return nil
}

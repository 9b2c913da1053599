package docker

import (
	"archive/tar"
	"bytes"
	"context"
	"debug/elf"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"testing/fstest"

	"github.com/moby/moby/client"
	"github.com/moby/moby/client/pkg/jsonmessage"
)

// repository names the images that are built from node executables.
const repository = "meshbench-node"

// executable is where such an image has its one file.
const executable = "/node"

// ImageID returns the id of an image that the engine has. Nothing is pulled.
func (e *Engine) ImageID(ctx context.Context, name string) (string, error) {
	image, err := e.api.ImageInspect(ctx, name)
	return image.ID, err
}

// CheckStatic says why an executable cannot run in an image that holds nothing else.
func CheckStatic(program string) error {
	file, err := elf.Open(program)
	if err != nil {
		return fmt.Errorf("%s is not a Linux executable, which the docker rig needs", program)
	}
	defer file.Close()
	if slices.ContainsFunc(file.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP }) {
		return fmt.Errorf("%s needs shared libraries: build it with CGO_ENABLED=0 for the docker rig", program)
	}
	return nil
}

// Image returns an image that holds only the command, and makes it unless
// the engine has it. The tag must come from the command's content.
func (e *Engine) Image(ctx context.Context, command []string, tag string) (string, error) {
	name := repository + ":" + tag
	if _, err := e.ImageID(ctx, name); err == nil {
		return name, nil
	}
	program, err := os.ReadFile(command[0])
	if err != nil {
		return "", err
	}
	entrypoint, err := json.Marshal(append([]string{executable}, command[1:]...))
	if err != nil {
		return "", err
	}
	archive, err := tarOf(fstest.MapFS{path.Base(executable): {Data: program, Mode: 0o755}})
	if err != nil {
		return "", err
	}
	progress, err := e.api.ImageImport(ctx, client.ImageImportSource{Source: archive, SourceName: "-"}, name,
		client.ImageImportOptions{Changes: []string{"ENTRYPOINT " + string(entrypoint)}})
	if err != nil {
		return "", err
	}
	defer progress.Close()
	return name, jsonmessage.DisplayStream(progress, io.Discard)
}

func tarOf(files fs.FS) (*bytes.Reader, error) {
	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	if err := w.AddFS(files); err != nil {
		return nil, err
	}
	err := w.Close()
	return bytes.NewReader(archive.Bytes()), err
}

// nodeArchive is for a container's root: the flash folder with files in its spiffs, and any program.
func nodeArchive(files fs.FS, program string) (*bytes.Reader, error) {
	// Anyone may write, since the node's user is not the one who unpacks them.
	folder := &fstest.MapFile{Mode: fs.ModeDir | 0o777}
	root := fstest.MapFS{flashFolder: folder}
	if program != "" {
		data, err := os.ReadFile(program)
		if err != nil {
			return nil, err
		}
		root[programFile] = &fstest.MapFile{Data: data, Mode: 0o755}
	}
	err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		file := folder
		if err == nil && !entry.IsDir() {
			file = &fstest.MapFile{Mode: 0o666}
			file.Data, err = fs.ReadFile(files, name)
		}
		root[path.Join(flashFolder, "spiffs", name)] = file
		return err
	})
	if err != nil {
		return nil, err
	}
	return tarOf(root)
}

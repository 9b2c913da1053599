package chip

import (
	"io"
	"os"
	"slices"
	"strings"
	"syscall"
)

// The geometry of SPIFFS in a partition of 4 MB.
const (
	pageBytes = 251
	// Each block of 16 pages gives one to its lookup table, and two blocks are kept free.
	totalPages    = (1024-2)*15 + 1
	pagesPerIndex = 124
)

// spiffs is the mounted file system. It is flat: a slash is a letter like any
// other. Its answers' status is an errno.
type spiffs struct {
	*boot
	// base is "" until it is mounted.
	base               string
	maxFiles, maxBytes int
	open               map[int64]*openFile
	opened             int64
}

type openFile struct {
	name   string
	flags  int
	offset int
}

func failure(errno syscall.Errno) answer { return answer{status: int32(errno)} }

func (b *boot) serveSPIFFS() {
	s := &spiffs{boot: b, open: map[int64]*openFile{}}
	b.handle("spiffs.mount", func(c call) answer {
		// The limit on a name counts its leading slash and its NUL.
		s.base, s.maxFiles, s.maxBytes = c.text[0], c.int(0), c.int(1)-2
		clear(s.open)
		return answer{}
	})
	b.handle("spiffs.info", func(call) answer { return values(totalPages*pageBytes, int64(s.usedPages()*pageBytes)) })
	b.handle("spiffs.format", s.format)
	b.handle("spiffs.list", s.list)
	b.handle("spiffs.stat", s.named(s.stat))
	b.handle("spiffs.remove", s.named(s.remove))
	b.handle("spiffs.rename", s.named(s.rename))
	b.handle("spiffs.mkdir", s.named(func(string, call) answer { return failure(syscall.ENOTSUP) }))
	b.handle("spiffs.open", s.named(s.openFile))
	b.handle("spiffs.read", s.withFile(s.read))
	b.handle("spiffs.write", s.withFile(s.write))
	b.handle("spiffs.seek", s.withFile(s.seek))
	b.handle("spiffs.close", func(c call) answer { delete(s.open, c.arg[0]); return answer{} })
}

// nameOf turns "/spiffs/a/b" into "a/b".
func (s *spiffs) nameOf(path string) (string, syscall.Errno) {
	name, inside := strings.CutPrefix(path, s.base+"/")
	switch {
	case s.base == "" || !inside && path != s.base:
		return "", syscall.ENOENT
	case !inside:
		return "", 0
	case len(name) > s.maxBytes:
		return name, syscall.ENAMETOOLONG
	}
	return name, 0
}

// named serves a call whose first text is a path.
func (s *spiffs) named(serve func(name string, c call) answer) handler {
	return func(c call) answer {
		name, errno := s.nameOf(c.text[0])
		if errno != 0 {
			return failure(errno)
		}
		return serve(name, c)
	}
}

// withFile serves a call whose first argument is an open file.
func (s *spiffs) withFile(serve func(*openFile, record, call) answer) handler {
	return func(c call) answer {
		f := s.open[c.arg[0]]
		if f == nil {
			return failure(syscall.EIO) // it was closed by its removal
		}
		r, _ := s.file(f.name)
		return serve(f, r, c)
	}
}

func isFile(key recordKey) bool { return key.Namespace == "" }

func (s *spiffs) file(name string) (record, bool) {
	r, found := s.config.Flash.records[recordKey{Name: name}]
	r.Key.Name = name
	return r, found
}

func pagesOf(size int) int {
	data := (size + pageBytes - 1) / pageBytes
	return data + 1 + data/pagesPerIndex
}

func (s *spiffs) usedPages() (pages int) {
	for key, r := range s.config.Flash.records {
		if isFile(key) {
			pages += pagesOf(len(r.Data))
		}
	}
	return pages
}

func (s *spiffs) format(call) answer {
	clear(s.open)
	s.erase(isFile)
	return answer{}
}

// list gives the rest of each name that starts with a folder's, in either case.
// They come in the order of their last writes, as on the chip they are not sorted.
func (s *spiffs) list(c call) answer {
	prefix, errno := s.nameOf(c.text[0])
	if errno == syscall.ENOENT {
		return failure(errno)
	}
	if prefix != "" {
		prefix += "/"
	}
	var names []string
	for _, r := range s.config.Flash.list(isFile) {
		if name := r.Key.Name; len(name) > len(prefix) && strings.EqualFold(name[:len(prefix)], prefix) {
			names = append(names, name[len(prefix):])
		}
	}
	return answer{data: joined(names)}
}

func (s *spiffs) stat(name string, _ call) answer {
	r, found := s.file(name)
	if !found {
		return failure(syscall.ENOENT)
	}
	return values(int64(len(r.Data)), r.Modified)
}

// busy reports whether all descriptors are taken. Removing and renaming need one too.
func (s *spiffs) busy() bool { return len(s.open) >= s.maxFiles }

func (s *spiffs) remove(name string, _ call) answer {
	r, found := s.file(name)
	switch {
	case s.busy():
		return failure(syscall.EIO)
	case !found:
		return failure(syscall.ENOENT)
	}
	for id, f := range s.open {
		if f.name == name {
			delete(s.open, id)
		}
	}
	s.store(record{Key: r.Key, Removed: true})
	return answer{}
}

func (s *spiffs) rename(from string, c call) answer {
	to, errno := s.nameOf(c.text[1])
	r, found := s.file(from)
	_, taken := s.file(to)
	switch {
	case errno == syscall.ENOENT:
		return failure(syscall.EXDEV)
	case errno != 0:
		return failure(errno)
	case !found:
		return failure(syscall.ENOENT)
	case taken || s.busy():
		return failure(syscall.EIO)
	}
	for _, f := range s.open {
		if f.name == from {
			f.name = to
		}
	}
	r.Key.Name = to
	s.store(r)
	s.store(record{Key: recordKey{Name: from}, Removed: true})
	return answer{}
}

func (s *spiffs) openFile(name string, c call) answer {
	flags := c.int(0)
	r, found := s.file(name)
	switch {
	case s.busy():
		return failure(syscall.EIO)
	case !found && flags&os.O_CREATE == 0:
		return failure(syscall.ENOENT)
	case found && flags&os.O_EXCL != 0:
		return failure(syscall.EEXIST)
	case !found && s.usedPages() >= totalPages:
		return failure(syscall.ENOSPC)
	}
	if flags&os.O_TRUNC != 0 {
		r.Data = nil
	}
	if flags&os.O_CREATE != 0 {
		r.Modified = c.at.Sub(s.epoch).Milliseconds() / 1000
		s.store(r)
	}
	s.opened++
	s.open[s.opened] = &openFile{name: name, flags: flags}
	return values(s.opened)
}

func (s *spiffs) read(f *openFile, r record, c call) answer {
	from := min(f.offset, len(r.Data))
	f.offset = min(from+c.int(1), len(r.Data))
	return answer{data: r.Data[from:f.offset]}
}

func (s *spiffs) write(f *openFile, r record, c call) answer {
	from := min(f.offset, len(r.Data))
	if f.flags&os.O_APPEND != 0 {
		from = len(r.Data)
	}
	to := from + len(c.data)
	if s.usedPages()-pagesOf(len(r.Data))+pagesOf(max(to, len(r.Data))) > totalPages {
		return failure(syscall.ENOSPC)
	}
	if from == len(r.Data) {
		r.Data = append(r.Data, c.data...)
	} else {
		r.Data = slices.Concat(r.Data[:from], c.data, r.Data[min(to, len(r.Data)):])
	}
	f.offset = to
	s.store(r)
	return answer{}
}

// seek cannot go past the end, as SPIFFS has no holes.
func (s *spiffs) seek(f *openFile, r record, c call) answer {
	to := c.int(1)
	switch c.int(2) {
	case io.SeekCurrent:
		to += f.offset
	case io.SeekEnd:
		to += len(r.Data)
	}
	if to >= 0 {
		f.offset = min(to, len(r.Data))
	}
	if f.offset != to {
		return failure(syscall.EIO)
	}
	return values(int64(to))
}

package proto

import (
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"brine/jobs"
)

// Limits of the file server.
const (
	// FileChunk is the most data in one read or write. A message of this size still fits in one record.
	FileChunk = ChunkSize - 256
	// FileWindow is how many file requests a minion keeps in flight.
	FileWindow = 32
	// MaxFilePath bounds a path under file_roots, in bytes.
	MaxFilePath = 4 << 10
	// MaxFileSize bounds a file.
	MaxFileSize = 1 << 40
	// FileEntrySize is an upper bound on the encoded size of a FileEntry, without its path.
	FileEntrySize = 96
)

// The functions of `ctl cp`. Only a job that runs one of them opens staged files to a minion.
const (
	ReceiveFunction = "cp.receive"
	SendFunction    = "cp.send"
)

// Refusal codes that apply only to file requests.
const (
	// CodeChanged means that the file is no longer the one that was described.
	CodeChanged Code = "changed"
	// CodeFileFault means that the master cannot read or write the file.
	CodeFileFault Code = "file_fault"
)

// Digest is a SHA-256 hash.
type Digest [32]byte

func (d Digest) String() string { return hex.EncodeToString(d[:]) }

// FileEntry describes a file or a folder under file_roots.
type FileEntry struct {
	// Path has slashes, and ends with one for a folder.
	Path string `msgpack:"path"`
	// Stamp changes whenever the file does. If it is 0, only Path is known.
	Stamp int64       `msgpack:"stamp,omitempty"`
	Size  int64       `msgpack:"size,omitempty"`
	Mode  fs.FileMode `msgpack:"mode,omitempty"`
	Hash  Digest      `msgpack:"hash"`
	// Link is a symbolic link's target, with slashes, in a listing of links.
	Link string `msgpack:"link,omitempty"`
}

// IsDir reports whether the entry is a folder.
func (e FileEntry) IsDir() bool { return strings.HasSuffix(e.Path, "/") }

// FileStat asks for a FilePage that describes one file.
type FileStat struct {
	Env  string `msgpack:"env"`
	Path string `msgpack:"path"`
}

// FileList asks for the next FilePage of the paths that start with Prefix.
type FileList struct {
	Env    string `msgpack:"env"`
	Prefix string `msgpack:"prefix,omitempty"`
	// After is the last path of the page before.
	After string `msgpack:"after,omitempty"`
	// Describe asks for each file's metadata as well as its path.
	Describe bool `msgpack:"describe,omitempty"`
	// Links lists the symbolic links alone, and follows none.
	Links bool `msgpack:"links,omitempty"`
	// Quick omits the metadata of files that would be slow to hash.
	Quick bool `msgpack:"quick,omitempty"`
	// Paths, if there are any, replace Prefix and After: the page has those that are
	// files, in this order. With FileEntrySize each, they take at most FileChunk bytes.
	Paths []string `msgpack:"paths,omitempty"`
}

// FilePage has entries in the order of their paths.
type FilePage struct {
	Entries []FileEntry `msgpack:"entries"`
	More    bool        `msgpack:"more,omitempty"`
	// Whole says that the listing is complete: a FileStat would find no file that it omits.
	Whole bool `msgpack:"whole,omitempty"`
}

// FileEnvs asks for the environments of file_roots. The reply is a FileEnvs too, with Names in order.
type FileEnvs struct {
	Names []string `msgpack:"names,omitempty"`
}

// FileRead asks for the FileData of a file that still has Stamp.
type FileRead struct {
	Env    string `msgpack:"env"`
	Path   string `msgpack:"path"`
	Stamp  int64  `msgpack:"stamp"`
	Offset int64  `msgpack:"offset"`
}

// StagedRead asks for the FileData of what an operator staged for a job.
type StagedRead struct {
	Job    jobs.ID `msgpack:"job"`
	Offset int64   `msgpack:"offset"`
}

// FileData has FileChunk bytes, or fewer at the end of a file.
type FileData struct {
	Data []byte `msgpack:"data"`
}

// StagedWrite is a part of the file of Size bytes that a job asked for. The reply is an Ack.
type StagedWrite struct {
	Job    jobs.ID `msgpack:"job"`
	Size   int64   `msgpack:"size"`
	Offset int64   `msgpack:"offset"`
	Data   []byte  `msgpack:"data"`
}

// Kind implements Message.
func (*FileStat) Kind() Kind { return kindFileStat }

// Kind implements Message.
func (*FileList) Kind() Kind { return kindFileList }

// Kind implements Message.
func (*FilePage) Kind() Kind { return kindFilePage }

// Kind implements Message.
func (*FileEnvs) Kind() Kind { return kindFileEnvs }

// Kind implements Message.
func (*FileRead) Kind() Kind { return kindFileRead }

// Kind implements Message.
func (*StagedRead) Kind() Kind { return kindStagedRead }

// Kind implements Message.
func (*FileData) Kind() Kind { return kindFileData }

// Kind implements Message.
func (*StagedWrite) Kind() Kind { return kindStagedWrite }

// CheckFilePath reports whether path is clean, relative and within the limit.
func CheckFilePath(path string) error {
	if len(path) > MaxFilePath || path == "." || !fs.ValidPath(path) || strings.ContainsRune(path, 0) {
		return fmt.Errorf("%.200q is not a path under file_roots: it must be UTF-8 of at most %d bytes, without `..`",
			path, MaxFilePath)
	}
	return nil
}

func checkRange(offset, length, size int64) error {
	if size < 0 || size > MaxFileSize || offset < 0 || length > FileChunk || offset > size-length {
		return errors.New("the offset or the size is out of range")
	}
	return nil
}

func (s *FileStat) validate() error { return errors.Join(checkLabels(s.Env), CheckFilePath(s.Path)) }

func (l *FileList) validate() error {
	if max(len(l.Prefix), len(l.After)) > MaxFilePath+1 {
		return fmt.Errorf("a path is over the limit of %d bytes", MaxFilePath)
	}
	room := FileChunk
	for _, path := range l.Paths {
		if room -= len(path) + FileEntrySize; room < 0 {
			return errors.New("the paths do not fit in one page")
		}
		if err := CheckFilePath(path); err != nil {
			return err
		}
	}
	return checkLabels(l.Env)
}

func (e *FileEnvs) validate() error { return checkLabels(e.Names...) }

func (p *FilePage) validate() error {
	if p.More && len(p.Entries) == 0 {
		return errors.New("an empty page promises more")
	}
	for _, entry := range p.Entries {
		if err := errors.Join(CheckFilePath(strings.TrimSuffix(entry.Path, "/")),
			checkRange(0, 0, entry.Size)); err != nil {
			return err
		}
	}
	return nil
}

func (r *FileRead) validate() error {
	return errors.Join(checkLabels(r.Env), CheckFilePath(r.Path), checkRange(r.Offset, 0, MaxFileSize))
}

func (r *StagedRead) validate() error {
	return errors.Join(jobs.Key{ID: r.Job}.Validate(), checkRange(r.Offset, 0, MaxFileSize))
}

func (d *FileData) validate() error { return checkRange(0, int64(len(d.Data)), FileChunk) }

func (w *StagedWrite) validate() error {
	return errors.Join(jobs.Key{ID: w.Job}.Validate(), checkRange(w.Offset, int64(len(w.Data)), w.Size))
}

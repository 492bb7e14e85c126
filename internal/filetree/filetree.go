// Package filetree answers requests for the files under file_roots: on the
// master, and in a minion that has none. It serves regular files only, and
// nothing outside a root or of version control. It keeps no file open between requests.
package filetree

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"sync"
	"syscall"

	"brine/internal/config"
	"brine/proto"
)

// maxWalks bounds the listings at work, since each holds whole folders in memory.
const maxWalks = 4

// Func answers one request for files, as Server.Answer does.
type Func func(ctx context.Context, request proto.Message) (proto.Message, error)

// Server is safe for any number of goroutines.
type Server struct {
	roots  func() []config.FileRoot
	hidden func() Hidden
	hashes hashes
	linked linkedFiles
	walks  chan struct{}
}

// New returns a server of the roots that are in force at each request.
func New(roots func() []config.FileRoot) *Server {
	return NewHiding(roots, func() Hidden { return Hidden{} })
}

// NewHiding is New for a server that keeps more back than version control's files.
func NewHiding(roots func() []config.FileRoot, hidden func() Hidden) *Server {
	return &Server{roots: roots, hidden: hidden, walks: make(chan struct{}, maxWalks)}
}

// Answer replies to a FileEnvs, a FileStat, a FileList or a FileRead. An error is a *proto.Refusal.
func (s *Server) Answer(ctx context.Context, request proto.Message) (reply proto.Message, err error) {
	switch request := request.(type) {
	case *proto.FileEnvs:
		reply = s.envs()
	case *proto.FileStat:
		var entry proto.FileEntry
		entry, err = s.describe(s.newVeil(), request.Env, request.Path, nil)
		reply = &proto.FilePage{Entries: []proto.FileEntry{entry}}
	case *proto.FileList:
		reply, err = s.list(ctx, request)
	case *proto.FileRead:
		reply, err = s.read(request)
	default:
		err = proto.Refuse(proto.CodeForbidden, "that needs a master, and a job from `ctl cp`")
	}
	if err == nil {
		return reply, nil
	}
	if !errors.As(err, new(*proto.Refusal)) {
		err = proto.Refuse(proto.CodeFileFault, "cannot read file_roots: "+err.Error())
	}
	return nil, err
}

// envs leaves out the names that no request could carry.
func (s *Server) envs() *proto.FileEnvs {
	var envs proto.FileEnvs
	for _, root := range s.roots() {
		if len(root.Env) <= proto.MaxLabel {
			envs.Names = append(envs.Names, root.Env)
		}
	}
	return &envs
}

// Locate returns where on this host a file is. An error is a *proto.Refusal, or the system's.
func (s *Server) Locate(env, path string) (string, fs.FileInfo, error) {
	file, err := s.open(s.newVeil(), env, path)
	if err != nil {
		return "", nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	return file.Name(), info, err
}

func (s *Server) dirs(env string) ([]string, error) {
	roots := s.roots()
	if at := slices.IndexFunc(roots, func(root config.FileRoot) bool { return root.Env == env }); at >= 0 {
		return roots[at].Dirs, nil
	}
	return nil, proto.Refuse(proto.CodeNotFound, fmt.Sprintf("file_roots has no environment %q: check saltenv", env))
}

// openRoot adds a dot so that a FIFO in the folder's place is not opened.
func openRoot(dir string) (*os.Root, error) { return os.OpenRoot(dir + string(os.PathSeparator) + ".") }

var errNotRegular = errors.New("it is not a regular file")

// isAbsent tells a path that a root does not serve from a fault, after which
// the next root's file would be the wrong one. A link that leaves its root is
// refused by os.Root, not by the system.
func isAbsent(err error) bool {
	errno, fromSystem := errors.AsType[syscall.Errno](err)
	return !fromSystem || errors.Is(err, fs.ErrNotExist) || errno == syscall.ENOTDIR || errno == syscall.ELOOP || errno == syscall.ENAMETOOLONG
}

// open returns the file from the first root that has it and does not hide it.
func (s *Server) open(veil *veil, env, path string) (*os.File, error) {
	dirs, err := s.dirs(env)
	if err != nil {
		return nil, err
	}
	// The veil takes ".." by its letters, and the system by where a link has led.
	if err := proto.CheckFilePath(path); err != nil {
		return nil, proto.Refuse(proto.CodeNotFound, err.Error())
	}
	hint := "cp.list_master shows what is there"
	for _, dir := range dirs {
		if why := veil.hides(dir, path); why != "" {
			hint = "that path is not served, since " + why
			continue
		}
		file, err := openIn(dir, path)
		switch {
		case err == nil || !isAbsent(err):
			return file, err
		case errors.Is(err, errNotRegular):
			hint = err.Error()
		case !errors.As(err, new(syscall.Errno)):
			hint = "a link is followed only if it is relative and stays inside its root"
		}
	}
	return nil, proto.Refuse(proto.CodeNotFound, fmt.Sprintf("there is no file salt://%.500s in the environment %q: %s", path, env, hint))
}

func openIn(dir, path string) (*os.File, error) {
	root, err := openRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	// Opening a device can have effects.
	if err := regular(root.Stat(path)); err != nil {
		return nil, err
	}
	// It may have become a FIFO since.
	file, err := root.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	if err := regular(file.Stat()); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

func regular(info fs.FileInfo, err error) error {
	if err == nil && !info.Mode().IsRegular() {
		return errNotRegular
	}
	return err
}

func (s *Server) read(request *proto.FileRead) (*proto.FileData, error) {
	file, err := s.open(s.newVeil(), request.Env, request.Path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	chunk, err := ReadChunk(file, request.Offset)
	if err != nil {
		return nil, err
	}
	return chunk, checkStamp(file, request.Path, request.Stamp)
}

var chunkBuffers = sync.Pool{New: func() any { return new([proto.FileChunk]byte) }}

// Recycle takes back the memory of a reply that has been encoded. Calling it is optional.
func Recycle(reply proto.Message) {
	if chunk, ok := reply.(*proto.FileData); ok && cap(chunk.Data) == proto.FileChunk {
		chunkBuffers.Put((*[proto.FileChunk]byte)(chunk.Data[:proto.FileChunk]))
	}
}

// ReadChunk returns the reply to a read at offset.
func ReadChunk(file io.ReaderAt, offset int64) (*proto.FileData, error) {
	data := chunkBuffers.Get().(*[proto.FileChunk]byte)[:]
	n, err := file.ReadAt(data, offset)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	return &proto.FileData{Data: data[:n]}, nil
}

func checkStamp(file *os.File, path string, stamp int64) error {
	now, err := versionOf(file)
	if err == nil && now.stamp() != stamp {
		return proto.Refuse(proto.CodeChanged, fmt.Sprintf("salt://%.500s changed while it was read", path))
	}
	return err
}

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

	"brine/proto"
)

// Func answers one request for files, as Tree.Answer does.
type Func func(ctx context.Context, request proto.Message) (proto.Message, error)

// Answer replies to a FileEnvs, a FileStat, a FileList or a FileRead. An error is a *proto.Refusal.
func (t *Tree) Answer(ctx context.Context, request proto.Message) (reply proto.Message, err error) {
	switch request := request.(type) {
	case *proto.FileEnvs:
		// No request could carry a longer name.
		tooLong := func(env string) bool { return len(env) > proto.MaxLabel }
		reply = &proto.FileEnvs{Names: slices.DeleteFunc(t.Envs(), tooLong)}
	case *proto.FileStat:
		reply, err = t.stat(request)
	case *proto.FileList:
		reply, err = t.list(ctx, request)
	case *proto.FileRead:
		reply, err = t.read(request)
	default:
		err = proto.Refuse(proto.CodeForbidden, "that needs a master, and a job from `ctl cp`")
	}
	switch {
	case err == nil:
		return reply, nil
	case errors.As(err, new(*proto.Refusal)):
		return nil, err
	case errors.As(err, new(notFound)):
		return nil, proto.Refuse(proto.CodeNotFound, err.Error())
	default:
		return nil, proto.Refuse(proto.CodeFileFault, "cannot read file_roots: "+err.Error())
	}
}

func (t *Tree) stat(request *proto.FileStat) (*proto.FilePage, error) {
	files, err := t.Env(request.Env)
	if err != nil {
		return nil, err
	}
	entry, err := files.describe(request.Path, nil)
	return &proto.FilePage{Entries: []proto.FileEntry{entry}}, err
}

func (t *Tree) list(ctx context.Context, request *proto.FileList) (*proto.FilePage, error) {
	files, err := t.Env(request.Env)
	if err != nil {
		return nil, err
	}
	page, err := files.page(ctx, request)
	if err != nil || !request.Describe && len(request.Paths) == 0 {
		return page, err
	}
	var allowance *int64
	if request.Quick {
		allowance = new(int64(quickPage))
	}
	listed := page.Entries
	page.Entries = listed[:0]
	for _, entry := range listed {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if !entry.IsDir() {
			// A file that cannot be read is listed by its path alone. The error is for whoever then asks for it.
			described, err := files.describe(entry.Path, allowance)
			if errors.As(err, new(notFound)) {
				continue
			} else if err == nil {
				entry = described
			}
		}
		page.Entries = append(page.Entries, entry)
	}
	if page.More && len(page.Entries) == 0 {
		// All of these files have just been removed, but the client needs a path to continue after.
		page.Entries = listed[len(listed)-1:]
	}
	return page, nil
}

// page returns as many of the requested paths as fit in one reply, without their sizes and hashes.
func (f *FS) page(ctx context.Context, request *proto.FileList) (page *proto.FilePage, err error) {
	page = &proto.FilePage{Whole: true}
	if len(request.Paths) > 0 {
		for _, path := range request.Paths {
			page.Entries = append(page.Entries, proto.FileEntry{Path: path})
		}
		return page, nil
	}
	query, room := Query{Prefix: request.Prefix, After: request.After, Links: request.Links}, proto.FileChunk
	page.Whole, err = f.Walk(ctx, query, func(entry proto.FileEntry) error {
		if room -= len(entry.Path) + len(entry.Link) + proto.FileEntrySize; room < 0 {
			page.More = true
			return fs.SkipAll
		}
		page.Entries = append(page.Entries, entry)
		return nil
	})
	return page, err
}

func (t *Tree) read(request *proto.FileRead) (*proto.FileData, error) {
	file, err := t.open(request.Env, request.Path)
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

package safefs

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"syscall"
	"time"
)

// chunkSize is how much is read between two looks at the context.
const chunkSize = 256 << 10

// regularFile is an open file whose reads and writes stop when a context ends.
type regularFile struct {
	file *os.File
	info fs.FileInfo
	ctx  context.Context
	stop func() bool
}

// openRegular refuses all but regular files, since a FIFO or device may block
// for ever, or act on being opened.
func openRegular(ctx context.Context, path string, flag int) (*regularFile, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, notRegular(path, info)
	}
	// The flags and the second check cover a file that was swapped meanwhile.
	file, err := os.OpenFile(path, flag|syscall.O_NONBLOCK|syscall.O_NOCTTY, 0o666)
	if err != nil {
		return nil, err
	}
	return asRegular(ctx, file)
}

// Open opens a regular file for reading, until ctx ends.
func Open(ctx context.Context, path string) (io.ReadSeekCloser, error) {
	file, err := openRegular(ctx, path, os.O_RDONLY)
	if err != nil {
		return nil, err
	}
	return file, nil
}

func asRegular(ctx context.Context, file *os.File) (*regularFile, error) {
	info, err := file.Stat()
	if err == nil && !info.Mode().IsRegular() {
		err = notRegular(file.Name(), info)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	// Some of the kernel's files wait for data, though they look regular.
	stop := context.AfterFunc(ctx, func() { _ = file.SetDeadline(time.Now()) })
	return &regularFile{file, info, ctx, stop}, nil
}

func (f *regularFile) Read(buffer []byte) (int, error) {
	if err := f.ctx.Err(); err != nil {
		return 0, err
	}
	return f.file.Read(buffer)
}

func (f *regularFile) Seek(offset int64, whence int) (int64, error) {
	return f.file.Seek(offset, whence)
}

func (f *regularFile) Close() error {
	f.stop()
	return f.file.Close()
}

func notRegular(path string, info fs.FileInfo) error {
	return fmt.Errorf("%s is not a regular file (its type is %s)", path, KindOf(info.Mode()).Name)
}

func tooLarge(what string, limit int64) error {
	return fmt.Errorf("%s is larger than max_output_size (%d bytes): ask for less, or raise that setting on the minion", what, limit)
}

// Read returns the content of a regular file of at most limit bytes.
func Read(ctx context.Context, path string, limit int64) (string, error) {
	file, err := openRegular(ctx, path, os.O_RDONLY)
	if err != nil {
		return "", err
	}
	defer file.Close()
	return readAll(file, path, limit)
}

func readAll(file io.Reader, path string, limit int64) (string, error) {
	// The stated size is no guide: the kernel's files give 0 or a page.
	content, err := io.ReadAll(io.LimitReader(file, limit+1))
	if err != nil {
		return "", err
	}
	if int64(len(content)) > limit {
		return "", tooLarge(path, limit)
	}
	return string(content), nil
}

// Contains reports whether a file of any size holds text.
func Contains(ctx context.Context, path, text string) (bool, error) {
	file, err := openRegular(ctx, path, os.O_RDONLY)
	if err != nil {
		return false, err
	}
	defer file.Close()
	wanted := []byte(text)
	buffer := make([]byte, len(wanted)+chunkSize)
	for kept := 0; ; {
		n, err := file.Read(buffer[kept:])
		window := buffer[:kept+n]
		if bytes.Contains(window, wanted) {
			return true, nil
		}
		if errors.Is(err, io.EOF) {
			return false, nil
		} else if err != nil {
			return false, err
		}
		kept = copy(buffer, window[max(0, len(window)-len(wanted)):])
	}
}

// ReadDir returns the sorted names in a directory, of at most limit bytes in all.
func ReadDir(ctx context.Context, path string, limit int64) ([]string, error) {
	var names []string
	size := int64(0)
	err := eachEntry(ctx, path, func(entry fs.DirEntry) error {
		if size += int64(len(entry.Name())) + 1; size > limit || len(names) == MaxResults {
			return tooMany(path, limit)
		}
		names = append(names, entry.Name())
		return nil
	})
	slices.Sort(names)
	return names, err
}

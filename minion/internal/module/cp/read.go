package cp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"brine/internal/value"
	"brine/minion/internal/fileclient"
	"brine/minion/internal/registry"
	"brine/minion/internal/system/safefs"
)

// onMinion returns the path of a source that is not on the file server.
func onMinion(call *registry.Call) (path string, isLocal bool) {
	path = strings.TrimPrefix(call.Text("path"), "file://")
	return path, filepath.IsAbs(path)
}

func (m module) locate(ctx context.Context, call *registry.Call) (string, error) {
	if path, isLocal := onMinion(call); isLocal {
		_, err := os.Stat(path)
		return path, err
	}
	url, err := parseURL(call)
	if err != nil {
		return "", err
	}
	return m.Files.Cache(ctx, url.File())
}

func (m module) stat(ctx context.Context, call *registry.Call) (fileclient.File, error) {
	url, err := parseURL(call)
	if err != nil {
		return fileclient.File{}, err
	}
	return m.Files.Stat(ctx, url)
}

func (m module) cacheFile(ctx context.Context, call *registry.Call) (value.Value, error) {
	path, err := m.locate(ctx, call)
	if isAnswer(call, err) {
		return value.Bool(false), nil
	}
	return value.TextOrBytes(path), err
}

// isAnswer reports whether a missing file is no error: templates ask for one to learn whether it exists.
func isAnswer(call *registry.Call, err error) bool {
	return call.Indirect && errors.Is(err, fs.ErrNotExist)
}

// openRegular never opens a device, nor waits on a FIFO.
func openRegular(path string) (*os.File, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file: name one file", path)
	}
	return os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
}

func (m module) getFileStr(ctx context.Context, call *registry.Call) (value.Value, error) {
	path, err := m.locate(ctx, call)
	if err != nil {
		return nil, err
	}
	from, err := openRegular(path)
	if err != nil {
		return nil, err
	}
	defer from.Close()
	defer context.AfterFunc(ctx, func() { _ = from.Close() })()
	limit := m.MaxOutput()
	data, err := io.ReadAll(io.LimitReader(from, limit+1))
	if int64(len(data)) > limit {
		return nil, fmt.Errorf("the file is larger than max_output_size, %d bytes: use cp.get_file", limit)
	}
	return value.TextOrBytes(string(data)), err
}

func (m module) hashFile(ctx context.Context, call *registry.Call) (_ value.Value, err error) {
	var hash string
	if path, isLocal := onMinion(call); isLocal {
		hash, err = safefs.Hash(ctx, path, "sha256")
	} else {
		var source fileclient.File
		source, err = m.stat(ctx, call)
		hash = source.Hash.String()
	}
	if isAnswer(call, err) {
		return value.Text(""), nil
	}
	return value.NewMap().Set("hsum", value.Text(hash)).Set("hash_type", value.Text("sha256")), err
}

func (m module) isCached(ctx context.Context, call *registry.Call) (value.Value, error) {
	source, err := m.stat(ctx, call)
	if errors.Is(err, fs.ErrNotExist) {
		return value.Text(""), nil
	}
	if err != nil {
		return nil, err
	}
	path, _ := m.Files.Cached(ctx, source)
	return value.TextOrBytes(path), nil
}

func (m module) listFiles(ctx context.Context, call *registry.Call) (value.Value, error) {
	return m.list(ctx, call, false)
}

func (m module) listDirs(ctx context.Context, call *registry.Call) (value.Value, error) {
	return m.list(ctx, call, true)
}

func (m module) list(ctx context.Context, call *registry.Call, folders bool) (value.Value, error) {
	prefix := strings.Trim(call.Text("prefix"), "/")
	found, err := m.Files.List(ctx, call.Text("saltenv"), prefix)
	var paths []string
	for _, entry := range found {
		if entry.IsDir() == folders {
			paths = append(paths, strings.TrimSuffix(entry.Path, "/"))
		}
	}
	slices.Sort(paths)
	return value.TextList(paths), err
}

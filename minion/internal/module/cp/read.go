package cp

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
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

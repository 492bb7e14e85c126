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
	"brine/minion/internal/module"
	"brine/minion/internal/system/safefs"
)

// onMinion returns the path of a source that is not on the file server.
func onMinion(source string) (path string, isLocal bool) {
	path = strings.TrimPrefix(source, "file://")
	return path, filepath.IsAbs(path)
}

func (c copier) locate(ctx context.Context, args *sourceArgs) (string, error) {
	if path, isLocal := onMinion(args.Path); isLocal {
		_, err := os.Stat(path)
		return path, err
	}
	url, err := fileclient.ParseURL(args.Path, args.Env)
	if err != nil {
		return "", err
	}
	return c.Files.Cache(ctx, url.File())
}

func (c copier) stat(ctx context.Context, source, env string) (fileclient.File, error) {
	url, err := fileclient.ParseURL(source, env)
	if err != nil {
		return fileclient.File{}, err
	}
	return c.Files.Stat(ctx, url)
}

func (c copier) cacheFile(ctx context.Context, call *module.Call, args *sourceArgs) (value.Value, error) {
	path, err := c.locate(ctx, args)
	if isAnswer(call, err) {
		return value.Bool(false), nil
	}
	return value.TextOrBytes(path), err
}

// isAnswer reports whether a missing file is no error: templates ask for one to learn whether it exists.
func isAnswer(call *module.Call, err error) bool {
	return call.Indirect && errors.Is(err, fs.ErrNotExist)
}

// openRegular never opens a device, nor waits on a FIFO.
func openRegular(path string) (*os.File, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file: name one file", path)
	}
	return os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
}

func (c copier) hashFile(ctx context.Context, call *module.Call, args *sourceArgs) (_ value.Value, err error) {
	var hash string
	if path, isLocal := onMinion(args.Path); isLocal {
		hash, err = safefs.Hash(ctx, path, "sha256")
	} else {
		var source fileclient.File
		source, err = c.stat(ctx, args.Path, args.Env)
		hash = source.Hash.String()
	}
	if isAnswer(call, err) {
		return value.Text(""), nil
	}
	return value.NewMap().Set("hsum", value.Text(hash)).Set("hash_type", value.Text("sha256")), err
}

func (c copier) isCached(ctx context.Context, _ *module.Call, args *isCachedArgs) (value.Value, error) {
	source, err := c.stat(ctx, args.Path, args.Env)
	if errors.Is(err, fs.ErrNotExist) {
		return value.Text(""), nil
	}
	if err != nil {
		return nil, err
	}
	path, _ := c.Files.Cached(ctx, source)
	return value.TextOrBytes(path), nil
}

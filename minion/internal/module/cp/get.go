package cp

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"brine/internal/value"
	"brine/minion/internal/fileclient"
	"brine/minion/internal/registry"
	"brine/minion/internal/system/safefs"
)

// parallelFiles hides the round trip and the sync of each small file behind the others.
const parallelFiles = 8

var errTemplate = errors.New("template is not supported: write the paths out in full")

func (m module) getFile(ctx context.Context, call *registry.Call) (value.Value, error) {
	switch {
	case call.Text("template") != "":
		return nil, errTemplate
	case call.Text("dest") == "":
		return m.cacheFile(ctx, call)
	}
	dest, err := localPath(ctx, call, "dest")
	if err != nil {
		return nil, err
	}
	source, err := m.stat(ctx, call)
	if err != nil {
		return nil, err
	}
	if dest, err = destination(call, dest, source.Path); err != nil {
		return nil, err
	}
	return value.TextOrBytes(dest), m.copyTo(ctx, dest, source)
}

// destination returns the path for a copy of source, which goes into dest if that is a folder.
func destination(call *registry.Call, dest, source string) (_ string, err error) {
	if namesFolder(dest) {
		if dest, err = under(dest, path.Base(source)); err != nil {
			return "", err
		}
	}
	if _, err := os.Stat(safefs.Dirname(dest)); errors.Is(err, fs.ErrNotExist) && !call.Bool("makedirs") {
		return "", fmt.Errorf("the folder %s does not exist: create it, or add makedirs=True", safefs.Dirname(dest))
	}
	return dest, nil
}

func (m module) copyTo(ctx context.Context, dest string, source fileclient.File) error {
	if source.Stamp != 0 && fileclient.Holds(ctx, dest, source) {
		return nil
	}
	cached, err := m.Files.Cache(ctx, source)
	if err != nil {
		return err
	}
	return installCopy(ctx, dest, cached)
}

func installCopy(ctx context.Context, dest, source string) error {
	from, err := os.Open(source)
	if err != nil {
		return err
	}
	defer from.Close()
	info, err := from.Stat()
	if err != nil {
		return err
	}
	return install(ctx, dest, content{from: from, size: info.Size(), perm: 0o666})
}

// getDir puts salt://a/b at dest/b, and lists its files and its empty folders.
func (m module) getDir(ctx context.Context, call *registry.Call) (value.Value, error) {
	if call.Text("template") != "" {
		return nil, errTemplate
	}
	dest, err := localPath(ctx, call, "dest")
	if err != nil {
		return nil, err
	}
	url, err := parseURL(call)
	if err != nil {
		return nil, err
	}
	tree, err := m.Files.Tree(ctx, url.Env, strings.TrimPrefix(url.Path+"/", "/"))
	if err != nil {
		return nil, err
	}
	if len(tree) == 0 {
		return nil, fmt.Errorf("there is no folder salt://%s in the environment %q: cp.list_master_dirs shows what is there", url.Path, url.Env)
	}
	above, _ := path.Split(url.Path)
	var made []string
	copies, copying := errgroup.WithContext(ctx)
	copies.SetLimit(parallelFiles)
	for i := 0; i < len(tree) && copying.Err() == nil; i++ {
		source := tree[i]
		if source.IsDir() && i+1 < len(tree) && strings.HasPrefix(tree[i+1].Path, source.Path) {
			continue
		}
		target, err := under(dest, strings.TrimPrefix(source.Path, above))
		made = append(made, target)
		copies.Go(func() error {
			switch {
			case err != nil:
				return err
			case source.IsDir():
				return os.MkdirAll(target, folderPerm)
			default:
				return m.copyTo(copying, target, source)
			}
		})
	}
	if err := copies.Wait(); err != nil {
		return nil, err
	}
	slices.Sort(made)
	return value.TextList(made), ctx.Err()
}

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

	"brine/internal/platform/rawpath"
	"brine/internal/value"
	"brine/minion/internal/fileclient"
	"brine/minion/internal/module"
	"brine/minion/internal/system/safefs"
)

// parallelFiles hides the round trip and the sync of each small file behind the others.
const parallelFiles = 8

func (c copier) getFile(ctx context.Context, call *module.Call, args *getFileArgs) (value.Value, error) {
	if args.Dest == "" {
		return c.cacheFile(ctx, call, &sourceArgs{args.Path, args.envArg})
	}
	dest, err := safefs.Resolve(ctx, call.Tree.Users(), args.Dest)
	if err != nil {
		return nil, err
	}
	source, err := c.stat(ctx, args.Path, args.Env)
	if err != nil {
		return nil, err
	}
	if dest, err = destination(dest, source.Path, args.Makedirs); err != nil {
		return nil, err
	}
	return value.TextOrBytes(dest), c.copyTo(ctx, dest, source)
}

// destination returns the path for a copy of source, which goes into dest if that is a folder.
func destination(dest, source string, makedirs bool) (_ string, err error) {
	if namesFolder(dest) {
		if dest, err = under(dest, path.Base(source)); err != nil {
			return "", err
		}
	}
	if _, err := os.Stat(rawpath.Dir(dest)); errors.Is(err, fs.ErrNotExist) && !makedirs {
		return "", fmt.Errorf("the folder %s does not exist: create it, or add makedirs=True", rawpath.Dir(dest))
	}
	return dest, nil
}

func (c copier) copyTo(ctx context.Context, dest string, source fileclient.File) error {
	if source.Stamp != 0 && fileclient.Holds(ctx, dest, source) {
		return nil
	}
	cached, err := c.Files.Cache(ctx, source)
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
func (c copier) getDir(ctx context.Context, call *module.Call, args *getDirArgs) (value.Value, error) {
	dest, err := safefs.Resolve(ctx, call.Tree.Users(), args.Dest)
	if err != nil {
		return nil, err
	}
	url, err := fileclient.ParseURL(args.Path, args.Env)
	if err != nil {
		return nil, err
	}
	tree, err := c.Files.Tree(ctx, url.Env, strings.TrimPrefix(url.Path+"/", "/"))
	if err != nil {
		return nil, err
	}
	if len(tree) == 0 {
		return nil, fmt.Errorf("there is no folder salt://%s in the environment %q: "+
			"cp.list_master_dirs shows what is there", url.Path, url.Env)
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
				return c.copyTo(copying, target, source)
			}
		})
	}
	if err := copies.Wait(); err != nil {
		return nil, err
	}
	slices.Sort(made)
	return value.TextList(made), ctx.Err()
}

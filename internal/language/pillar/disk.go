package pillar

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"syscall"

	"brine/internal/config"
	"brine/internal/filetree"
	"brine/internal/language/yamlvalue"
)

// maxListed bounds the paths of one listing.
const maxListed = 200_000

// disk reads pillar_roots. Unlike the file server, it takes a link that it cannot
// follow for a fault: passing over one would leave a part of the pillar out.
type disk []config.FileRoot

// each calls visit with the roots of an environment that exist, until it is done.
func (d disk) each(env string, visit func(*os.Root) (done bool, err error)) error {
	at := slices.IndexFunc(d, func(root config.FileRoot) bool { return root.Env == env })
	if at < 0 {
		return nil
	}
	for _, dir := range d[at].Dirs {
		// The dot keeps a FIFO in the folder's place from being opened.
		root, err := os.OpenRoot(dir + string(os.PathSeparator) + ".")
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return err
		}
		done, err := visit(root)
		if err = errors.Join(err, root.Close()); done || err != nil {
			return err
		}
	}
	return nil
}

// read returns the file from the first root that has it.
func (d disk) read(env, path string) (content []byte, found bool, err error) {
	if !fs.ValidPath(path) || strings.ContainsRune(path, 0) {
		return nil, false, nil
	}
	err = d.each(env, func(root *os.Root) (bool, error) {
		if filetree.InVersionControl(root.Name(), path) {
			return false, nil
		}
		info, err := stat(root, path)
		if found = info != nil && info.Mode().IsRegular(); !found {
			return false, err
		}
		file, err := root.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
		if err != nil {
			return true, errors.New(err.Error()) // Not fs.ErrNotExist, although it has just gone.
		}
		defer file.Close()
		if content, err = io.ReadAll(io.LimitReader(file, yamlvalue.MaxSize+1)); len(content) > yamlvalue.MaxSize {
			err = fmt.Errorf("%q is over the limit of %d MiB", path, yamlvalue.MaxSize>>20)
		}
		return true, err
	})
	return content, found, err
}

// stat returns nil if there is nothing at path.
func stat(root *os.Root, path string) (fs.FileInfo, error) {
	info, err := root.Stat(path)
	switch {
	case err == nil:
		return info, nil
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR), errors.Is(err, syscall.ENAMETOOLONG):
		if _, err := root.Lstat(path); err == nil {
			return nil, fmt.Errorf("%q is a link to nothing; repair or remove it", path)
		}
		return nil, nil
	case !errors.As(err, new(syscall.Errno)):
		return nil, fmt.Errorf("%q leads out of pillar_roots; a link must be relative and stay inside its root, so add the other folder as a root", path)
	default:
		return nil, err
	}
}

// list passes over hidden names, which no SLS name can spell, and over version control's files.
func (d disk) list(ctx context.Context, env, prefix string) (paths []string, err error) {
	var visit func(root *os.Root, folder string) error
	visit = func(root *os.Root, folder string) error {
		entries, err := fs.ReadDir(root.FS(), strings.TrimSuffix(folder+".", "/."))
		if err != nil {
			return errors.New(err.Error())
		}
		for _, entry := range entries {
			path, kind := folder+entry.Name(), entry.Type()
			if strings.HasPrefix(entry.Name(), ".") || !strings.HasPrefix(path, prefix) && !strings.HasPrefix(prefix, path+"/") {
				continue
			}
			if !kind.IsRegular() && filetree.InVersionControl(root.Name(), path) {
				continue
			}
			if kind == fs.ModeSymlink {
				info, err := stat(root, path)
				if err != nil {
					return err
				} else if info != nil {
					kind = info.Mode().Type()
				}
			}
			if kind.IsDir() {
				path += "/"
				if err := visit(root, path); err != nil {
					return err
				}
			}
			if (kind.IsDir() || kind.IsRegular()) && strings.HasPrefix(path, prefix) {
				paths = append(paths, path)
			}
		}
		if len(paths) > maxListed {
			return fmt.Errorf("pillar_roots has more than %d paths", maxListed)
		}
		return ctx.Err()
	}
	err = d.each(env, func(root *os.Root) (bool, error) { return false, visit(root, "") })
	slices.Sort(paths)
	return slices.Compact(paths), err
}

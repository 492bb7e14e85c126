package reactor

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"strings"

	"brine/internal/config"
	"brine/internal/filetree"
	"brine/internal/language/jinja"
	"brine/internal/language/render"
)

const (
	baseEnv = "base"
	// maxListed bounds the paths of one listing.
	maxListed = 100_000
)

// source is one file of reactions.
type source struct {
	// name is as the configuration would spell it.
	name  string
	file  render.File
	files render.Files
}

func fileName(env, file string) string {
	switch env {
	case "":
		return file
	case baseEnv:
		return "salt://" + file
	default:
		return "salt://" + file + "?saltenv=" + env
	}
}

// sources finds a rule's files anew for each event, so that an edit applies at once.
func (r *Reactor) sources(ctx context.Context, rule config.ReactorRule) (sources []source, err error) {
	names, err := r.expand(ctx, rule)
	if err == nil && len(names) == 0 {
		err = errors.New("no file has that name: correct the reactor setting")
	}
	for _, name := range names {
		next := source{fileName(rule.Env, name), render.File{Env: rule.Env, Path: name, SLS: "reactor"},
			filesOf(r.Files)}
		if rule.Env == "" {
			// The configuration may name a link. Its templates can reach only the file's own folder, and file_roots.
			file, linkErr := filepath.EvalSymlinks(name)
			if linkErr != nil {
				err = errors.Join(err, linkErr)
				continue
			}
			folder := filetree.NewFolder(baseEnv, filepath.Dir(file))
			next.file.Env, next.file.Path = baseEnv, filepath.Base(file)
			next.files = folderFirst{filesOf(r.Files), filesOf(folder)}
		}
		sources = append(sources, next)
	}
	return sources, err
}

func (r *Reactor) expand(ctx context.Context, rule config.ReactorRule) (names []string, err error) {
	wildcard := strings.IndexAny(rule.Path, "*?[")
	switch {
	case wildcard < 0:
		return []string{rule.Path}, nil
	case rule.Env == "":
		names, err = filepath.Glob(rule.Path)
	default:
		names, err = filesOf(r.Files).List(ctx, rule.Env, rule.Path[:wildcard])
	}
	var matched []string
	for _, name := range names {
		fits, _ := path.Match(rule.Path, name)
		// As in a shell, a glob passes over hidden files, such as an editor's.
		if (fits || rule.Env == "") && !strings.HasSuffix(name, "/") && !strings.HasPrefix(filepath.Base(name), ".") {
			matched = append(matched, name)
		}
	}
	return matched, err
}

func filesOf(tree *filetree.Tree) filetree.Files {
	return filetree.Files{Tree: tree, MaxSize: jinja.MaxSource, MaxPaths: maxListed}
}

// folderFirst is file_roots, except that a file in the reaction's own folder comes first.
type folderFirst struct {
	filetree.Files
	folder filetree.Files
}

func (f folderFirst) Read(ctx context.Context, env, file string) ([]byte, error) {
	if content, err := f.folder.Read(ctx, env, file); !errors.Is(err, fs.ErrNotExist) {
		return content, err
	}
	return f.Files.Read(ctx, env, file)
}

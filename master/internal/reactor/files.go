package reactor

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"strings"

	"brine/internal/config"
	"brine/internal/filetree"
	"brine/internal/language/jinja"
	"brine/internal/language/render"
	"brine/proto"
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
	files tree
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
		next := source{fileName(rule.Env, name), render.File{Env: rule.Env, Path: name, SLS: "reactor"}, tree{r.Files}}
		if rule.Env == "" {
			// The configuration may name a link. Its templates can reach only the file's own folder, and file_roots.
			file, linkErr := filepath.EvalSymlinks(name)
			if linkErr != nil {
				err = errors.Join(err, linkErr)
				continue
			}
			folder := filetree.New(func() []config.FileRoot { return []config.FileRoot{{Env: baseEnv, Dirs: []string{filepath.Dir(file)}}} })
			next.file.Env, next.file.Path, next.files = baseEnv, filepath.Base(file), tree{folder.Answer, r.Files}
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
		names, err = tree{r.Files}.List(ctx, rule.Env, rule.Path[:wildcard])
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

// tree implements render.Files. A file comes from the first server that has it, and listings from the last.
type tree []filetree.Func

func ask[Reply proto.Message](ctx context.Context, server filetree.Func, request proto.Message) (typed Reply, err error) {
	reply, err := server(ctx, request)
	if refusal, refused := errors.AsType[*proto.Refusal](err); refused && refusal.Code == proto.CodeNotFound {
		return typed, fs.ErrNotExist
	}
	typed, _ = reply.(Reply)
	return typed, err
}

func (t tree) Envs(ctx context.Context) ([]string, error) {
	envs, err := ask[*proto.FileEnvs](ctx, t[len(t)-1], &proto.FileEnvs{})
	if err != nil {
		return nil, err
	}
	return envs.Names, nil
}

func (t tree) List(ctx context.Context, env, prefix string) (paths []string, err error) {
	for after := ""; len(paths) <= maxListed; after = paths[len(paths)-1] {
		page, err := ask[*proto.FilePage](ctx, t[len(t)-1], &proto.FileList{Env: env, Prefix: prefix, After: after})
		if err != nil {
			return nil, err
		}
		for _, entry := range page.Entries {
			paths = append(paths, entry.Path)
		}
		if !page.More || len(page.Entries) == 0 {
			return paths, nil
		}
	}
	return nil, fmt.Errorf("over %d paths start with %.200q", maxListed, prefix)
}

func (t tree) Read(ctx context.Context, env, file string) (content []byte, err error) {
	for _, server := range t {
		if content, err = read(ctx, server, env, file); !errors.Is(err, fs.ErrNotExist) {
			break
		}
	}
	return content, err
}

func read(ctx context.Context, server filetree.Func, env, file string) (content []byte, err error) {
	page, err := ask[*proto.FilePage](ctx, server, &proto.FileStat{Env: env, Path: file})
	switch {
	case err != nil:
		return nil, err
	case len(page.Entries) == 0 || page.Entries[0].IsDir():
		return nil, fs.ErrNotExist
	case page.Entries[0].Size > jinja.MaxSource:
		return nil, fmt.Errorf("it is over the limit of %d MiB", jinja.MaxSource>>20)
	}
	for entry := page.Entries[0]; int64(len(content)) < entry.Size; {
		chunk, err := ask[*proto.FileData](ctx, server, &proto.FileRead{Env: env, Path: file, Stamp: entry.Stamp, Offset: int64(len(content))})
		if err != nil {
			return nil, err
		}
		if len(chunk.Data) == 0 {
			return nil, errors.New("it changed while it was read")
		}
		content = append(content, chunk.Data...)
		filetree.Recycle(chunk)
	}
	return content, nil
}

package fileclient

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"brine/proto"
)

// View is the file server as one run sees it, for one goroutine. To save round trips, it asks
// about many files at once and remembers the answers. It guesses which files the run will need
// from earlier runs or, for a new name, lists the paths around it.
type View struct {
	client *Client
	// known has a nil for a file that is known to be absent.
	known  map[URL]*File
	recent recent
	// listings records which parts of each environment have been listed.
	listings map[string]*listing
	ahead    readAhead
}

// NewView returns a view that keeps in the file recentPath the names that runs have asked for.
func (c *Client) NewView(recentPath string) *View {
	return &View{client: c, known: map[URL]*File{}, recent: recent{path: recentPath}, listings: map[string]*listing{}}
}

// Close saves what this run has asked for.
func (v *View) Close() { v.recent.save() }

// IsLocal reports whether the files are on this host. Then Copy costs nothing, and no file has a Hash.
func (v *View) IsLocal() bool { return v.client.roots != nil }

// Stat describes a file. If there is none, the error is fs.ErrNotExist.
func (v *View) Stat(ctx context.Context, url URL) (File, error) {
	if err := url.checkFile(); err != nil || v.IsLocal() {
		return v.Restat(ctx, url)
	}
	v.recent.note(url)
	if !v.isKnown(url) {
		if err := v.lookAround(ctx, url); err != nil {
			return File{}, err
		}
	}
	switch file := v.known[url]; {
	case file != nil && file.Stamp != 0:
		return *file, nil
	case file == nil && v.isKnown(url):
		return File{}, missing{proto.Refuse(proto.CodeNotFound,
			fmt.Sprintf("there is no file salt://%.500s in the environment %q", url.Path, url.Env))}
	default:
		return v.Restat(ctx, url)
	}
}

// Restat is Stat that asks the file server again, and so can tell why a file is absent.
func (v *View) Restat(ctx context.Context, url URL) (File, error) {
	if v.IsLocal() {
		_, file, err := v.locate(url)
		return file, err
	}
	file, err := v.client.Stat(ctx, url)
	if err == nil {
		v.known[url] = &file
	} else if errors.Is(err, fs.ErrNotExist) {
		v.known[url] = nil
	}
	return file, err
}

func (v *View) locate(url URL) (string, File, error) {
	if err := url.checkFile(); err != nil {
		return "", File{}, err
	}
	path, info, err := v.client.roots.Locate(url.Env, url.Path)
	if err != nil {
		return "", File{}, err
	}
	return path, File{url.Env, proto.FileEntry{Path: url.Path, Size: info.Size(), Mode: info.Mode().Perm()}}, nil
}

// Tree is the client's Tree. A file that cannot be read has only its path.
func (v *View) Tree(ctx context.Context, env, prefix string) ([]File, error) {
	if !v.IsLocal() {
		tree, err := v.client.Tree(ctx, env, prefix)
		for _, file := range tree {
			delete(v.known, URL{env, file.Path})
			v.learn(file)
		}
		return tree, err
	}
	tree, err := v.client.List(ctx, env, prefix)
	for i, file := range tree {
		if _, described, err := v.locate(URL{env, file.Path}); err == nil {
			tree[i] = described
		}
	}
	return tree, err
}

// Copy returns the path of a local copy of a file. It describes that copy too, since the file may have changed.
func (v *View) Copy(ctx context.Context, file File) (string, File, error) {
	url := URL{file.Env, file.Path}
	if v.IsLocal() {
		return v.locate(url)
	}
	wait := v.ahead.start(ctx, v.client, file)
	defer wait()
	path, file, err := v.client.cacheNewest(ctx, file)
	if err == nil {
		v.known[url] = &file
	}
	return path, file, err
}

// isKnown reports whether the file server has said if a file exists.
func (v *View) isKnown(url URL) bool {
	_, found := v.known[url]
	return found || v.listings[url.Env].rulesOut(url.Path)
}

// learn keeps the first description of a file, so that a run sees one version of it.
func (v *View) learn(file File) {
	if url := (URL{file.Env, file.Path}); !file.IsDir() && v.known[url] == nil {
		v.known[url] = &file
		v.ahead.offer(file)
	}
}

// lookAround asks about a file together with those that may be wanted next. It ignores a refusal,
// which may concern another file: Restat then asks about this one alone.
func (v *View) lookAround(ctx context.Context, url URL) (err error) {
	if paths := v.recent.from(url, v.isKnown); len(paths) > 0 {
		err = v.statAll(ctx, url.Env, paths)
	} else {
		err = v.listUpTo(ctx, url)
	}
	if errors.As(err, new(*proto.Refusal)) || errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func (v *View) statAll(ctx context.Context, env string, paths []string) error {
	page, err := ask[*proto.FilePage](ctx, v.client,
		&proto.FileList{Env: env, Describe: true, Quick: true, Paths: paths})
	if err != nil {
		return err
	}
	for _, entry := range page.Entries {
		v.learn(File{env, entry})
	}
	for _, path := range paths {
		if url := (URL{env, path}); page.Whole && v.known[url] == nil {
			v.known[url] = nil
		}
	}
	return nil
}

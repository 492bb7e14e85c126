package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"brine/internal/value"
)

// workspace is the temporary folder of one case: Salt's configuration, files/, pillar/, salt/ and root/.
type workspace string

// setup is what a workspace starts with. Any map may be nil. files and seed map paths to contents.
type setup struct {
	id                                string
	opts, grains, pillar, files, seed *value.Map
}

func (w workspace) path(names ...string) string {
	return filepath.Join(string(w), filepath.Join(names...))
}

// withWorkspace calls use with a new workspace, and then removes it.
func withWorkspace(s setup, use func(workspace) error) (err error) {
	dir, err := os.MkdirTemp("", "brine-record-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	w := workspace(dir)
	own := value.NewMap().
		Set("minion", value.Text(compact(s.config()))).
		Set("pillar/top.sls", value.Text("base: {'*': [data]}")).
		Set("pillar/data.sls", value.Text("#!json\n"+compact(s.pillarData())))
	if err := errors.Join(w.fill(".", own), w.fill("salt", nil), w.fill("files", s.files),
		w.fill("root", s.seed)); err != nil {
		return err
	}
	return use(w)
}

// config returns the minion's settings. Those that isolate Salt come last, so that a case cannot override them.
func (s setup) config() *value.Map {
	roots := func(name string) value.Value {
		return value.NewMap().Set("base", value.NewList(value.Text(caseDir+"/"+name)))
	}
	return copyOf(s.opts).
		Set("id", value.Text(s.id)).
		Set("grains", copyOf(s.grains)).
		Set("root_dir", value.Text(caseDir+"/salt")).
		Set("file_client", value.Text("local")).
		Set("master", value.Text("127.0.0.1")).
		Set("file_roots", roots("files")).
		Set("pillar_roots", roots("pillar")).
		Set("metadata_server_grains", value.Bool(false)).
		Set("enable_fqdns_grains", value.Bool(false)).
		Set("enable_gpu_grains", value.Bool(false))
}

// pillarData adds the key "root", except for templates, which have no root when they are replayed.
func (s setup) pillarData() *value.Map {
	if s.id == templateMinion {
		return copyOf(s.pillar)
	}
	return copyOf(s.pillar).Set("root", value.Text(caseRoot))
}

// fill makes a folder with the given files. Their modes are 0644 and 0755, whatever the umask is.
func (w workspace) fill(folder string, files *value.Map) error {
	if err := os.MkdirAll(w.path(folder), 0o755); err != nil {
		return err
	}
	for key, content := range files.All() {
		name := value.Str(key)
		if !filepath.IsLocal(name) {
			return fmt.Errorf("the file %q is outside its folder; use a relative path without \"..\"", name)
		}
		path := w.path(folder, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := errors.Join(os.WriteFile(path, []byte(value.AsText(content)), 0o644),
			os.Chmod(path, 0o644)); err != nil {
			return err
		}
		for parent := filepath.Dir(name); parent != "."; parent = filepath.Dir(parent) {
			if err := os.Chmod(w.path(folder, parent), 0o755); err != nil {
				return err
			}
		}
	}
	return nil
}

// walk visits everything under dir, within the limits on files, and follows no link. content is a file's data or
// a link's target.
func walk(dir string, visit func(name string, mode fs.FileMode, content string) error) error {
	count, size := 0, int64(0)
	return fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		if count, size = count+1, size+info.Size(); count > maxFiles || size > maxBytes {
			return fmt.Errorf("there are more than %d files or %d bytes; make the case smaller", maxFiles, maxBytes)
		}
		var content string
		switch path := filepath.Join(dir, name); info.Mode().Type() {
		case fs.ModeDir:
		case fs.ModeSymlink:
			content, err = os.Readlink(path)
		case 0:
			var data []byte
			data, err = os.ReadFile(path)
			content = string(data)
		default:
			err = fmt.Errorf("%s is not a file, folder or link, so it cannot be recorded", name)
		}
		if err != nil {
			return err
		}
		return visit(name, info.Mode(), content)
	})
}

// snapshot describes the files that are under the root now.
func (w workspace) snapshot() (*value.Map, error) {
	files := value.NewMap()
	return files, walk(w.path("root"), func(name string, mode fs.FileMode, content string) error {
		if !utf8.ValidString(content) {
			return fmt.Errorf("%s is not UTF-8, and only text can be recorded; have the case remove it", name)
		}
		file, text := value.NewMap(), value.Text(strings.ReplaceAll(content, caseRoot, rootMark))
		permissions := value.Text(fmt.Sprintf("%04o", mode.Perm()))
		switch {
		case mode.IsDir():
			file.Set("type", value.Text("dir")).Set("mode", permissions)
		case mode.IsRegular():
			file.Set("type", value.Text("file")).Set("mode", permissions).Set("content", text)
		default:
			file.Set("type", value.Text("symlink")).Set("target", text)
		}
		files.Set(name, file)
		return nil
	})
}

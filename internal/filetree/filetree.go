// Package filetree is the one reader of file_roots and pillar_roots.
//
// A Tree has named environments, and Tree.Env gives the files of one as an fs.FS. There are
// two ready-made ways to read a tree: Files for templates, and Tree.Answer for the requests
// of the file server's protocol.
//
// An environment is a list of folders, its roots, and a file comes from the first root that has
// it. Only regular files can be read, and none outside a root or of version control. A link is
// followed only if it is relative and stays inside its root. Only FS touches the folders, so
// that is where another source of files would be added.
package filetree

import (
	"fmt"
	"io/fs"
	"os"
	"slices"

	"brine/internal/config"
)

// maxWalks limits the listings that run at once, since each holds whole folders in memory.
const maxWalks = 4

// Tree is a set of environments. It keeps no file open, and is safe for any number of goroutines.
type Tree struct {
	roots  func() []config.FileRoot
	hidden func() Hidden
	// isPillar is set by NewPillar.
	isPillar bool
	hashes   hashes
	linked   linkedFiles
	walks    chan struct{}
}

// New returns the tree of some file_roots. It calls roots for each request, so a reload applies at once.
func New(roots func() []config.FileRoot) *Tree {
	return NewHiding(roots, func() Hidden { return Hidden{} })
}

// NewHiding is New for a tree that hides more than version control's files.
func NewHiding(roots func() []config.FileRoot, hidden func() Hidden) *Tree {
	return &Tree{roots: roots, hidden: hidden, walks: make(chan struct{}, maxWalks)}
}

// NewFolder returns a tree with one environment, which has one root.
func NewFolder(env, dir string) *Tree {
	roots := []config.FileRoot{{Env: env, Dirs: []string{dir}}}
	return New(func() []config.FileRoot { return roots })
}

// NewPillar returns the tree of some pillar_roots. It differs from New in two ways.
// A link that cannot be followed is an error, since skipping it would leave out a part of the
// pillar. And listings skip names that start with a dot, which no SLS name can refer to.
func NewPillar(roots []config.FileRoot) *Tree {
	tree := New(func() []config.FileRoot { return roots })
	tree.isPillar = true
	return tree
}

// Envs returns the names of the environments, in the configured order.
func (t *Tree) Envs() []string { return config.Envs(t.roots()) }

// Env returns the files of one environment. If there is none, the error is fs.ErrNotExist.
func (t *Tree) Env(name string) (*FS, error) {
	roots := t.roots()
	at := slices.IndexFunc(roots, func(root config.FileRoot) bool { return root.Env == name })
	if at < 0 {
		return nil, notFound(fmt.Sprintf("file_roots has no environment %q: check saltenv", name))
	}
	return &FS{tree: t, env: name, dirs: roots[at].Dirs, filter: t.newFilter()}, nil
}

// Locate returns where on this host a file is, for a minion without a master to use it in place.
func (t *Tree) Locate(env, path string) (string, fs.FileInfo, error) {
	file, err := t.open(env, path)
	if err != nil {
		return "", nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	return file.Name(), info, err
}

func (t *Tree) open(env, path string) (*os.File, error) {
	files, err := t.Env(env)
	if err != nil {
		return nil, err
	}
	return files.open(path)
}

// notFound is fs.ErrNotExist with a message for users.
type notFound string

func (e notFound) Error() string { return string(e) }

func (notFound) Is(target error) bool { return target == fs.ErrNotExist }

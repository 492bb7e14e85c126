// Package source gets the files that states name: from the file server, from
// this host, or over HTTP.
package source

import (
	"context"
	"errors"
	"io/fs"

	"brine/minion/internal/files"
)

var errPending = errors.New("source: not written yet")

// Sources serves one run, from one goroutine. It remembers what the file server has
// said, so an unchanged tree costs a few round trips. It implements render.Files.
type Sources struct{}

// New returns the sources of one run. dir, in the state folder, keeps downloads.
func New(client *files.Client, dir string) *Sources { return &Sources{} }

// Request names a file as a state does.
type Request struct {
	// Source is salt://PATH, an absolute path, or a file, http or https URL.
	Source string
	// Env is for a salt:// URL that names none.
	Env string
	// Hash is source_hash: a digest, or the source of a file of digests. HashName is source_hash_name.
	Hash, HashName string
	// Target is the state's name, which a file of digests may list.
	Target string
	// SkipVerify lets a download go without Hash, and SkipTLSCheck is verify_ssl: False.
	SkipVerify, SkipTLSCheck bool
}

// File is a source that has been found, and perhaps not yet fetched.
type File struct {
	// Shown is the source without any password, for messages.
	Shown string
	// Env and Path are set for a file of the file server. Path is set for a local one too.
	Env, Path string
	// Mode is 0 for a download.
	Mode fs.FileMode
}

// Find looks a source up, and downloads nothing but a file of digests. If there is no
// such file, the error is fs.ErrNotExist.
func (s *Sources) Find(ctx context.Context, request Request) (*File, error) { return nil, errPending }

// First is Find for a list of alternatives. It returns the first that exists.
func (s *Sources) First(ctx context.Context, requests []Request) (*File, error) {
	return nil, errPending
}

// Tree returns what is under a salt:// folder, sorted. A folder's Path ends with a slash.
func (s *Sources) Tree(ctx context.Context, folder, env string) ([]*File, error) {
	return nil, errPending
}

// Digest returns FORM=HEX of the content, fetching it only if no digest is known.
func (f *File) Digest(ctx context.Context) (string, error) { return "", errPending }

// SameAs reports whether the regular file at path has this content, fetching it only if no digest is known.
func (f *File) SameAs(ctx context.Context, path string) (bool, error) { return false, errPending }

// Local returns the path of a verified copy, which the caller must not change.
func (f *File) Local(ctx context.Context) (string, error) { return "", errPending }

// Envs implements render.Files.
func (s *Sources) Envs(ctx context.Context) ([]string, error) { return nil, errPending }

// Read implements render.Files.
func (s *Sources) Read(ctx context.Context, env, path string) ([]byte, error) { return nil, errPending }

// List implements render.Files.
func (s *Sources) List(ctx context.Context, env, prefix string) ([]string, error) {
	return nil, errPending
}

// Close removes the downloads that cannot be used again.
func (s *Sources) Close() {}

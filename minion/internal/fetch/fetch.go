// Package fetch gets the files that states name: from the file server, from
// this host, or over HTTP. Every HTTP request of the minion is made here.
//
// A run has one Sources. Its Find returns a File, which can be compared with a
// local file, read, or copied to the cache. ReadSource does all that is needed for
// a small file. Download is for a caller that has no run and wants no cache.
package fetch

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"brine/minion/internal/fileclient"
)

// Sources serves one run, from one goroutine. It remembers what the file server has
// said, so an unchanged tree costs a few round trips. It implements render.Files.
type Sources struct {
	client *fileclient.Client
	view   *fileclient.View
	web    web

	envs     []string
	listings map[fileclient.URL][]string
	// digestFiles has the files of digests that were downloaded.
	digestFiles map[digestSource][]byte
	// unverified has the downloads that no digest names.
	unverified []string
}

// New returns the sources of one run. dir, in the state folder, keeps what runs
// learn for the next. Downloads go to the client's cache.
func New(client *fileclient.Client, dir string) *Sources {
	return &Sources{
		client: client, view: client.NewView(filepath.Join(dir, "recent")), web: web{stall: stallLimit, maxSize: maxDownload},
		listings: map[fileclient.URL][]string{}, digestFiles: map[digestSource][]byte{},
	}
}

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

// absent is an fs.ErrNotExist in other words.
type absent string

func (a absent) Error() string      { return string(a) }
func (absent) Is(target error) bool { return target == fs.ErrNotExist }

// Find looks a source up, and downloads nothing but a file of digests. If there is no
// such file, the error is fs.ErrNotExist.
func (s *Sources) Find(ctx context.Context, request Request) (*File, error) {
	return s.First(ctx, []Request{request})
}

// First is Find for a list of alternatives. It returns the first that exists.
func (s *Sources) First(ctx context.Context, requests []Request) (*File, error) {
	if len(requests) == 0 {
		return nil, absent("the list of sources is empty")
	}
	found, err := s.first(ctx, requests, s.view.Stat)
	if errors.Is(err, fs.ErrNotExist) {
		// The file server knows why, and an earlier state may have put the file there.
		return s.first(ctx, requests, s.view.Restat)
	}
	return found, err
}

type statFunc func(context.Context, fileclient.URL) (fileclient.File, error)

func (s *Sources) first(ctx context.Context, requests []Request, stat statFunc) (*File, error) {
	var reasons []string
	for i, request := range requests {
		found, err := s.locate(ctx, request, stat)
		if err == nil && found.url != nil && i+1 < len(requests) {
			err = s.probe(ctx, found, request, requests[i+1])
		}
		if err == nil {
			err = s.expect(ctx, found, request)
		}
		switch {
		case err == nil:
			return found, nil
		case !errors.Is(err, fs.ErrNotExist) || len(requests) == 1:
			return nil, err
		}
		reasons = append(reasons, err.Error())
	}
	return nil, absent("none of the sources exists:\n" + strings.Join(reasons, "\n"))
}

// locate finds a source without regard to its hash.
func (s *Sources) locate(ctx context.Context, request Request, stat statFunc) (*File, error) {
	scheme, rest, _ := strings.Cut(request.Source, "://")
	switch {
	case scheme == "salt":
		url, err := fileclient.ParseURL(request.Source, request.Env)
		if err != nil {
			return nil, err
		}
		described, err := stat(ctx, url)
		if err != nil {
			return nil, err
		}
		found := s.served(described)
		found.Shown = request.Source
		return found, nil
	case strings.EqualFold(scheme, "http"), strings.EqualFold(scheme, "https"):
		url, err := parseWebURL(request.Source)
		return &File{Shown: Shown(request.Source), sources: s, url: url, skipTLSCheck: request.SkipTLSCheck}, err
	case scheme == "file":
		return s.onHost(request.Source, fileURLPath(rest))
	case filepath.IsAbs(request.Source):
		return s.onHost(request.Source, request.Source)
	default:
		return nil, fmt.Errorf("cannot get %.500q: a source is an absolute path, or a salt://, file://, http:// or https:// URL", Shown(request.Source))
	}
}

func (s *Sources) served(described fileclient.File) *File {
	return &File{
		Shown: "salt://" + described.Path, Env: described.Env, Path: described.Path, Mode: described.Mode,
		sources: s, served: &described,
	}
}

// fileURLPath reads what follows file://. Nothing in it is escaped, as in Salt.
func fileURLPath(rest string) string {
	if after, found := strings.CutPrefix(rest, "localhost/"); found {
		rest = "/" + after
	}
	if drive := strings.TrimPrefix(rest, "/"); filepath.VolumeName(drive) != "" {
		return drive
	}
	return rest
}

func (s *Sources) onHost(source, path string) (*File, error) {
	if !filepath.IsAbs(path) {
		return nil, fmt.Errorf("%.500q does not name an absolute path: write file:///PATH", Shown(source))
	}
	info, err := os.Stat(path)
	switch {
	case isAbsent(err):
		return nil, absent(fmt.Sprintf("there is no file %s on this minion", path))
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("the source %s is not a regular file: name one file", path)
	}
	return &File{Shown: source, Path: path, Mode: info.Mode().Perm(), sources: s}, nil
}

// Tree returns what is under a salt:// folder, sorted. A folder's Path ends with a slash.
// The folder itself is left out. If there is none, the error is fs.ErrNotExist.
func (s *Sources) Tree(ctx context.Context, folder, env string) ([]*File, error) {
	url, err := fileclient.ParseURL(folder, env)
	if err != nil {
		return nil, err
	}
	prefix := strings.TrimPrefix(url.Path+"/", "/")
	tree, err := s.view.Tree(ctx, url.Env, prefix)
	if err != nil {
		return nil, err
	}
	if len(tree) == 0 && prefix != "" {
		return nil, absent(fmt.Sprintf("there is no folder salt://%s in the environment %q: cp.list_master_dirs shows what is there", url.Path, url.Env))
	}
	found := make([]*File, 0, len(tree))
	for _, entry := range tree {
		if entry.Path != prefix {
			found = append(found, s.served(entry))
		}
	}
	return found, nil
}

// Uncache removes a copy that File.Local has given, if it is in the cache. It may be the original, which stays.
func (s *Sources) Uncache(path string) { s.client.Uncache(path) }

// Close removes the downloads that cannot be used again.
func (s *Sources) Close() {
	for _, path := range s.unverified {
		_ = os.Remove(path) // The cache sweeps up what is left.
	}
	s.unverified = nil
	s.view.Close()
	s.web.close()
}

func isAbsent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// Links returns the file server's symbolic links whose paths start with prefix.
func (s *Sources) Links(ctx context.Context, env, prefix string) ([]fileclient.File, error) {
	return s.client.Links(ctx, env, prefix)
}

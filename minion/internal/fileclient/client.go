// Package fileclient fetches files from the master's file server, and caches them by hash.
// Create a Client with New, or with NewLocal for a minion that has no master.
//
// Fetch costs one round trip for a file that is cached. For a folder, call Tree once and then
// Cache for each file: that costs none for a file that is cached. For many files whose names
// are not known beforehand, as in a state run, use a View.
package fileclient

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"brine/internal/filetree"
	"brine/minion/internal/system/safefs"
	"brine/proto"
)

const (
	// maxListed limits the paths of one listing.
	maxListed = 1 << 20
	// maxAttempts is how often a download is tried if the file keeps changing meanwhile.
	maxAttempts = 3
)

// Server answers one request. It is Remote, or the Answer of local file roots.
type Server func(ctx context.Context, request proto.Message) (proto.Message, error)

// Client is safe for any number of goroutines.
type Client struct {
	server Server
	// roots is set if the files are on this host.
	roots *filetree.Tree
	// window is a semaphore that limits the requests in flight.
	window chan struct{}
	cache  cache
}

// New returns a client whose cache, dir in the state folder, is kept to limit bytes.
func New(server Server, dir string, limit int64) *Client {
	return &Client{server: server, window: make(chan struct{}, proto.FileWindow), cache: cache{dir: dir, limit: limit}}
}

// NewLocal is New for this host's own file_roots. A View then uses the files in place, without copying them.
func NewLocal(roots *filetree.Tree, dir string, limit int64) *Client {
	client := New(roots.Answer, dir, limit)
	client.roots = roots
	return client
}

// File is a file or a folder in an environment.
type File struct {
	Env string
	proto.FileEntry
}

// Checksum returns the hash of a described file.
func (f File) Checksum() safefs.Checksum {
	return safefs.Checksum{Form: "sha256", Digest: f.Hash.String()}
}

// missing is a refusal that is also fs.ErrNotExist.
type missing struct{ *proto.Refusal }

func (missing) Is(target error) bool { return target == fs.ErrNotExist }

func markMissing(err error) error {
	if refusal, ok := errors.AsType[*proto.Refusal](err); ok && refusal.Code == proto.CodeNotFound {
		return missing{refusal}
	}
	return err
}

func ask[Reply proto.Message](ctx context.Context, c *Client, request proto.Message) (reply Reply, err error) {
	select {
	case c.window <- struct{}{}:
		defer func() { <-c.window }()
	case <-ctx.Done():
		return reply, ctx.Err()
	}
	message, err := c.server(ctx, request)
	reply, ok := message.(Reply)
	if err == nil && !ok {
		err = fmt.Errorf("the master replied with a %T", message)
	}
	return reply, markMissing(err)
}

// whileChanging repeats an attempt that found its file changing.
func whileChanging(attempt func() error) (err error) {
	for range maxAttempts {
		err = attempt()
		if refusal, ok := errors.AsType[*proto.Refusal](err); !ok || refusal.Code != proto.CodeChanged {
			return err
		}
	}
	return fmt.Errorf("%w, %d times in a row: try again when nothing is writing it", err, maxAttempts)
}

// Envs returns the environments, in the configured order.
func (c *Client) Envs(ctx context.Context) ([]string, error) {
	reply, err := ask[*proto.FileEnvs](ctx, c, &proto.FileEnvs{})
	if err != nil {
		return nil, err
	}
	return reply.Names, nil
}

// Stat describes a file. If there is none, the error is fs.ErrNotExist.
func (c *Client) Stat(ctx context.Context, url URL) (file File, err error) {
	err = whileChanging(func() (err error) {
		file, err = c.stat(ctx, url)
		return err
	})
	return file, err
}

func (c *Client) stat(ctx context.Context, url URL) (File, error) {
	if err := url.checkFile(); err != nil {
		return File{}, err
	}
	page, err := ask[*proto.FilePage](ctx, c, &proto.FileStat{Env: url.Env, Path: url.Path})
	if err != nil {
		return File{}, err
	}
	if len(page.Entries) != 1 {
		return File{}, fmt.Errorf("the master described %d files for one", len(page.Entries))
	}
	return File{url.Env, page.Entries[0]}, nil
}

// List returns the files and folders whose paths start with prefix, sorted, with their paths only.
func (c *Client) List(ctx context.Context, env, prefix string) ([]File, error) {
	return c.list(ctx, proto.FileList{Env: env, Prefix: prefix})
}

// Tree is List with each file's size, mode and hash. It takes one round trip for about 450 files.
func (c *Client) Tree(ctx context.Context, env, prefix string) ([]File, error) {
	return c.list(ctx, proto.FileList{Env: env, Prefix: prefix, Describe: true})
}

// Links returns the symbolic links whose paths start with prefix, sorted, with their targets.
func (c *Client) Links(ctx context.Context, env, prefix string) ([]File, error) {
	return c.list(ctx, proto.FileList{Env: env, Prefix: prefix, Links: true})
}

func (c *Client) list(ctx context.Context, request proto.FileList) (found []File, err error) {
	if len(request.Prefix) > proto.MaxFilePath {
		return nil, fmt.Errorf("a prefix has at most %d bytes", proto.MaxFilePath)
	}
	if err := (URL{Env: request.Env}).check(); err != nil {
		return nil, err
	}
	for len(found) <= maxListed {
		page, err := ask[*proto.FilePage](ctx, c, &request)
		if err != nil {
			return nil, err
		}
		for _, entry := range page.Entries {
			found, request.After = append(found, File{request.Env, entry}), entry.Path
		}
		if !page.More {
			return found, nil
		}
	}
	return nil, fmt.Errorf("the listing has more than %d paths: give a longer prefix", maxListed)
}

// Fetch returns the path of a verified copy of a salt:// URL. The copy belongs to
// the cache: do not change or remove it.
func (c *Client) Fetch(ctx context.Context, source string) (string, error) {
	url, err := ParseURL(source, "")
	if err != nil {
		return "", err
	}
	return c.Cache(ctx, url.File())
}

// Cache returns the path of a verified copy of a file, which is there for at
// least a minute. If the file has changed since it was described, the copy is of the new one.
func (c *Client) Cache(ctx context.Context, file File) (path string, err error) {
	path, _, err = c.cacheNewest(ctx, file)
	return path, err
}

// cacheNewest is Cache, and also describes the version that it got.
func (c *Client) cacheNewest(ctx context.Context, file File) (path string, _ File, err error) {
	err = whileChanging(func() (err error) {
		if file.Stamp == 0 {
			described, err := c.stat(ctx, URL{file.Env, file.Path})
			if err != nil {
				return err
			}
			file = described
		}
		if path, err = c.cacheVersion(ctx, file); err != nil {
			file.Stamp = 0
		}
		return err
	})
	return path, file, err
}

func (c *Client) cacheVersion(ctx context.Context, file File) (string, error) {
	release, err := c.cache.claim(ctx, file.Hash.String())
	if err != nil {
		return "", err
	}
	defer release()
	if path, found := c.Cached(ctx, file); found {
		return path, nil
	}
	spool, err := c.download(ctx, file.Size, file.Hash, func(offset int64) proto.Message {
		return &proto.FileRead{Env: file.Env, Path: file.Path, Stamp: file.Stamp, Offset: offset}
	})
	if err != nil {
		return "", err
	}
	return c.cache.keep(spool, file.Hash.String(), file.Size)
}

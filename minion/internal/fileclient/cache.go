package fileclient

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"brine/internal/platform/statedir"
	"brine/minion/internal/system/safefs"
)

const (
	// CacheLimit is the usual size of the cache.
	CacheLimit = 2 << 30
	// inUse is how long after its last use a file is kept, even if the cache is over its limit.
	inUse = time.Minute
	// blockSize is what a file is taken to cost besides its bytes.
	blockSize = 4 << 10

	spoolPrefix = "part-"
	// spoolLife is how long a partial download may go unwritten before it is taken for a dead process's, and removed.
	spoolLife = 2 * requestLimit
)

// cache is a folder of files that are named by their hashes. A file's time is
// that of its last use. Nothing is synced, since every use checks the hash.
type cache struct {
	dir   string
	limit int64

	mu sync.Mutex
	// claimed has the names that are being looked up or fetched.
	claimed map[string]chan struct{}
	// used is known once measured is set.
	used     int64
	measured bool
	// nextTrim is set while files in use hold the cache over its limit.
	nextTrim *time.Timer
}

// Holds reports whether the regular file at path has the content of a described file.
func Holds(ctx context.Context, path string, content File) bool {
	info, err := os.Stat(path)
	if err != nil || info.Size() != content.Size {
		return false
	}
	hash, err := safefs.Hash(ctx, path, "sha256")
	return err == nil && hash == content.Hash.String()
}

// Cached returns the path of a described file's copy, if the cache has one with the right hash.
func (c *Client) Cached(ctx context.Context, content File) (path string, found bool) {
	path, now := filepath.Join(c.cache.dir, content.Hash.String()), time.Now()
	if os.Chtimes(path, now, now) != nil || !Holds(ctx, path, content) {
		return "", false
	}
	return path, true
}

// claim locks a name in the cache, so that jobs that want the same content download it only once.
func (c *cache) claim(ctx context.Context, name string) (release func(), err error) {
	c.mu.Lock()
	for busy := c.claimed[name]; busy != nil; busy = c.claimed[name] {
		c.mu.Unlock()
		select {
		case <-busy:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
		c.mu.Lock()
	}
	defer c.mu.Unlock()
	if c.claimed == nil {
		c.claimed = map[string]chan struct{}{}
	}
	done := make(chan struct{})
	c.claimed[name] = done
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.claimed, name)
		close(done)
	}, nil
}

func (c *cache) newSpool() (spool *os.File, err error) {
	c.mu.Lock()
	if !c.measured {
		c.trim()
	}
	c.mu.Unlock()
	// Without a daemon, the state folder may be missing or another user's.
	if err = statedir.Create(filepath.Dir(c.dir)); err == nil {
		err = os.MkdirAll(c.dir, 0o700)
	}
	if err == nil {
		spool, err = os.CreateTemp(c.dir, spoolPrefix)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot write to the file cache: %w", err)
	}
	return spool, nil
}

func (c *cache) keep(spool string, name string, size int64) (string, error) {
	path := filepath.Join(c.dir, name)
	if err := os.Rename(spool, path); err != nil {
		return "", errors.Join(err, os.Remove(spool))
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.used += size + blockSize; c.used > c.limit && c.nextTrim == nil {
		c.trim()
	}
	return path, nil
}

// trim measures the cache, and removes the least recently used files. The caller holds
// the lock. Errors are ignored, since they only waste disk space.
func (c *cache) trim() {
	entries, _ := os.ReadDir(c.dir)
	var kept []fs.FileInfo
	c.used, c.measured = 0, true
	for _, entry := range entries {
		switch info, err := entry.Info(); {
		case err != nil:
		case !strings.HasPrefix(info.Name(), spoolPrefix):
			kept, c.used = append(kept, info), c.used+info.Size()+blockSize
		case time.Since(info.ModTime()) > spoolLife:
			_ = os.Remove(filepath.Join(c.dir, info.Name()))
		}
	}
	if c.used <= c.limit {
		return
	}
	slices.SortFunc(kept, func(a, b fs.FileInfo) int { return a.ModTime().Compare(b.ModTime()) })
	for _, info := range kept {
		// Go 10% below the limit, so that the next file does not need another trim.
		if c.used > c.limit-c.limit/10 && time.Since(info.ModTime()).Abs() >= inUse &&
			os.Remove(filepath.Join(c.dir, info.Name())) == nil {
			c.used -= info.Size() + blockSize
		}
	}
	if c.used > c.limit {
		c.nextTrim = time.AfterFunc(inUse, func() {
			c.mu.Lock()
			defer c.mu.Unlock()
			c.nextTrim = nil
			c.trim()
		})
	}
}

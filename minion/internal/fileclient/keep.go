package fileclient

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"time"

	"brine/minion/internal/system/safefs"
)

// Spool returns the path of a new private file that fill has written. The caller removes it.
func (c *Client) Spool(fill func(to io.Writer) error) (string, error) {
	spool, err := c.cache.newSpool()
	if err != nil {
		return "", err
	}
	if err = errors.Join(fill(spool), spool.Close()); err != nil {
		_ = os.Remove(spool.Name()) // The first failure is the one to report.
		return "", err
	}
	return spool.Name(), nil
}

func cacheName(sum safefs.Checksum) string {
	if sum.Form == "sha256" {
		return sum.Digest
	}
	return sum.Form + "-" + sum.Digest
}

// Has reports whether the cache has a copy under a checksum, without checking the copy.
func (c *Client) Has(sum safefs.Checksum) bool {
	_, err := os.Stat(filepath.Join(c.cache.dir, cacheName(sum)))
	return err == nil
}

// Keep returns the path of the cache's verified copy of some content. If there is none,
// it keeps the file that fetch returns, which is one from Spool that has the checksum.
func (c *Client) Keep(ctx context.Context, sum safefs.Checksum, fetch func() (string, error)) (string, error) {
	name := cacheName(sum)
	release, err := c.cache.claim(ctx, name)
	if err != nil {
		return "", err
	}
	defer release()
	path, now := filepath.Join(c.cache.dir, name), time.Now()
	if os.Chtimes(path, now, now) == nil {
		// A copy that cannot be read is replaced.
		if sound, _ := sum.Matches(ctx, path); sound {
			return path, nil
		}
	}
	spool, err := fetch()
	if err != nil {
		return "", err
	}
	info, err := os.Stat(spool)
	if err != nil {
		return "", err
	}
	return c.cache.keep(spool, name, info.Size())
}

// Uncache removes the file at path if it is in the cache, which does without a file that has gone.
func (c *Client) Uncache(path string) {
	if filepath.Dir(path) == filepath.Clean(c.cache.dir) {
		_ = os.Remove(path) // The cache's limit takes care of a file that stays.
	}
}

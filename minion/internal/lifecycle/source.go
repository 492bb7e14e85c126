package lifecycle

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"brine/minion/internal/fetch"
)

const (
	maxBinary       = 1 << 30
	downloadTimeout = 30 * time.Minute
)

// Fetcher returns the path of a local copy of a salt:// URL.
type Fetcher func(ctx context.Context, source string) (path string, err error)

func openSource(ctx context.Context, source, wanted string, fetch Fetcher) (io.ReadCloser, error) {
	switch {
	case strings.HasPrefix(source, "https://"):
		return download(ctx, source, wanted), nil
	case strings.HasPrefix(source, "salt://"):
		path, err := fetch(ctx, source)
		if err != nil {
			return nil, err
		}
		return os.Open(path)
	case !filepath.IsAbs(source):
		return nil, errors.New("source must be an absolute path, or an https:// or salt:// URL")
	}
	if info, err := os.Stat(source); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", source)
	}
	return os.Open(source)
}

// download returns the content of a URL as it arrives. A failure shows when it is read.
func download(ctx context.Context, source, wanted string) io.ReadCloser {
	content, to := io.Pipe()
	go func() {
		ctx, cancel := context.WithTimeout(ctx, downloadTimeout)
		defer cancel()
		to.CloseWithError(fetch.Download(ctx, source, wanted, to, maxBinary))
	}()
	return content
}

// writeBinary writes content to a new file at path, durably, and returns its hash.
func writeBinary(path string, content io.Reader, mode fs.FileMode) (hash string, err error) {
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return "", err
	}
	digest := sha256.New()
	size, err := io.Copy(io.MultiWriter(file, digest), io.LimitReader(content, maxBinary+1))
	if size > maxBinary {
		err = fmt.Errorf("the binary is over the limit of %d bytes", maxBinary)
	}
	if err = errors.Join(err, file.Sync(), file.Close(), os.Chmod(path, mode)); err != nil {
		_ = os.Remove(path)
		return "", err
	}
	return hex.EncodeToString(digest.Sum(nil)), nil
}

func copyBinary(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	info, err := source.Stat()
	if err == nil {
		_, err = writeBinary(to, source, info.Mode().Perm())
	}
	return err
}

func hashFile(path string) (string, error) {
	file, err := openBinary(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	digest := sha256.New()
	_, err = io.Copy(digest, file)
	return hex.EncodeToString(digest.Sum(nil)), err
}

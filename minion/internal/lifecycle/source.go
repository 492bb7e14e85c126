package lifecycle

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"
)

const (
	maxBinary       = 1 << 30
	downloadTimeout = 30 * time.Minute
)

// Fetcher returns the path of a local copy of a salt:// URL.
type Fetcher func(ctx context.Context, source string) (path string, err error)

func openSource(ctx context.Context, source string, fetch Fetcher) (io.ReadCloser, error) {
	switch {
	case strings.HasPrefix(source, "https://"):
		return download(ctx, source)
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

func download(ctx context.Context, source string) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, source, nil)
	if err != nil {
		return nil, errors.New("source is not a valid URL")
	}
	request.Close = true
	response, err := (&http.Client{Timeout: downloadTimeout}).Do(request)
	// The URL stays out of errors, since a signed one is a secret.
	if failure := (*url.Error)(nil); errors.As(err, &failure) {
		err = failure.Err
	}
	if err != nil {
		return nil, fmt.Errorf("download from %s: %w", request.URL.Host, err)
	}
	if response.StatusCode != http.StatusOK {
		return nil, errors.Join(fmt.Errorf("download from %s: %s", request.URL.Host, response.Status), response.Body.Close())
	}
	return response.Body, nil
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

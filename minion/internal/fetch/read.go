package fetch

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
)

// MaxFileSize bounds a file that a state holds in memory: a template, or a list of keys or requirements.
const MaxFileSize = 16 << 20

// ReadAll reads a file of up to MaxFileSize bytes, and closes it.
func ReadAll(file *os.File) ([]byte, error) {
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, MaxFileSize+1))
	if len(data) > MaxFileSize {
		return nil, fmt.Errorf("%s is larger than %d bytes", file.Name(), MaxFileSize)
	}
	return data, err
}

// ReadSource returns the content of a source, which needs no digest. env is for a salt:// URL that names none.
func (s *Sources) ReadSource(ctx context.Context, env, name string) ([]byte, error) {
	found, err := s.Find(ctx, Request{Source: name, Env: env, SkipVerify: true})
	if err != nil {
		return nil, err
	}
	return found.Read(ctx)
}

// Read returns the content, of up to MaxFileSize bytes.
func (f *File) Read(ctx context.Context) ([]byte, error) {
	path, err := f.Local(ctx)
	if err != nil {
		return nil, err
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	return ReadAll(file)
}

// WarnOfHTTP returns a warning for a source that nothing protects on its way, if it is one.
func WarnOfHTTP(name string) []string {
	if !strings.HasPrefix(name, "http://") {
		return nil
	}
	return []string{"Anyone on the way to an http:// server can change what it sends: use https:// or salt://"}
}

package tool

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"brine/minion/internal/fetch"
	"brine/minion/internal/oldstate"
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

// ReadSource returns the content of a source, which needs no digest.
func ReadSource(ctx context.Context, call *oldstate.Call, name string) ([]byte, error) {
	found, err := call.Sources.Find(ctx, fetch.Request{Source: name, Env: call.File.Env, SkipVerify: true})
	if err != nil {
		return nil, err
	}
	return ReadFound(ctx, found)
}

// ReadFound returns the content of a source that has been found.
func ReadFound(ctx context.Context, found *fetch.File) ([]byte, error) {
	path, err := found.Local(ctx)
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

// Loans are private copies of files, for a program that may run as another user.
type Loans struct{ folders []string }

// Lend returns the path of a file that only the user can read. An empty user is the minion's.
func (l *Loans) Lend(ctx context.Context, call *oldstate.Call, user string, content []byte) (string, error) {
	folder, err := os.MkdirTemp("", "brine-loan-*")
	if err != nil {
		return "", err
	}
	l.folders = append(l.folders, folder)
	path := filepath.Join(folder, "file")
	if err := os.WriteFile(path, content, 0o600); err != nil || user == "" {
		return path, err
	}
	account, err := call.Tree.LookupUser(ctx, user)
	if err != nil {
		return "", err
	}
	if err := os.Chown(path, int(account.UID), -1); err != nil {
		return "", err
	}
	// The folder stays the minion's, so the user can put no link in it.
	return path, os.Chmod(folder, 0o711)
}

// Close removes the copies.
func (l *Loans) Close() {
	for _, folder := range l.folders {
		os.RemoveAll(folder)
	}
}

package tool

import (
	"context"
	"os"
	"path/filepath"

	"brine/minion/internal/proc"
)

// Loans are private copies of files, for a program that may run as another user.
type Loans struct{ folders []string }

// Lend returns the path of a file that only the user can read. An empty user is the minion's.
func (l *Loans) Lend(ctx context.Context, tree *proc.Tree, user string, content []byte) (string, error) {
	folder, err := os.MkdirTemp("", "brine-loan-*")
	if err != nil {
		return "", err
	}
	l.folders = append(l.folders, folder)
	path := filepath.Join(folder, "file")
	if err := os.WriteFile(path, content, 0o600); err != nil || user == "" {
		return path, err
	}
	account, err := tree.LookupUser(ctx, user)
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

package extension

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"brine/internal/extfile"
	"brine/internal/platform/atomicfile"
	"brine/minion/internal/fileclient"
	"brine/minion/internal/proc"
)

// maxProgram bounds the size of an extension.
const maxProgram = 256 << 20

// fetched is a file of the file server that may be run.
type fetched struct {
	source, path, hash string
}

func fetch(ctx context.Context, view *fileclient.View, file fileclient.File) (fetched, error) {
	if file.Size > maxProgram {
		return fetched{}, fmt.Errorf("it is over the limit of %d MiB", maxProgram>>20)
	}
	path, _, err := view.Copy(ctx, file)
	if err != nil {
		return fetched{}, err
	}
	content, err := os.Open(path)
	if err != nil {
		return fetched{}, err
	}
	defer content.Close()
	head, err := io.ReadAll(io.LimitReader(content, extfile.HeadSize))
	if err != nil {
		return fetched{}, err
	}
	if err := extfile.Check(file.Path, head); err != nil {
		return fetched{}, err
	}
	hash, err := copyHashed(io.Discard, path)
	return fetched{file.Path, path, hash}, err
}

func copyHashed(to io.Writer, path string) (hash string, err error) {
	from, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer from.Close()
	sum := sha256.New()
	_, err = io.Copy(io.MultiWriter(to, sum), from)
	return hex.EncodeToString(sum.Sum(nil)), err
}

// place writes the entry's program unless it is already there with the right hash, and reports whether it wrote it.
func (m *Manager) place(e *entry, from string) (written bool, err error) {
	path := m.programPath(e)
	dir := filepath.Dir(path)
	if hash, err := copyHashed(io.Discard, path); err == nil && hash == e.Hash {
		return false, os.Chtimes(dir, time.Time{}, time.Now())
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return false, err
	}
	err = atomicfile.Target{Path: path}.Write(0o700, func(to *os.File) error {
		hash, err := copyHashed(to, from)
		if err == nil && hash != e.Hash {
			return errors.New("it changed while it was being installed: sync again")
		}
		return errors.Join(err, to.Chmod(0o700))
	})
	if err != nil {
		return false, err
	}
	return true, atomicfile.SyncDir(m.Dir)
}

// install stores a program and asks it for its description. If the program is the same as last, it returns last.
func (m *Manager) install(
	ctx context.Context, tree *proc.Tree, kind extfile.Kind, name string, file fetched, last *entry,
) (_ *entry, changed bool, err error) {
	if err := checkName(name); err != nil {
		return nil, false, err
	}
	e := &entry{Kind: kind, Name: name, Source: file.source, Hash: file.hash}
	repaired, err := m.place(e, file.path)
	if err != nil {
		return nil, false, err
	}
	if last.installed() && last.Hash == e.Hash && last.Source == e.Source {
		return last, repaired, nil
	}
	answer, err := m.ask(ctx, tree, e, "describe")
	if err != nil {
		return nil, false, err
	}
	e.Described = string(answer.Stdout.Data)
	if e.description, err = parseDescription(kind, answer.Stdout.Data); err != nil {
		return nil, false, err
	}
	for function := range e.description.Functions {
		if full := name + "." + function; m.IsBuiltIn(kind, full) {
			return nil, false, fmt.Errorf("%s is built in, and an extension cannot replace it: "+
				"rename the file or the function", full)
		}
	}
	return e, true, nil
}

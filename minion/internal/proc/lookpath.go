package proc

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
)

// ErrNotFound is in the error for a program that is not on the PATH.
var ErrNotFound = errors.New("no such program on the PATH")

// LookPath returns the absolute path of a program. It searches PATH and then
// the system's usual folders, but never the working directory.
func LookPath(name string) (string, error) {
	return lookPath(name, os.Getenv("PATH"), "")
}

func lookPath(name, searchPath, dir string) (string, error) {
	if filepath.Base(name) != name {
		if !filepath.IsAbs(name) && !os.IsPathSeparator(firstByte(name)) {
			name = filepath.Join(dir, name)
		}
		path, err := executableAt(name)
		if err != nil {
			return "", fmt.Errorf("cannot run %q: %w", name, err)
		}
		return path, nil
	}
	for _, folder := range append(filepath.SplitList(searchPath), systemFolders()...) {
		if !filepath.IsAbs(folder) {
			continue
		}
		if path, err := executableAt(filepath.Join(folder, name)); err == nil {
			return path, nil
		}
	}
	return "", fmt.Errorf("cannot run %q: %w", name, ErrNotFound)
}

func firstByte(text string) byte {
	if text == "" {
		return 0
	}
	return text[0]
}

// executableAt checks one path, to which Windows may add an extension.
func executableAt(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err == nil {
		path, err = exec.LookPath(path)
	}
	// The wrappers would only repeat the path.
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		return "", pathError.Err
	}
	if execError, ok := errors.AsType[*exec.Error](err); ok {
		return "", execError.Err
	}
	return path, err
}

func systemFolders() []string {
	if runtime.GOOS == "windows" {
		system := filepath.Join(os.Getenv("SystemRoot"), "System32")
		return []string{system, filepath.Join(system, "WindowsPowerShell", "v1.0")}
	}
	return []string{"/sbin", "/bin", "/usr/sbin", "/usr/bin", "/usr/local/sbin", "/usr/local/bin"}
}

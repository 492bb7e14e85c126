// Package extfile tells which files of a state tree are extensions, without running any.
package extfile

import (
	"bytes"
	"errors"
	"path"
	"slices"
	"strings"
)

// Kind is the name of a folder of extensions, without its underscore.
type Kind string

// The kinds of extension.
const (
	Modules Kind = "modules"
	States  Kind = "states"
	Grains  Kind = "grains"
)

// Kinds returns every kind.
func Kinds() []Kind { return []Kind{Modules, States, Grains} }

// HeadSize is how much of a file Check wants.
const HeadSize = 1 << 20

// Why a file is not run.
var (
	ErrSaltModule = errors.New("it is a Python module for Salt, and needs a port to an executable extension")
	ErrNoProgram  = errors.New("it is neither a program nor a script that starts with a #! line")
)

var errWindowsText = errors.New("a byte order mark or a CRLF line end spoils its #! line: save it as plain UTF-8 with LF line ends")

// Parse returns the extension that a path of the file server would be. Documents, hidden files and subfolders are none.
func Parse(file string) (kind Kind, name string, ok bool) {
	folder, base, _ := strings.Cut(file, "/")
	folder, special := strings.CutPrefix(folder, "_")
	suffix := path.Ext(base)
	kind, name = Kind(folder), strings.TrimSuffix(base, suffix)
	ignored := name == "" || strings.ContainsAny(name[:1], "._") || strings.Contains(base, "/") || strings.HasSuffix(base, "~") || name == "README" ||
		slices.Contains([]string{".md", ".rst", ".txt", ".pyc", ".orig", ".bak"}, suffix)
	return kind, name, special && slices.Contains(Kinds(), kind) && !ignored
}

// ForWindows reports whether a file is for Windows alone, which runs no others.
func ForWindows(file string) bool {
	return slices.Contains([]string{".exe", ".bat", ".cmd"}, strings.ToLower(path.Ext(file)))
}

// Check says why a file that begins with head must not be run.
func Check(file string, head []byte) error {
	has := func(word string) bool { return bytes.Contains(head, []byte(word)) }
	begins := func(magic string) bool { return bytes.HasPrefix(head, []byte(magic)) }
	// Many of Salt's modules have a #! line that nothing uses, and those for clouds often describe something.
	if path.Ext(file) == ".py" && (!begins("#!") || !has("describe") || !has("contract") || has("def __virtual__(") || has("__salt__[")) {
		return ErrSaltModule
	}
	if line, _, _ := bytes.Cut(head, []byte("\n")); !ForWindows(file) && (begins("\ufeff#!") || begins("#!") && bytes.HasSuffix(line, []byte("\r"))) {
		return errWindowsText
	}
	const elf, machO, machOUniversal = "\x7fELF", "\xcf\xfa\xed\xfe", "\xca\xfe\xba\xbe"
	if ForWindows(file) || path.Ext(file) != ".so" && slices.ContainsFunc([]string{"#!", elf, machO, machOUniversal}, begins) {
		return nil
	}
	return ErrNoProgram
}

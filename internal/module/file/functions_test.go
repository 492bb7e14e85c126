package file

import (
	"path/filepath"
	"strings"
	"testing"

	"brine/internal/value"
)

func TestPartsOfPaths(t *testing.T) {
	for line, want := range map[string]string{
		"dirname /a/b": "/a", "dirname /a//b/": "/a//b", "dirname /a": "/", "dirname a": "", "dirname /": "/",
		"basename /a/b": "b", "basename /a//b/": "", "basename /a": "a", "basename a": "a", "basename /": "",
		"join a /b .. c ": "/b/../c/", "normpath /a/./b/..//c/": "/a/c",
	} {
		words := strings.Split(line, " ")
		called := Functions().Find("file." + words[0])
		args, err := called.Bind(words[1:])
		if err != nil {
			t.Fatal(err)
		}
		if got, err := called.Run(t.Context(), nil, args); err != nil || filepath.ToSlash(value.Str(got)) != want {
			t.Errorf("%s gave %v, %v; want %q", line, got, err, want)
		}
	}
}

//go:build unix

package filetree

import (
	"errors"
	"io/fs"
	"slices"
	"strings"
	"testing"

	"brine/internal/config"
)

func TestFilesReadTheFirstRootWithinLimits(t *testing.T) {
	first, second := t.TempDir(), t.TempDir()
	write(t, first+"/a", "first")
	write(t, second+"/a", "second")
	write(t, second+"/dir/big", strings.Repeat("x", 1<<20+1))
	write(t, second+"/.git/config", "x")
	files := Files{Tree: serve(first, second), MaxSize: 1 << 20, MaxPaths: 3}
	if got, err := files.Read(t.Context(), "base", "a"); string(got) != "first" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
	for _, missing := range [][2]string{{"base", "b"}, {"base", "dir"}, {"base", ".git/config"}, {"dev", "a"}} {
		if _, err := files.Read(t.Context(), missing[0], missing[1]); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s: got %v", missing, err)
		}
	}
	if _, err := files.Read(t.Context(), "base", "dir/big"); err == nil || !strings.Contains(err.Error(), "1 MiB") {
		t.Errorf("a large file: got %v", err)
	}
	if got, err := files.List(t.Context(), "base", ""); !slices.Equal(got, []string{"a", "dir/", "dir/big"}) {
		t.Errorf("listed %q, %v", got, err)
	}
	write(t, first+"/more", "x")
	if _, err := files.List(t.Context(), "base", ""); !errors.Is(err, ErrTooManyPaths) {
		t.Errorf("a long listing: got %v", err)
	}
}

func TestABadLinkIsAnErrorInPillarAndSkippedElsewhere(t *testing.T) {
	for target, want := range map[string]string{
		"gone": "link to nothing", "../../outside": "leads out of pillar_roots", "link": "links",
		"..": "folder that holds it",
	} {
		top := t.TempDir()
		write(t, top+"/outside", "x")
		write(t, top+"/root/dir/file", "x")
		link(t, top+"/root", map[string]string{"dir/link": target, "dir/.#lock": "gone"})
		pillar := Files{Tree: NewPillar([]config.FileRoot{{Env: "base", Dirs: []string{top + "/root"}}}), MaxPaths: 9}
		_, err := pillar.List(t.Context(), "base", "")
		if err == nil || !strings.Contains(err.Error(), want) || errors.Is(err, fs.ErrNotExist) {
			t.Errorf("listing a link to %s: got %v", target, err)
		}
		if _, err := pillar.Read(t.Context(), "base", "dir/link"); errors.Is(err, fs.ErrNotExist) != (target == "..") {
			t.Errorf("reading a link to %s: got %v", target, err)
		}
		if got, err := pillar.List(t.Context(), "base", "dir/f"); !slices.Equal(got, []string{"dir/file"}) {
			t.Errorf("beside a link to %s: listed %q, %v", target, got, err)
		}
		states := Files{Tree: serve(top + "/root"), MaxPaths: 9}
		if got, err := states.List(t.Context(), "base", ""); !slices.Equal(got, []string{"dir/", "dir/file"}) {
			t.Errorf("file_roots with a link to %s: listed %q, %v", target, got, err)
		}
	}
}

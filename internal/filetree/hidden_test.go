//go:build unix

package filetree

import (
	"os"
	"slices"
	"testing"

	"brine/internal/config"
	"brine/proto"
)

func serveHiding(hidden Hidden, dirs ...string) *Tree {
	roots := []config.FileRoot{{Env: "base", Dirs: dirs}}
	return NewHiding(func() []config.FileRoot { return roots }, func() Hidden { return hidden })
}

func link(t *testing.T, root string, links map[string]string) {
	t.Helper()
	for name, target := range links {
		must(t, os.Symlink(target, root+"/"+name))
	}
}

// servesOnly checks that no kind of request finds the hidden paths, and that a listing has the others.
func servesOnly(t *testing.T, s *Tree, listed []string, hidden ...string) {
	t.Helper()
	for _, path := range hidden {
		for _, request := range []proto.Message{
			&proto.FileStat{Env: "base", Path: path}, &proto.FileRead{Env: "base", Path: path},
		} {
			if code := codeOf(s.Answer(t.Context(), request)); code != proto.CodeNotFound {
				t.Errorf("%T of %s: got %q", request, path, code)
			}
		}
		if _, _, err := s.Locate("base", path); err == nil {
			t.Errorf("%s was located", path)
		}
		for _, request := range []*proto.FileList{
			{Env: "base", Paths: []string{path}}, {Env: "base", Prefix: path}, {Env: "base", Prefix: path, Links: true},
		} {
			if page, err := s.list(t.Context(), request); err != nil || len(page.Entries) > 0 {
				t.Errorf("%+v: got %+v, %v", request, page, err)
			}
		}
	}
	if got, _ := listAll(t, s, ""); !slices.Equal(got, listed) {
		t.Errorf("listed %q, want %q", got, listed)
	}
}

func TestVersionControlIsHidden(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	hidden := []string{".git/config", "a/.git", "a/.HG/hgrc", "b/.svn/wc.db", "b/CVS/Entries", "c/Cvs/Root", "c/.bzr/x"}
	for _, path := range append([]string{".gitignore", "cvs/init.sls"}, hidden...) {
		write(t, root+"/"+path, "x")
	}
	link(t, root, map[string]string{"folder": ".git", "file": ".git/config", "chain": "folder/config"})
	servesOnly(t, serve(root), []string{".gitignore", "a/", "b/", "c/", "cvs/", "cvs/init.sls"},
		append(hidden, "folder/config", "file", "chain")...)
}

func TestPrivateFoldersAreHiddenByIdentity(t *testing.T) {
	t.Parallel()
	top := t.TempDir()
	root := top + "/root"
	for _, path := range []string{"root/pillar/db/a.sls", "root/open", "outside/b.sls", "outside/files/c"} {
		write(t, top+"/"+path, "x")
	}
	link(t, top, map[string]string{
		"named": "root/pillar", "door": "outside/files", "root/alias": "pillar/db", "root/file": "pillar/db/a.sls",
	})
	must(t, os.Link(root+"/open", root+"/twin"))
	s := serveHiding(Hidden{Private: []string{top + "/named", top + "/outside", top + "/missing"}},
		root, root+"/pillar/db", top+"/door")
	hidden := []string{"pillar/db/a.sls", "alias/a.sls", "file", "a.sls", "c"}
	servesOnly(t, s, []string{"open", "twin"}, hidden...)

	must(t, os.Link(top+"/outside/b.sls", root+"/hard"))
	servesOnly(t, s, []string{"open", "twin"}, "hard")
}

func TestIgnoredPathsAreHidden(t *testing.T) {
	t.Parallel()
	top := t.TempDir()
	write(t, top+"/master", "file_ignore_glob: ['*.swp', '*/private/*', notes]\nfile_ignore_regex: '/\\.env($|/)'")
	settings, _, err := config.LoadMaster(top)
	must(t, err)
	root := top + "/root"
	hidden := []string{"a/x.swp", "private/key", "notes/today", ".env", "a/.env/x"}
	for _, path := range append([]string{"a/x", "env"}, hidden...) {
		write(t, root+"/"+path, "x")
	}
	link(t, root, map[string]string{"alias": "a/x.swp"})
	servesOnly(t, serveHiding(Hidden{Ignore: settings.FileIgnore}, root),
		[]string{"a/", "a/x", "env", "private/"}, append(hidden, "alias")...)
}

//go:build unix

package git

import (
	"encoding/pem"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"brine/internal/state"
	"brine/internal/value"
	"brine/minion/internal/module/moduletest"
	"brine/minion/internal/system/safefs"
)

// pair is a remote with one commit on main, and the place for its clone.
type pair struct {
	*moduletest.Bed
	t                   *testing.T
	origin, target, url string
}

func newPair(t *testing.T) *pair {
	moduletest.Need(t, "git")
	p := &pair{Bed: moduletest.New(t, Module()), t: t}
	p.origin, p.target = p.At("origin"), p.At("clone")
	p.Write("config", "[user]\nname = T\nemail = t@example.test\n[protocol \"file\"]\nallow = always\n"+
		"[init]\ndefaultBranch = main\n")
	t.Setenv("GIT_CONFIG_GLOBAL", p.At("config"))
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	p.url = "file://" + p.origin
	p.git(p.Dir, "init", p.origin)
	p.commit(p.origin, "a", "one")
	return p
}

func (p *pair) git(folder string, args ...string) string {
	p.t.Helper()
	output, err := exec.Command("git", append([]string{"-C", folder}, args...)...).CombinedOutput()
	if err != nil {
		p.t.Fatalf("git %q: %s", args, output)
	}
	return strings.TrimSpace(string(output))
}

func (p *pair) commit(folder, file, content string) string {
	p.Write(filepath.Join(folder, file), content)
	p.git(folder, "add", ".")
	p.git(folder, "commit", "-m", content)
	return p.git(folder, "rev-parse", "HEAD")
}

func (p *pair) with(more string) string {
	return "{name: '" + p.url + "', target: " + p.target + ", " + more + "}"
}
func (p *pair) at(name string) string          { return filepath.Join(p.target, name) }
func (p *pair) apply(more string) state.Result { return p.Apply("git.latest", p.with(more)) }
func (p *pair) converge(more string) state.Result {
	p.t.Helper()
	return p.Converge("git.latest", p.with(more))
}

func (p *pair) says(want string, args ...string) {
	p.t.Helper()
	if got := p.git(p.target, args...); got != want {
		p.t.Errorf("git %q says %q, not %q", args, got, want)
	}
}

func TestCloneAndFastForward(t *testing.T) {
	p := newPair(t)
	first := p.git(p.origin, "rev-parse", "HEAD")
	p.Gives(p.converge(""), "{'new': '"+p.url+" => "+p.target+"', 'revision': {'old': None, 'new': '"+first+"'}}")
	p.says("## main...origin/main", "status", "--short", "--branch")

	second := p.commit(p.origin, "a", "two")
	p.git(p.origin, "tag", "-a", "-m", "v2", "v2")
	p.Pends(p.Test("git.latest", p.with("")))
	p.says(first, "rev-parse", "origin/main")
	p.Gives(p.apply("update_head: False"), "{'new_tags': ['v2']}")
	p.Gives(p.converge(""), "{'revision': {'old': '"+first+"', 'new': '"+second+"'}}")
	p.Holds(p.at("a"), "two")

	p.url = p.origin
	p.converge("")
	p.says(p.origin, "remote", "get-url", "origin")
}

func TestRevisionsAndBranches(t *testing.T) {
	p := newPair(t)
	p.git(p.origin, "tag", "-a", "-m", "v1", "v1")
	p.git(p.origin, "checkout", "-b", "next")
	second := p.commit(p.origin, "a", "two")
	p.git(p.origin, "checkout", "main")

	p.Fails(p.apply("rev: nowhere"), "no branch or tag")
	p.Fails(p.apply("rev: abcdef12"), "abcdef12")
	p.Fails(p.apply("rev: --upload-pack=id"), "dash")
	p.converge("rev: v1, remote: up")
	p.says("## main", "status", "--short", "--branch")
	p.converge("rev: next, branch: live, remote: up")
	p.says("## live...up/next", "status", "--short", "--branch")
	p.converge("rev: '" + second[:8] + "', branch: main, remote: up")
	p.Fails(p.apply("rev: v1, remote: up"), "force_reset")
	p.converge("rev: v1, remote: up, force_reset: True")
	p.Holds(p.at("a"), "one")

	p.git(p.origin, "tag", "--force", "v1", second)
	p.Fails(p.apply("rev: v1, remote: up"), "moved the tag")
	p.converge("rev: v1, remote: up, force_reset: True")
	p.Holds(p.at("a"), "two")
}

func TestLocalWorkStaysUnlessForced(t *testing.T) {
	p := newPair(t)
	p.Write(p.at("mine"), "mine")
	p.Fails(p.apply(""), "force_clone")
	p.Pends(p.Test("git.latest", p.with("force_clone: True")))
	p.Holds(p.at("mine"), "mine")
	p.converge("force_clone: True")
	p.Lacks(p.at("mine"))

	p.Write(p.at("a"), "edited")
	p.git(p.target, "tag", "mine")
	p.Gives(p.apply(""), "{}")
	p.Gives(p.apply("force_reset: remote-changes"), "{}")
	p.Fails(p.apply("branch: other"), "force_checkout")
	p.commit(p.origin, "b", "two")
	p.Fails(p.apply(""), "not committed")
	p.Holds(p.at("a"), "edited")
	p.converge("force_reset: remote-changes")
	p.Write(p.at("a"), "edited")
	p.Gives(p.converge("force_reset: True"), "{'forced update': True}")
	p.Gives(p.converge("sync_tags: True"), "{'deleted_tags': ['mine']}")

	p.Write(p.at("c"), "untracked")
	p.commit(p.origin, "c", "three")
	p.Fails(p.apply(""), "untracked")
	local := p.commit(p.target, "c", "committed")
	p.Fails(p.apply(""), "force_reset")
	p.converge("branch: other")
	p.Fails(p.apply("branch: main"), "force_reset")
	p.says(local, "rev-parse", "main")

	p.git(p.target, "checkout", "--detach")
	p.commit(p.target, "d", "adrift")
	p.Fails(p.apply("branch: other"), "force_checkout")
	p.converge("branch: other, force_checkout: True")

	p.git(p.origin, "commit", "--amend", "-m", "rewritten")
	p.Fails(p.apply("force_reset: True"), "force_fetch")
	p.converge("force_reset: True, force_fetch: True")
}

func TestShallowBareAndEmpty(t *testing.T) {
	p := newPair(t)
	p.commit(p.origin, "a", "two")
	p.converge("depth: 1, rev: main")
	p.commit(p.origin, "a", "three")
	p.converge("depth: 1, rev: main")
	p.says("2", "rev-list", "--count", "HEAD")

	for _, kind := range []string{"bare", "mirror"} {
		p.target += kind
		p.converge(kind + ": True")
		last := p.commit(p.origin, "a", kind)
		p.Gives(p.converge(kind+": True"), "{'refs': ['refs/heads/main']}")
		p.says(last, "rev-parse", "main")
	}

	p.url, p.target = t.TempDir(), t.TempDir()
	p.git(p.url, "init")
	p.converge("")
	p.commit(p.url, "a", "first")
	p.converge("")
	p.Holds(p.at("a"), "first")
}

func TestSubmodules(t *testing.T) {
	p, library := newPair(t), t.TempDir()
	p.git(library, "init")
	p.commit(library, "lib", "one")
	p.git(p.origin, "submodule", "add", library, "my lib")
	p.git(p.origin, "commit", "-m", "library")
	p.converge("")
	p.Gives(p.converge("submodules: True"), "{'submodules': ['my lib']}")
	p.commit(library, "lib", "two")
	p.git(p.origin, "submodule", "update", "--remote")
	p.git(p.origin, "commit", "-am", "newer")
	p.converge("submodules: True")
	p.Holds(p.at("my lib/lib"), "two")
	p.commit(p.at("my lib"), "lib", "mine")
	p.Fails(p.apply("submodules: True"), "my lib has commits")
	p.converge("submodules: True, force_reset: True")
	p.Holds(p.at("my lib/lib"), "two")
}

func TestThePasswordStaysHidden(t *testing.T) {
	const password = `hush $x\n"`
	p := newPair(t)
	program, err := exec.LookPath("git")
	moduletest.Must(t, err)
	backend := &cgi.Handler{Path: program, Args: []string{"http-backend"}, Env: []string{"GIT_HTTP_EXPORT_ALL=1", "GIT_PROJECT_ROOT=" + p.origin}}
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if user, given, _ := r.BasicAuth(); user != "me" || given != password {
			w.Header().Set("WWW-Authenticate", "Basic")
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		backend.ServeHTTP(w, r)
	}))
	defer server.Close()
	authority, log := filepath.Join(t.TempDir(), "ca"), filepath.Join(t.TempDir(), "log")
	p.Write(authority, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	t.Setenv("GIT_SSL_CAINFO", authority)
	t.Setenv("GIT_TRACE", log)
	t.Setenv("no_proxy", "*")

	p.url = server.URL + "/.git"
	p.Fails(p.apply(""), "terminal prompts disabled")
	wrong := p.apply("https_user: me, https_pass: hush")
	p.Fails(wrong, "Authentication failed")
	right := p.converge("https_user: me, https_pass: '" + password + "'")
	config, _ := os.ReadFile(p.at(".git/config"))
	trace, _ := os.ReadFile(log)
	if all := wrong.Comment + right.Comment + value.Repr(right.Changes) + string(config) + string(trace); strings.Contains(all, "hush") || len(trace) == 0 {
		t.Errorf("the password shows in %s", all)
	}

	p.git(p.target, "remote", "set-url", "origin", strings.Replace(p.url, "//", "//me:hush@", 1))
	if changes := value.Repr(p.converge("https_user: me, https_pass: '" + password + "'").Changes); strings.Contains(changes, "hush") {
		t.Errorf("the password shows in %s", changes)
	}
}

func TestIdentity(t *testing.T) {
	p, seen := newPair(t), filepath.Join(t.TempDir(), "seen")
	// This ssh notes its key, and runs the remote command here.
	path := os.Getenv("PATH")
	p.StandIn(`for word; do [ "$last" = -i ] && cat "$word" > `+seen+` && echo "$word" > `+seen+`.path; last=$word; done; exec sh -c "$last"`, "ssh")
	t.Setenv("PATH", p.At("bin")+":"+path) // git may be installed elsewhere than in /usr/bin.
	p.Serve("key", "private")
	p.url = "git@example.test:" + p.origin
	p.converge("identity: 'salt://key'")
	p.Holds(seen, "private")
	lent, _ := os.ReadFile(seen + ".path")
	p.Lacks(strings.TrimSpace(string(lent)))
	p.Pends(p.Test("git.latest", p.with("identity: /not/yet")))
	p.Pends(p.Test("git.latest", p.with("user: not-yet")))
}

func TestAsAnotherUser(t *testing.T) {
	p := newPair(t)
	uid, folder := p.Nobody(), t.TempDir()
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	p.git(p.origin, "bundle", "create", filepath.Join(folder, "bundle"), "HEAD", "main")
	moduletest.Must(t, os.Chown(folder, uid, -1))
	p.url, p.target = filepath.Join(folder, "bundle"), filepath.Join(folder, "clone")
	p.converge("user: nobody")
	if info, err := os.Stat(p.at("a")); err != nil || safefs.IDsOf(info).UID != uid {
		t.Errorf("the file is not the user's: %v", err)
	}
}

func TestConfig(t *testing.T) {
	p := newPair(t)
	repo := ", repo: " + p.origin + "}"
	p.Gives(p.Converge("git.config_set", "{name: x.one, value: --list"+repo), "{'x.one': {'old': None, 'new': ['--list']}}")
	p.Converge("git.config_set", "{name: x.many, multivar: [a, b, c]"+repo)
	p.Converge("git.config_set", "{name: x.one, value: mine, global: True}")
	p.Gives(p.Converge("git.config_unset", "{name: x.many, value_regex: b"+repo), "{'x.many': ['b']}")
	p.Fails(p.Apply("git.config_unset", `{name: x\..*`+repo), "all: True")
	p.Gives(p.Converge("git.config_unset", `{name: x\..*, all: True`+repo), "{'x.one': ['--list'], 'x.many': ['a', 'c']}")
	if got := p.git(p.origin, "config", "x.one"); got != "mine" {
		t.Errorf("the global value is %q", got)
	}
	p.Fails(p.Apply("git.config_set", "{name: x.one, value: a}"), "repo")
}

func TestWhatOnlyAFetchCanTell(t *testing.T) {
	p := newPair(t)
	p.converge("")
	local, remote := p.commit(p.target, "a", "mine"), p.commit(p.origin, "a", "two")
	p.Gives(p.Test("git.latest", p.with("update_head: False")), "{}")
	p.Pends(p.Test("git.latest", p.with("")))
	p.Fails(p.apply(""), "has commits that rev")
	p.says(local, "rev-parse", "HEAD")
	p.says(remote, "rev-parse", "origin/main")

	remote = p.commit(p.origin, "a", "three")
	p.Gives(p.apply("force_reset: True, rev: '"+remote[:12]+"'"), "{'forced update': True, "+
		"'revision': {'old': '"+local+"', 'new': '"+remote+"'}, 'upstream': {'old': 'origin/main', 'new': None}}")
}

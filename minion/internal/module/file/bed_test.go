package file

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"brine/internal/function"
	"brine/internal/state"
	"brine/internal/value"
	"brine/minion/internal/module"
	"brine/minion/internal/module/moduletest"
	"brine/minion/internal/system/safefs"
)

func TestMain(m *testing.M) { moduletest.Main(m) }

// disk has the content of files by path. A directory's path ends with a slash, and a link's content is "-> TARGET".
type disk map[string]string

// bed runs states on a temporary directory. In arguments and results, @/ stands for its path.
type bed struct {
	*moduletest.Bed
	t   *testing.T
	dir string
}

func newBed(t *testing.T, files disk) *bed {
	shell := function.Define(function.Spec{Name: "cmd.run_all"}, runInShell)
	kit := moduletest.New(t, module.Module{States: states(), Functions: module.Functions{shell}})
	b := &bed{kit, t, filepath.ToSlash(kit.Dir)}
	for name, content := range files {
		b.put(name, content)
	}
	return b
}

type shellArgs struct {
	Command string     `arg:"cmd,required"`
	Options *value.Map `arg:"options,keywords"`
}

// runInShell is as much of cmd.run_all as check_cmd needs.
func runInShell(ctx context.Context, call *module.Call, args *shellArgs) (value.Value, error) {
	command := exec.CommandContext(ctx, "sh", "-c", args.Command)
	output, err := command.CombinedOutput()
	if command.ProcessState == nil {
		return nil, err
	}
	call.Retcode = command.ProcessState.ExitCode()
	return change("stdout", strings.TrimSpace(string(output))), nil
}

func (b *bed) must(err error) {
	b.t.Helper()
	moduletest.Must(b.t, err)
}

func (b *bed) put(name, content string) {
	b.t.Helper()
	b.must(os.MkdirAll(filepath.Dir(b.At(name)), 0o755))
	if target, isLink := strings.CutPrefix(content, "-> "); isLink {
		b.must(os.Symlink(b.Expand(target), b.At(name)))
	} else if strings.HasSuffix(name, "/") {
		b.must(os.MkdirAll(b.At(name), 0o755))
	} else {
		b.must(os.WriteFile(b.At(name), []byte(content), 0o644))
		b.must(os.Chmod(b.At(name), 0o644))
	}
}

// read leaves out the directories that have content. With details it has them, and each owner, mode and time.
func (b *bed) read(details bool) disk {
	b.t.Helper()
	found := disk{}
	b.must(filepath.WalkDir(b.dir, func(path string, entry fs.DirEntry, err error) error {
		b.must(err)
		name := strings.TrimPrefix(filepath.ToSlash(path), b.dir+"/")
		if target, err := os.Readlink(path); err == nil {
			found[name] = "-> " + strings.ReplaceAll(target, b.dir+"/", "@/")
		} else if entry.Type().IsRegular() {
			data, err := os.ReadFile(path)
			b.must(err)
			found[name] = string(data)
		} else if inside, _ := os.ReadDir(path); len(inside) == 0 && name != b.dir {
			found[name+"/"] = ""
		}
		if details && name != b.dir {
			info, err := safefs.Stat(path, false)
			b.must(err)
			found[name] += fmt.Sprint(info.Owner, info.Mode())
			if !info.IsDir() {
				found[name] += fmt.Sprint(info.ModTime(), info.Inode)
			}
		}
		return nil
	}))
	return found
}

func (b *bed) holds(want disk) {
	b.t.Helper()
	if got := b.read(false); fmt.Sprintf("%q", got) != fmt.Sprintf("%q", want) {
		b.t.Fatalf("the directory holds\n%q, not\n%q", got, want)
	}
}

// leavesAll checks that a run touches nothing.
func (b *bed) leavesAll(run func(function, arguments string) state.Result, function, arguments string) state.Result {
	b.t.Helper()
	before := b.read(true)
	result := run("file."+function, b.Expand(arguments))
	if after := b.read(true); fmt.Sprint(before) != fmt.Sprint(after) {
		b.t.Fatalf("%s %s turned\n%q into\n%q", function, arguments, before, after)
	}
	return result
}

// converge checks that a test run touches nothing, that a real one changes something, and that a second does not.
func (b *bed) converge(function, arguments string) state.Result {
	b.t.Helper()
	b.leavesAll(b.Test, function, arguments)
	result := b.Converge("file."+function, b.Expand(arguments))
	b.settled(function, arguments)
	return result
}

func (b *bed) settled(function, arguments string) {
	b.t.Helper()
	if result := b.leavesAll(b.Apply, function, arguments); result.Outcome != state.Succeeded || result.Changes.Len() > 0 {
		b.t.Fatalf("%s %s gave %+v", function, arguments, result)
	}
}

// refuses checks that a state fails for the given reason, and touches nothing.
func (b *bed) refuses(function, arguments, reason string) state.Result {
	b.t.Helper()
	result := b.leavesAll(b.Apply, function, arguments)
	if result.Outcome != state.Failed || result.Changes.Len() > 0 || !strings.Contains(result.Comment, b.Expand(reason)) {
		b.t.Fatalf("%s %s should fail with %q, but gave %+v", function, arguments, reason, result)
	}
	return result
}

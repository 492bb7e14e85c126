package file

import (
	"context"
	"slices"

	"brine/minion/internal/module"

	"brine/internal/function"
	"brine/internal/value"
	"brine/minion/internal/oldstate"
	"brine/minion/internal/system/safefs"
	"brine/minion/internal/system/users"
)

func states() module.States { return oldstate.States(Functions()) }

// Functions returns the package's state functions.
func Functions() []oldstate.Function {
	return []oldstate.Function{
		managedFunction(), directoryFunction(), symlinkFunction(), absentFunction(),
		replaceFunction(), appendFunction(), prependFunction(), recurseFunction(), blockreplaceFunction(),
		commentFunction(), uncommentFunction(), copyFunction(), renameFunction(), serializeFunction(),
		existsFunction(), missingFunction(), touchFunction(), optionsPresentFunction(), optionsAbsentFunction(),
	}
}

// memory is what the file states of one run keep for each other.
type memory struct {
	batch *safefs.Batch
	ids   users.Cache
	// diffBytes counts the diffs so far, which all go into one result.
	diffBytes int64
	// trees has, by name, the paths that each file.recurse manages.
	trees map[string][]string
}

// task is a call whose name has been resolved.
type task struct {
	*oldstate.Call
	*memory
	path     string
	users    *users.Directory
	warnings []string
}

type handler func(ctx context.Context, t *task) (oldstate.Result, error)

// define makes a state whose name is a path.
func define(name, help string, handle handler, options ...[]function.Param) oldstate.Function {
	path := []function.Param{{Name: "name", Required: true, Help: "An absolute path, which may start with ~."}}
	return oldstate.Function{
		Spec: function.Spec{Name: name, Help: help, Options: append(path, slices.Concat(options...)...)},
		Run: func(ctx context.Context, call *oldstate.Call) (result oldstate.Result, err error) {
			t := &task{Call: call, memory: oldstate.Shared[memory](call.Run), users: call.Tree.Users()}
			t.users.IDs = &t.ids
			if t.batch == nil {
				t.batch = &safefs.Batch{}
				call.AfterRun(t.batch.Sync)
			}
			if t.path, err = safefs.Resolve(ctx, t.users, call.Name); err != nil {
				return result, err
			}
			result, err = handle(ctx, t)
			result.Warnings = t.warnings
			return result, err
		},
	}
}

func (t *task) warn(text string) {
	if !slices.Contains(t.warnings, text) {
		t.warnings = append(t.warnings, text)
	}
}

// changed is the result of a state that has changes, whether it made them or only found them.
func (t *task) changed(changes *value.Map, done, pending string) oldstate.Result {
	if t.Test {
		return oldstate.WouldChange(changes, pending)
	}
	return oldstate.Changed(changes, done)
}

// optional returns a text argument that may be turned off with False.
func (t *task) optional(name string) string {
	if text := t.Text(name); text != "False" {
		return text
	}
	return ""
}

// items returns an argument that is one value or a list of them.
func (t *task) items(name string) []value.Value {
	switch given := t.Value(name).(type) {
	case value.None:
		return nil
	case *value.List:
		return given.Items
	default:
		return []value.Value{given}
	}
}

// texts is items as text. Unlike a List parameter, it splits nothing at commas.
func (t *task) texts(name string) []string {
	var texts []string
	for _, item := range t.items(name) {
		texts = append(texts, value.AsText(item))
	}
	return texts
}

func change(key, text string) *value.Map { return value.NewMap().Set(key, value.TextOrBytes(text)) }

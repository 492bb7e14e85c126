package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"brine/internal/value"
)

// recordStates records the state case in dir.
func (r *recorder) recordStates(ctx context.Context, dir string) error {
	name, path := filepath.Base(dir), filepath.Join(dir, "expected.json")
	if !r.selected.MatchString(name) {
		return nil
	}
	s, err := stateSetup(dir)
	if err != nil {
		return err
	}
	expected, err := readObject(path)
	if err != nil {
		return err
	}
	runs, got := []string{"test_before_apply", "first_apply", "second_apply"}, value.NewMap()
	err = withWorkspace(s, func(w workspace) error {
		for at, run := range runs {
			summary, err := r.apply(ctx, w, at == 0)
			if err != nil {
				return fmt.Errorf("%s: %w", run, err)
			}
			got.Set(run, summary)
		}
		return nil
	})
	if err != nil || !r.compare(name, pick(expected, runs...), got) {
		return err
	}
	expected.Set("salt_version", r.version)
	for run, summary := range got.All() {
		expected.Put(run, summary)
	}
	return os.WriteFile(path, append(value.AppendJSON(nil, expected, 1), '\n'), 0o644)
}

func stateSetup(dir string) (setup, error) {
	grains, grainsErr := readObject(filepath.Join(dir, "grains.json"))
	pillar, pillarErr := readObject(filepath.Join(dir, "pillar.json"))
	s := setup{id: stateMinion, grains: grains, pillar: pillar, files: value.NewMap(), seed: value.NewMap()}
	return s, errors.Join(grainsErr, pillarErr, walk(dir, func(name string, mode fs.FileMode, content string) error {
		seeded, isSeed := strings.CutPrefix(name, "seed/")
		switch {
		case mode.IsDir():
		case !mode.IsRegular():
			return fmt.Errorf("%s is a link; have a state make it instead", name)
		case isSeed:
			s.seed.Set(seeded, value.Bytes(content))
		default:
			s.files.Set(name, value.Bytes(content))
		}
		return nil
	}))
}

// apply runs the SLS once, and keeps what is the same on every machine and every day.
func (r *recorder) apply(ctx context.Context, w workspace, test bool) (*value.Map, error) {
	words := []string{"state.apply", "main"}
	if test {
		words = append(words, "test=True")
	}
	result, err := r.salt(ctx, w, words...)
	if err != nil {
		return nil, err
	}
	summary := value.NewMap().Set("exit_code", value.Int(result.status))
	switch answer := result.answer().(type) {
	case *value.Map:
		states := value.NewMap()
		for key, item := range answer.All() {
			state, _ := item.(*value.Map)
			outcome, hasResult := state.Get("result")
			if !hasResult {
				return nil, fmt.Errorf("the state %s has no result: %s", key, result)
			}
			changes, hasChanges := state.Get("changes")
			states.Put(key, value.NewMap().
				Set("result", outcome).
				Set("changed", value.Bool(hasChanges && value.Truthy(changes))).
				Set("__run_num__", field[value.Int](state, "__run_num__")))
		}
		summary.Set("states", states)
	case *value.List:
		summary.Set("error_class", errorClass(value.Str(answer)))
	default:
		return nil, fmt.Errorf("salt-call returned neither states nor errors: %s", result)
	}
	files, err := w.snapshot()
	return summary.Set("files", files), err
}

// errorClass names the reason for which Salt refused a tree, since its wording is not recorded.
func errorClass(message string) value.Text {
	for _, known := range []struct{ phrase, class string }{
		{"conflicting id", "duplicate_id"},
		{"recursive requisite", "requisite_cycle"},
		{"jinja variable", "undefined_variable"},
		{"cannot extend id", "missing_requisite"},
		{"specified sls", "missing_sls"},
		{"no matching sls", "missing_sls"},
	} {
		if strings.Contains(strings.ToLower(message), known.phrase) {
			return value.Text(known.class)
		}
	}
	return "other"
}

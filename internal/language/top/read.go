package top

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"brine/internal/language/render"
	"brine/internal/value"
)

// maxFiles limits the top files of one environment.
const maxFiles = 10_000

// tops has each environment's sections: those of its top file, and of the files that it includes.
// An environment without a top file is absent.
type tops map[string][]Section

func read(ctx context.Context, scope *render.Scope, name string, envs []string, variables *value.Map) (tops, error) {
	all := tops{}
	for _, env := range envs {
		if _, err := scope.Files.Read(ctx, env, name); errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return nil, &render.Error{Place: render.Place{Env: env, Path: name}, Cause: err}
		}
		sections, err := readWithIncludes(ctx, scope, render.File{Env: env, Path: name}, variables)
		if err != nil {
			return nil, notAbsence(err)
		}
		all[env] = sections
	}
	return all, nil
}

// notAbsence hides fs.ErrNotExist, so that a missing import is not mistaken for a missing top file.
func notAbsence(err error) error {
	if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if fault, ok := errors.AsType[*render.Error](err); ok {
		return &render.Error{Place: fault.Place, Cause: errors.New(fault.Cause.Error())}
	}
	return errors.New(err.Error())
}

func readWithIncludes(
	ctx context.Context, scope *render.Scope, first render.File, variables *value.Map,
) (sections []Section, err error) {
	queue, seen := []render.File{first}, map[string]bool{first.Path: true}
	for ; len(queue) > 0; queue = queue[1:] {
		document, err := scope.Document(ctx, queue[0], variables)
		if err != nil {
			return nil, err
		}
		file, err := Parse(document)
		if err != nil {
			return nil, err
		}
		sections = append(sections, file.Sections...)
		for _, include := range file.Includes {
			found, err := Locate(ctx, scope, include)
			if err != nil {
				return nil, err
			}
			for _, next := range found {
				if !seen[next.Path] {
					queue, seen[next.Path] = append(queue, next), true
				}
			}
			if len(seen) > maxFiles {
				return nil, &render.Error{Place: include.Place,
					Cause: fmt.Errorf("more than %d top files are included", maxFiles)}
			}
		}
	}
	return sections, nil
}

// MissingError says that no SLS has a name, or fits a glob.
type MissingError struct{ Env, SLS string }

func (e *MissingError) Error() string {
	return fmt.Sprintf("there is no SLS %.200q in the environment %.100q", e.SLS, e.Env)
}

// Locate returns the files of an entry. Finding none is an error, unless the entry
// has IgnoreMissing. The error is a *render.Error.
func Locate(ctx context.Context, scope *render.Scope, entry Entry) (files []render.File, err error) {
	names := []string{entry.SLS}
	if strings.ContainsAny(entry.SLS, "*?[") {
		if names, err = scope.Names(ctx, entry.Env, entry.SLS); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, &render.Error{Place: entry.Place, Cause: err}
		}
	}
	for _, name := range names {
		if file, err := scope.Locate(ctx, entry.Env, name); err == nil {
			files = append(files, file)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, &render.Error{Place: entry.Place, Cause: err}
		}
	}
	if len(files) == 0 && !entry.IgnoreMissing {
		return nil, &render.Error{Place: entry.Place, Cause: &MissingError{entry.Env, entry.SLS}}
	}
	return files, nil
}

// baseFirst puts base, if it is there, before the other environments.
func baseFirst(envs []string) []string {
	if at := slices.Index(envs, "base"); at > 0 {
		return slices.Concat(envs[at:at+1], envs[:at], envs[at+1:])
	}
	return envs
}

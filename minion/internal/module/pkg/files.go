package pkg

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"brine/internal/value"
	"brine/minion/internal/fetch"
	"brine/minion/internal/system/packages"
	"brine/minion/internal/system/safefs"
)

// installFiles installs the sources whose packages are missing, or installed in another version.
func (r *request) installFiles(ctx context.Context) error {
	targets, err := readSources(r.call.List("sources"))
	if err != nil {
		return err
	}
	installed, err := r.session.Installed(ctx)
	if err != nil {
		return err
	}
	var lacking []packages.Target
	var present []string
	for _, target := range targets {
		versions := installed[r.session.Key(target.Name)]
		// In a test run, an earlier state may be about to make the file.
		if versions == nil && r.call.Test {
			lacking = append(lacking, target)
			continue
		}
		version, err := r.fetch(ctx, &target)
		if err != nil {
			return fmt.Errorf("cannot use the source of %s: %w", target.Name, err)
		}
		if versions != nil && (version == "" || slices.Contains(versions, version)) && !r.options.Reinstall {
			present = append(present, target.Name)
		} else {
			lacking = append(lacking, target)
		}
	}
	r.say("Already as described", present)
	if err := r.installCopies(ctx, lacking); err != nil {
		return err
	}
	return r.keepHolds(ctx, namesOf(targets))
}

// readSources puts each source in a Target's File.
func readSources(items []value.Value) ([]packages.Target, error) {
	var targets, bare []packages.Target
	shape := errors.New("each item of sources must be {name: source}")
	for _, item := range items {
		pairs, isMap := item.(*value.Map)
		if !isMap {
			return nil, shape
		}
		for name, location := range pairs.All() {
			text, _ := location.(value.Text)
			if text == "" {
				return nil, shape
			}
			targets, bare = append(targets, packages.Target{Name: value.Str(name), File: string(text)}), append(bare, packages.Target{Name: value.Str(name)})
		}
	}
	return targets, packages.CheckTargets(bare)
}

// fetch replaces a target's source with a local file, and returns the version in it if the manager can tell.
func (r *request) fetch(ctx context.Context, target *packages.Target) (string, error) {
	// Salt has no way to give these files a hash.
	found, err := r.call.Sources.Find(ctx, fetch.Request{Source: target.File, Env: r.call.File.Env, SkipVerify: true, SkipTLSCheck: !r.call.Bool("verify_ssl")})
	if err != nil {
		return "", err
	}
	if target.File, err = found.Local(ctx); err != nil {
		return "", err
	}
	name, version, err := r.session.Identify(ctx, target.File)
	if err == nil && name != "" && name != r.session.Key(target.Name) {
		err = fmt.Errorf("%s holds the package %s; correct the name in sources", found.Shown, name)
	}
	return version, err
}

// installCopies first copies the files by whose names the manager would not know them for packages.
func (r *request) installCopies(ctx context.Context, targets []packages.Target) error {
	extension := r.session.Extension()
	misnamed := func(target packages.Target) bool { return !strings.HasSuffix(target.File, extension) }
	if r.call.Test || !slices.ContainsFunc(targets, misnamed) {
		return r.install(ctx, targets)
	}
	// Runs take turns, so one folder serves, and what a killed run left is cleared.
	folder := filepath.Join(r.call.StateDir, "packages")
	if err := errors.Join(os.RemoveAll(folder), os.MkdirAll(folder, 0o700)); err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	for i, target := range targets {
		if misnamed(target) {
			targets[i].File = filepath.Join(folder, strconv.Itoa(i)+extension)
			if err := (safefs.Copy{}).Apply(ctx, target.File, targets[i].File); err != nil {
				return err
			}
		}
	}
	return r.install(ctx, targets)
}

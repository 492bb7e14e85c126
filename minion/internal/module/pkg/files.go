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

	"brine/internal/state"
	"brine/minion/internal/fetch"
	"brine/minion/internal/system/packages"
	"brine/minion/internal/system/safefs"
)

// planFiles plans to install the sources whose packages are missing, or installed in another version.
func (in *installer) planFiles(ctx context.Context) (state.Plan, error) {
	installed, err := in.session.Installed(ctx)
	if err != nil {
		return state.Plan{}, err
	}
	found := survey{resolved: in.targets}
	// The file of a missing package is not needed to plan, and an earlier state may be about to make it.
	var unfetched []int
	for _, target := range in.targets {
		if versions := installed[in.session.Key(target.Name)]; versions == nil {
			unfetched = append(unfetched, len(found.lacking))
		} else if version, err := in.fetch(ctx, &target); err != nil {
			return state.Plan{}, err
		} else if (version == "" || slices.Contains(versions, version)) && !in.options.Reinstall {
			continue
		}
		found.lacking = append(found.lacking, target)
	}
	holds, err := in.readHolds(ctx, in.targets)
	if err != nil {
		return state.Plan{}, err
	}
	return in.predict(found, holds).plan(func(ctx context.Context, done *summary) (err error) {
		done.list(satisfiedLabel, found.satisfied())
		for _, at := range unfetched {
			if _, err := in.fetch(ctx, &found.lacking[at]); err != nil {
				return err
			}
		}
		if len(found.lacking) > 0 {
			if err := in.installFiles(ctx, found.lacking, holds, done); err != nil {
				return err
			}
			if holds, err = in.readHolds(ctx, in.targets); err != nil {
				return err
			}
		}
		return in.setHolds(ctx, holds, done)
	}), nil
}

// fetch replaces a target's source with a local file, and returns the version in it if the manager can tell.
func (in *installer) fetch(ctx context.Context, target *packages.Target) (version string, err error) {
	// Salt has no way to give these files a hash.
	found, err := in.host.Sources.Find(ctx, fetch.Request{
		Source: target.File, Env: in.host.File.Env, SkipVerify: true, SkipTLSCheck: !in.verifySSL,
	})
	if err == nil {
		target.File, err = found.Local(ctx)
	}
	var name string
	if err == nil {
		name, version, err = in.session.Identify(ctx, target.File)
	}
	if err == nil && name != "" && name != in.session.Key(target.Name) {
		err = fmt.Errorf("%s holds the package %s; correct the name in sources", found.Shown, name)
	}
	if err != nil {
		return "", fmt.Errorf("cannot use the source of %s: %w", target.Name, err)
	}
	return version, nil
}

// installFiles installs local files. It first copies those that lack the extension which the manager requires.
func (in *installer) installFiles(ctx context.Context, targets []packages.Target, holds holds, done *summary) error {
	extension := in.session.Extension()
	misnamed := func(target packages.Target) bool { return !strings.HasSuffix(target.File, extension) }
	if !slices.ContainsFunc(targets, misnamed) {
		return in.install(ctx, targets, holds, done)
	}
	// State runs never overlap, so they can share one folder. A run that was killed may have left files in it.
	folder := filepath.Join(in.host.StateDir, "packages")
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
	return in.install(ctx, targets, holds, done)
}

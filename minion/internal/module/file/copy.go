package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"brine/internal/function"
	"brine/internal/platform/rawpath"
	"brine/internal/state"
	"brine/minion/internal/module"
	"brine/minion/internal/system/safefs"
)

func copyState() module.State {
	return defineState(function.Spec{
		Name: "file.copy", Help: "Copy a local file or directory, unless the name exists.",
		Example: "{name: /etc/fail2ban/jail.local, source: /etc/fail2ban/jail.conf}",
	}, planCopy)
}

type copyStateArgs struct {
	nameArgs
	Source   function.Path `arg:"source,required" help:"The local path to copy; for a URL, use file.managed."`
	Force    bool          `arg:"force" help:"Replace what is at the name, if it differs."`
	Subdir   bool          `arg:"subdir" help:"If the name is a directory, put the copy inside it."`
	Preserve bool          `arg:"preserve" help:"Take the owner and mode from the source, not from the arguments."`
	Mode     function.Mode `arg:"mode,orfalse" oneof:"keep" help:"The mode, in octal; by default the source's."`
	makedirsArgs
	DirMode function.Mode `arg:"dir_mode,orfalse" help:"The mode of those directories."`
	ownerArgs
}

func planCopy(ctx context.Context, t *task, args *copyStateArgs) (state.Plan, error) {
	origin, err := safefs.Resolve(ctx, t.users, string(args.Source))
	if err != nil {
		return state.Plan{}, fmt.Errorf("source: %w", err)
	}
	from, err := t.locate(origin, true)
	if err != nil {
		return state.Plan{}, err
	} else if from.Info == nil {
		return state.Plan{}, fmt.Errorf("the source %s does not exist", origin)
	}
	path := t.path
	if args.Subdir && safefs.IsDirectory(path) {
		path = rawpath.Join(path, filepath.Base(origin))
	}
	to, err := t.locate(path, false)
	if err != nil {
		return state.Plan{}, err
	} else if to.Info != nil && !args.Force {
		return state.NoChange(path + " exists, and force is not set"), nil
	}
	wanted, rightsErr := t.copyRights(ctx, from, args)
	dirMode, modeErr := modeBits("dir_mode", args.DirMode)
	if err := cmp.Or(rightsErr, apart(from, to), modeErr); err != nil {
		return state.Plan{}, err
	}
	var steps mirror
	if err := steps.compare(ctx, ".", from, to, wanted.Rights); err != nil || len(steps) == 0 {
		return state.NoChange(path + " is a copy of " + origin), err
	}
	changes := change(path, origin)
	if !args.Preserve {
		notable := unlikeOurs(wanted.Rights)
		notable.Mode = from.Lacks(notable).Mode
		wanted.describe(changes, notable)
	}
	would, done := origin+" would be copied to "+path, "Copied "+origin+" to "+path
	if to.Info != nil {
		return state.Plan{Comment: would, Apply: func(ctx context.Context) (state.Result, error) {
			return state.Changed(changes, done), steps.apply(ctx, from, to)
		}}, nil
	}
	t.needParent(to, args.Makedirs)
	return predicting(nil, state.Change(changes, would, done, func(ctx context.Context) error {
		if err := to.MakeParents(wanted.parents(dirMode)); err != nil {
			return err
		}
		return t.copyAtomically(ctx, steps, from, to)
	})), nil
}

func (t *task) copyRights(ctx context.Context, from *safefs.Place, args *copyStateArgs) (wanted rights, err error) {
	if args.Preserve {
		if isWindows {
			return wanted, notOnWindows("preserve")
		}
		wanted.Rights = from.CopiedRights(from.Owner())
		return wanted, nil
	}
	if wanted, err = t.owner(ctx, args.ownerArgs); err != nil {
		return wanted, err
	}
	wanted = t.withDefaultOwner(ctx, wanted)
	mode, err := modeBits("mode", args.Mode)
	return wanted.withMode(cmp.Or(mode, from.CopiedRights(wanted.Owner).Mode)), err
}

// copyAtomically copies to a temporary name first. Otherwise the next run would take a partial copy for a finished one.
func (t *task) copyAtomically(ctx context.Context, steps mirror, from, to *safefs.Place) error {
	staged, err := to.Temporary()
	if err != nil {
		return err
	}
	if err = steps.apply(ctx, from, staged); err == nil {
		if err = t.batch.Sync(); err == nil {
			err = to.ReplaceWith(staged)
		}
	}
	if err != nil {
		return errors.Join(fmt.Errorf("cannot copy to %s: %w", to.Path, err), staged.Remove(context.WithoutCancel(ctx)))
	}
	return nil
}

package file

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"syscall"
	"time"

	"brine/internal/function"
	"brine/internal/state"
	"brine/minion/internal/module"
	"brine/minion/internal/system/safefs"
)

func absentState() module.State {
	return defineState(function.Spec{
		Name: "file.absent", Help: "Remove a file, a link or a whole directory.",
		Example: "{name: /etc/nginx/sites-enabled/default}",
	}, planAbsent)
}

func planAbsent(_ context.Context, t *task, _ *nameArgs) (state.Plan, error) {
	if _, err := safefs.Removable(t.path); err != nil {
		return state.Plan{}, err
	}
	place, err := t.locateExisting(t.path)
	if place == nil {
		return state.NoChange(t.path + " is not present"), err
	}
	return state.Change(change("removed", t.path), t.path+" would be removed", "Removed "+t.path, place.Remove), nil
}

// locateExisting returns nil if there is nothing at a path. It does not follow a link at the end.
func (t *task) locateExisting(path string) (*safefs.Place, error) {
	place, err := t.locate(path, false)
	if errors.Is(err, syscall.ENOTDIR) || err == nil && place.Info == nil {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return place, nil
}

func existsState() module.State {
	return defineState(function.Spec{
		Name: "file.exists", Help: "Fail unless a path exists.", Example: "{name: /etc/ssl/private/shop.key}",
	}, func(_ context.Context, t *task, _ *nameArgs) (state.Plan, error) {
		found, err := exists(t.path)
		if err == nil && !found {
			err = fmt.Errorf("%s does not exist", t.path)
		}
		return state.NoChange(t.path + " exists"), err
	})
}

func missingState() module.State {
	return defineState(function.Spec{
		Name: "file.missing", Help: "Fail if a path exists.", Example: "{name: /etc/nologin}",
	}, func(_ context.Context, t *task, _ *nameArgs) (state.Plan, error) {
		found, err := exists(t.path)
		if found {
			err = fmt.Errorf("%s exists", t.path)
		}
		return state.NoChange(t.path + " is missing"), err
	})
}

func exists(path string) (bool, error) {
	_, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return false, nil
	}
	return err == nil, err
}

func touchState() module.State {
	return defineState(function.Spec{
		Name: "file.touch", Help: "Set a file's times, and create it empty if it is missing.",
		Example: "{name: /srv/shop/tmp/restart.txt, makedirs: true}",
	}, planTouch)
}

type touchStateArgs struct {
	nameArgs
	Atime function.Optional[int64] `arg:"atime" help:"When it was last read, in seconds since 1970; by default now."`
	Mtime function.Optional[int64] `arg:"mtime" help:"When it was last written, in seconds since 1970; by default now."`
	makedirsArgs
}

func planTouch(_ context.Context, t *task, args *touchStateArgs) (state.Plan, error) {
	place, err := t.locate(t.path, true)
	if err != nil {
		return state.Plan{}, err
	}
	accessed, modified := timeOrNow(args.Atime), timeOrNow(args.Mtime)
	if place.Info == nil {
		t.needParent(place, args.Makedirs)
		would, done := "File "+t.path+" would be created", "Created the empty file "+t.path
		return state.Change(change("new", t.path), would, done, func(ctx context.Context) error {
			if err := place.MakeParents(safefs.Rights{}); err != nil {
				return err
			}
			empty := safefs.Content{From: strings.NewReader(""), Renewable: true}
			if err := place.Install(ctx, empty); err != nil {
				return err
			}
			return place.SetTimes(accessed, modified)
		}), nil
	}
	wasAccessed, wasModified := place.Times()
	if (args.Atime.Given || args.Mtime.Given) &&
		(!args.Atime.Given || wasAccessed.Equal(accessed)) && (!args.Mtime.Given || wasModified.Equal(modified)) {
		return state.NoChange(t.path + " has the correct times"), nil
	}
	would, done := "The times of "+t.path+" would be updated", "Updated the times of "+t.path
	return state.Change(change("touched", t.path), would, done, func(context.Context) error {
		return place.SetTimes(accessed, modified)
	}), nil
}

func timeOrNow(seconds function.Optional[int64]) time.Time {
	if seconds.Given {
		return time.Unix(seconds.Value, 0)
	}
	return time.Now()
}

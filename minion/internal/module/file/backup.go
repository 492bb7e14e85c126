package file

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"brine/internal/value"
	"brine/minion/internal/system/safefs"
)

// backUp keeps the content that is about to be replaced, under the name that Salt would give it.
func (t *task) backUp(ctx context.Context, place *safefs.Place, kind string) error {
	switch kind {
	case "False":
		return nil
	case "":
		mode, _ := t.Scope.Opts.Get("backup_mode")
		byDefault, _ := mode.(value.Text)
		kind = string(byDefault)
	}
	if kind != "" && kind != "minion" && kind != "both" {
		t.Warn(fmt.Sprintf("backup: %.40s makes no backup of a whole file; use backup: minion", kind))
		return nil
	} else if kind == "" || !place.IsFile() {
		return nil
	}
	now := time.Now()
	path, clock := place.Path, "15:04:05"
	if isWindows {
		path, clock = strings.ReplaceAll(path, ":", "_"), "15-04-05"
	}
	stamp := fmt.Sprintf("_%s_%s_%06d_%d",
		now.Format("Mon_Jan_02"), now.Format(clock), now.Nanosecond()/1000, now.Year())
	backup, err := t.batch.Locate(filepath.Join(t.StateDir, "file_backup", path+stamp), false)
	if err != nil {
		return err
	}
	defer backup.Close()
	if err := backup.MakeParents(privateDirectory()); err != nil {
		return err
	}
	return copyAsBackup(ctx, place, backup)
}

func copyAsBackup(ctx context.Context, place, backup *safefs.Place) error {
	from, err := place.Open(ctx)
	if err != nil {
		return err
	}
	defer from.Close()
	if err := backup.Install(ctx, safefs.Content{From: from, Like: place}); err != nil {
		return fmt.Errorf("%w; set backup to False to go without one", err)
	}
	return nil
}

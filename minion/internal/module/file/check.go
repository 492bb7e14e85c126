package file

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"brine/internal/function"
	"brine/internal/platform/rawpath"
	"brine/internal/value"
	"brine/minion/internal/system/safefs"
)

type checkCmdArgs struct {
	CheckCmd function.OneOrMore `arg:"check_cmd,calls" help:"A command that gets the path of a copy of the new content, and must succeed before it is installed."`
	TmpDir   string             `arg:"tmp_dir" help:"The directory for that copy."`
	TmpExt   string             `arg:"tmp_ext" help:"The ending of that copy's name."`
}

func (a *checkCmdArgs) checkTemporary() error {
	if len(a.CheckCmd) > 0 && (a.TmpDir != "" && !filepath.IsAbs(a.TmpDir) || rawpath.Base(a.TmpExt) != a.TmpExt) {
		return errors.New("tmp_dir must be an absolute path, and tmp_ext cannot hold a directory")
	}
	return nil
}

// check runs check_cmd on a copy of the new content.
func (t *task) check(ctx context.Context, wanted *wantedFile) error {
	if len(wanted.check.CheckCmd) == 0 {
		return nil
	}
	dir, ending := cmp.Or(wanted.check.TmpDir, os.TempDir()), wanted.check.TmpExt
	candidate, err := t.batch.Locate(rawpath.Join(dir, "brine-"+rand.Text()+ending), false)
	if err != nil {
		return err
	}
	defer candidate.Close()
	from, err := wanted.content.open(ctx)
	if err != nil {
		return err
	}
	defer from.Close()
	// Only the owner may read the copy, since its directory may be more open than the file's own.
	private := safefs.Rights{Owner: wanted.Owner, Mode: new(fs.FileMode(0o600))}
	if wanted.Mode != nil {
		private.Mode = new(*wanted.Mode&0o700 | 0o400)
	}
	if err := candidate.Install(ctx, safefs.Content{From: from, Rights: private, Renewable: true}); err != nil {
		return err
	}
	for _, command := range wanted.check.CheckCmd.Texts() {
		if err = t.runCheck(ctx, strings.TrimSpace(command)+" "+quoted(candidate.Path)); err != nil {
			err = fmt.Errorf("%s was not changed: %w", wanted.path, err)
			break
		}
	}
	return errors.Join(err, candidate.Remove(context.WithoutCancel(ctx)))
}

func quoted(path string) string {
	if isWindows {
		return `"` + path + `"`
	}
	return "'" + strings.ReplaceAll(path, "'", `'\''`) + "'"
}

func (t *task) runCheck(ctx context.Context, command string) error {
	options := value.NewMap().Set("redirect_stderr", value.Bool(true)).Set("hide_output", value.Bool(t.hidesContent))
	result, retcode, err := t.Scope.Call(ctx, "cmd.run_all", []value.Value{value.TextOrBytes(command)}, options)
	switch {
	case err != nil:
		return fmt.Errorf("check_cmd could not run: %w", err)
	case retcode == 0:
		return nil
	case t.hidesContent:
		return fmt.Errorf("check_cmd exited with %d; set show_changes to True to see its output", retcode)
	}
	output := ""
	if stdout, found := value.Child(result, "stdout"); found && value.Truthy(stdout) {
		output = "\n" + strings.ToValidUTF8(value.AsText(stdout), "\uFFFD")
	}
	return fmt.Errorf("check_cmd exited with %d%s", retcode, output)
}

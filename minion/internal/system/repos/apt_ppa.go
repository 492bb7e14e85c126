package repos

import (
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"brine/internal/secret"
	"brine/minion/internal/proc"
	"brine/minion/internal/system/safefs"
	"brine/minion/internal/system/tool"
)

// HasPPA reports whether a .list or .sources file has the PPA enabled. ppa is OWNER/ARCHIVE.
func (a Apt) HasPPA(ctx context.Context, ppa string) (bool, error) {
	if !regexp.MustCompile(`^\w[\w.+-]*/\w[\w.+-]*$`).MatchString(ppa) {
		return false, fmt.Errorf("%.80q is not a PPA; write OWNER/ARCHIVE", ppa)
	}
	paths, err := filesIn(a.Root+listFolder, ".list", ".sources")
	if err != nil {
		return false, err
	}
	mention := regexp.MustCompile(`(?im)^[^#\n]*://ppa\.launchpad(content)?\.net/` + regexp.QuoteMeta(ppa) + `/`)
	turnedOff := regexp.MustCompile(`(?im)^Enabled:\s*(no|false)`)
	for _, path := range append(paths, a.Root+mainList) {
		list, err := safefs.ReadConfig(ctx, path)
		if err != nil {
			return false, err
		}
		for paragraph := range strings.SplitSeq(strings.Join(list.Lines, "\n"), "\n\n") {
			if mention.MatchString(paragraph) && !turnedOff.MatchString(paragraph) {
				return true, nil
			}
		}
	}
	return false, nil
}

// SetPPA adds or removes a PPA with add-apt-repository, which knows its key and this release's kind of file.
// The tool's output goes to live, which may be nil.
func (a Apt) SetPPA(ctx context.Context, tree *proc.Tree, live io.Writer, ppa string, wanted bool) error {
	const program = "add-apt-repository"
	args := []string{"--yes", "--no-update", "ppa:" + ppa}
	if !wanted {
		args = slices.Insert(args, 0, "--remove")
	}
	// In the C locale the tool fails on a key whose owner's name is not ASCII.
	output, err := tool.Tool{
		Tree: tree, Argv: []string{program}, Env: []string{"LC_ALL=C.UTF-8"},
		MergeStderr: true, QuoteStdout: true, Live: live,
	}.Output(ctx, args...)
	exit, failed := errors.AsType[*proc.ExitError](err)
	switch {
	case errors.Is(err, proc.ErrNotFound):
		return errors.New("a PPA needs add-apt-repository; install software-properties-common first")
	case err == nil:
		// The tool can fail and still exit with 0. Its output then has the reason.
		exit = &proc.ExitError{Program: program}
		exit.Result.Stderr.Data = []byte(secret.RedactURLs(output))
	case !failed:
		return err
	}
	// The files, and not the exit status, show whether it worked.
	if present, err := a.HasPPA(ctx, ppa); err != nil || present != wanted {
		return errors.Join(err, fmt.Errorf("ppa:%s is as it was: %w", ppa, exit))
	}
	return nil
}

package pkgrepo

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"brine/internal/value"
	"brine/minion/internal/proc"
	"brine/minion/internal/system/safefs"
)

// ppa returns OWNER/ARCHIVE, or "". As in Salt, other systems than Ubuntu pass over the argument and use name.
func (r *request) ppa() string {
	if ppa, found := strings.CutPrefix(r.call.Name, "ppa:"); found && !r.call.Has("ppa") {
		return ppa
	}
	if system, _ := r.call.Scope.Grains.Get("os"); system == value.Text("Ubuntu") || system == value.Text("Mint") {
		return strings.TrimPrefix(r.call.Text("ppa"), "ppa:")
	}
	return ""
}

func (r *request) ppaManaged(ctx context.Context, ppa string) error {
	if enabled, err := r.enabled(); err != nil || !enabled {
		return errors.Join(err, errors.New("a PPA cannot be kept disabled; use pkgrepo.absent, or write its entry out in name"))
	}
	for _, option := range aptOptions() {
		if r.call.Has(option.Name) {
			r.warn("%s is ignored for a PPA, whose entry and key add-apt-repository writes", option.Name)
		}
	}
	return r.keepPPA(ctx, ppa, true)
}

// keepPPA leaves the work to Ubuntu's tool, which knows the key and this release's kind of file.
func (r *request) keepPPA(ctx context.Context, ppa string, wanted bool) error {
	if !regexp.MustCompile(`^\w[\w.+-]*/\w[\w.+-]*$`).MatchString(ppa) {
		return fmt.Errorf("%.80q is not a PPA; write OWNER/ARCHIVE", ppa)
	}
	if present, err := r.hasPPA(ctx, ppa); err != nil || present == wanted {
		return err
	}
	if !r.call.Test {
		argv := []string{"add-apt-repository", "--yes", "--no-update", "ppa:" + ppa}
		if !wanted {
			argv = slices.Insert(argv, 1, "--remove")
		}
		// In the C locale the tool fails on a key whose owner's name is not ASCII.
		result, err := r.call.Tree.Run(ctx, proc.Command{Argv: argv, Env: []string{"LC_ALL=C.UTF-8"}, MergeStderr: true, Live: r.call.Live})
		if errors.Is(err, proc.ErrNotFound) {
			return errors.New("a PPA needs add-apt-repository; install software-properties-common first")
		} else if err != nil {
			return err
		}
		if present, err := r.hasPPA(ctx, ppa); err != nil || present != wanted {
			result.Stderr = result.Stdout
			return errors.Join(err, fmt.Errorf("ppa:%s is as it was: %w", ppa, &proc.ExitError{Program: argv[0], Result: result}))
		}
	}
	r.changes.Set("repo", value.Text("ppa:"+ppa))
	return nil
}

// hasPPA looks in both kinds of file, at each paragraph that is in force.
func (r *request) hasPPA(ctx context.Context, ppa string) (bool, error) {
	paths, err := filesIn(r.root+listFolder, ".list", ".sources")
	if err != nil {
		return false, err
	}
	mention := regexp.MustCompile(`(?im)^[^#\n]*://ppa\.launchpad(content)?\.net/` + regexp.QuoteMeta(ppa) + `/`)
	turnedOff := regexp.MustCompile(`(?im)^Enabled:\s*(no|false)`)
	for _, path := range append(paths, r.root+mainList) {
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

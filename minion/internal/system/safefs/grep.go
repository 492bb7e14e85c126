package safefs

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"brine/minion/internal/proc"
)

// Grep describes a run of the system's grep, whose options and syntax apply.
type Grep struct {
	Pattern string
	Options []string
	// Limit bounds the output, in bytes.
	Limit int64
}

// Run searches the files that a glob matches. FIFOs and devices are left out.
func (g Grep) Run(ctx context.Context, tree *proc.Tree, glob string) (proc.Result, error) {
	paths, err := Glob(ctx, glob)
	if err != nil {
		return proc.Result{}, err
	}
	paths = slices.DeleteFunc(paths, func(path string) bool {
		info, err := os.Stat(path)
		return err == nil && !info.IsDir() && !info.Mode().IsRegular()
	})
	if len(paths) == 0 {
		return proc.Result{}, fmt.Errorf("%s matches no regular file or directory", glob)
	}
	slices.Sort(paths)
	argv := []string{"grep", "-e", g.Pattern}
	for _, option := range g.Options {
		argv = append(argv, strings.TrimSpace(option))
	}
	result, err := tree.Run(ctx, proc.Command{
		Argv: slices.Concat(argv, []string{"--"}, paths), Env: []string{"LC_ALL=C"}, MaxOutput: g.Limit,
	})
	if errors.Is(err, proc.ErrNotFound) {
		err = fmt.Errorf("%w: install it, or use file.search", err)
	}
	return result, err
}

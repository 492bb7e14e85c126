package minion

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"brine/minion/internal/module"
	"brine/minion/internal/proc"

	"github.com/rs/zerolog"
	"github.com/spf13/pflag"

	"brine/internal/cli"
	"brine/internal/config"
	"brine/internal/platform/logging"
	"brine/jobs"
	"brine/minion/internal/fileclient"
	"brine/minion/internal/jobrun"
)

// localFlags replace parts of the configuration for one call with --local.
type localFlags struct {
	fileRoots, pillarRoots []string
	id                     string
}

func (f *localFlags) add(flags *pflag.FlagSet) {
	flags.StringArrayVar(&f.fileRoots, "file-root", nil,
		"with --local, use `DIR` in place of file_roots; may be repeated")
	flags.StringArrayVar(&f.pillarRoots, "pillar-root", nil,
		"with --local, use `DIR` in place of pillar_roots; may be repeated")
	flags.StringVar(&f.id, "id", "", "with --local, take the minion's id to be `ID`")
}

// check also makes the folders absolute. A mistyped one would pass for an empty tree.
func (f *localFlags) check(local bool) (err error) {
	if !local && (f.fileRoots != nil || f.pillarRoots != nil || f.id != "") {
		return errors.New("--file-root, --pillar-root and --id do not change the running minion: add --local")
	}
	for _, dirs := range [][]string{f.fileRoots, f.pillarRoots} {
		for i, dir := range dirs {
			if info, err := os.Stat(dir); err != nil || !info.IsDir() {
				return fmt.Errorf("there is no folder %q: check --file-root and --pillar-root", dir)
			}
			if dirs[i], err = filepath.Abs(dir); err != nil {
				return err
			}
		}
	}
	if f.id != "" {
		_, err = jobs.ParseMinionID(f.id)
	}
	return err
}

func (f *localFlags) apply(settings *config.Minion) {
	if f.fileRoots != nil {
		settings.FileRoots = []config.FileRoot{{Env: fileclient.DefaultEnv, Dirs: f.fileRoots}}
	}
	if f.pillarRoots != nil {
		settings.PillarRoots = []config.FileRoot{{Env: fileclient.DefaultEnv, Dirs: f.pillarRoots}}
	}
	settings.ID = cmp.Or(f.id, settings.ID)
}

func (f *localFlags) callLocally(ctx context.Context, dir string, request jobs.Call) (jobs.Result, error) {
	settings, warnings, err := config.LoadLocalMinion(dir)
	if err == nil {
		err = ownerOf(&settings).Become()
	}
	if err := cli.ReportConfig(warnings, err); err != nil {
		return jobs.Result{}, err
	}
	f.apply(&settings)
	h, err := openHost(settings)
	if err != nil {
		return jobs.Result{}, err
	}
	log := logging.New(os.Stderr, max(settings.LogLevel, zerolog.WarnLevel))
	runner := proc.NewRunner(proc.Options{KillGrace: settings.KillGrace, Log: log})
	defer runner.Release()
	call := &module.Call{Tree: runner.NewTree("local")}
	defer call.Tree.Close()
	result := jobrun.Invoke(ctx, h.localExecutor(log).functions, nil, request, call, log)
	if ctx.Err() != nil {
		result.State, result.Retcode = jobs.Cancelled, cmp.Or(result.Retcode, 1)
	}
	return result, nil
}

package pip

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"brine/internal/function"
	"brine/internal/state"
	"brine/internal/value"
	"brine/minion/internal/module"
	"brine/minion/internal/system/pip"
)

const venvExists = "The virtualenv exists"

type managedArgs struct {
	Name    function.Path `arg:"name,required" help:"Its folder."`
	Pkgs    []string      `arg:"pip_pkgs" help:"Requirements to install."`
	VenvBin string        `arg:"venv_bin" help:"The program that makes it; by default virtualenv, or else Python's venv."`
	Python  string        `arg:"python" help:"The Python to make it for."`

	SystemSite function.Optional[bool] `arg:"system_site_packages" help:"Let it see the system's packages."`

	Clear         bool     `arg:"clear" help:"Make it anew every time."`
	Prompt        string   `arg:"prompt" help:"The prompt of a shell that activates it."`
	SearchDirs    []string `arg:"extra_search_dir" help:"Folders in which virtualenv looks for pip and setuptools."`
	NeverDownload bool     `arg:"never_download" help:"Keep virtualenv from downloading them."`
	installArgs
	venvReuseArgs

	_ function.Unsupported `arg:"distribute" harmless:"False"`
	_ function.Unsupported `arg:"pip" harmless:"False"`
	_ function.Unsupported `arg:"symlinks" harmless:"False"`
	_ function.Unsupported `arg:"pip_download"`
	_ function.Unsupported `arg:"upgrade" harmless:"False" instead:"give pip_upgrade"`
}

func (a *managedArgs) Check() error {
	if !filepath.IsAbs(string(a.Name)) {
		return errors.New("name must be an absolute path")
	}
	return a.check(a.Pkgs)
}

func (a *managedArgs) virtualenv(host *module.Host) pip.Virtualenv {
	venv := pip.Virtualenv{
		Folder: string(a.Name), Creator: a.VenvBin, Python: a.Python,
		Prompt: a.Prompt, SearchDirs: a.SearchDirs, NeverDownload: a.NeverDownload,
	}
	if configured, found := host.Scope.Pillar.Get("venv_bin"); found && a.VenvBin == "" && value.Truthy(configured) {
		venv.Creator = value.Str(configured)
	}
	if a.SystemSite.Given {
		venv.SystemSitePackages = &a.SystemSite.Value
	}
	return venv
}

func managed(ctx context.Context, host *module.Host, args *managedArgs) (state.Plan, error) {
	venv := args.virtualenv(host)
	request := args.request(host, venv.Pip(args.tool(host)), pip.Reuse(args.venvReuseArgs))
	if exists := venv.Exists(); !exists || args.Clear {
		return state.Plan{
			Comment: "The virtualenv would be made",
			Apply:   func(ctx context.Context) (state.Result, error) { return create(ctx, venv, request, exists) },
		}, nil
	}
	if err := venv.CheckExisting(ctx, request.Tool); err != nil {
		if lack := request.Tool.Missing(ctx); lack != nil {
			return state.Lacking(lack), nil
		}
		// Replacing the environment would lose its packages, so that is left to the operator.
		return state.Plan{}, fmt.Errorf("%w; to make it anew, remove it or run once with clear: True", err)
	}
	if request.IsEmpty() {
		return state.NoChange(venvExists), nil
	}
	if lack := request.Missing(ctx); lack != nil {
		return state.Lacking(lack), nil
	}
	if err := request.Inspect(ctx); err != nil {
		return state.Plan{}, err
	}
	return planInstall(ctx, request, venvExists, func(ctx context.Context) (state.Result, error) {
		changes := value.NewMap()
		return state.Changed(changes, venvExists), installInto(ctx, request, changes)
	}), nil
}

// create makes the environment and installs its packages. With clearing, it replaces an existing one.
func create(ctx context.Context, venv pip.Virtualenv, request *pip.Request, clearing bool) (state.Result, error) {
	changes := value.NewMap()
	if clearing {
		packages, _ := request.Freeze(ctx) // A broken environment has nothing to list.
		changes.Set("cleared_packages", value.TextList(packages))
		changes.Set("old", value.TextOrBytes(venv.Version(ctx, request.Tool)))
	}
	if err := venv.Create(ctx, request.Tool, clearing); err != nil {
		return state.Result{}, err
	}
	changes.Set("new", value.TextOrBytes(venv.Version(ctx, request.Tool)))
	result := state.Changed(changes, "The virtualenv was made")
	if request.IsEmpty() {
		return result, nil
	}
	if err := request.Inspect(ctx); err != nil || !request.NeedsPip() {
		return result, err
	}
	return result, installInto(ctx, request, changes)
}

// installInto installs the packages, and adds what changed to changes.
func installInto(ctx context.Context, request *pip.Request, changes *value.Map) error {
	// Salt reports an empty list as an empty text.
	show := func(lines []string) value.Value {
		if len(lines) == 0 {
			return value.Text("")
		}
		return value.TextList(lines)
	}
	added, removed, err := request.InstallAll(ctx)
	if len(added)+len(removed) > 0 {
		changes.Set("packages", value.NewMap().Set("new", show(added)).Set("old", show(removed)))
	}
	return err
}

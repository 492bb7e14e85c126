package pip

import (
	"cmp"
	"context"
	"strings"

	"brine/internal/function"
	"brine/internal/secret"
	"brine/internal/state"
	"brine/internal/value"
	"brine/minion/internal/module"
	"brine/minion/internal/system/pip"
)

const allInstalled = "All of the Python packages are installed"

type installedArgs struct {
	Name   string                      `arg:"name,required" help:"A requirement, such as django>=4,<5."`
	Pkgs   function.Optional[[]string] `arg:"pkgs" help:"Several requirements, in place of name."`
	BinEnv string                      `arg:"bin_env" help:"A virtualenv, a Python or a pip; by default python3."`
	PipBin string                      `arg:"pip_bin" help:"The same as bin_env."`
	installArgs
	reuseArgs
}

func (a *installedArgs) Check() error {
	if a.Pkgs.Given || a.Requirements.Given || a.Editable.Given {
		return a.check(a.Pkgs.Value)
	}
	return a.check([]string{a.Name})
}

func installed(ctx context.Context, host *module.Host, args *installedArgs) (state.Plan, error) {
	request := args.request(host, pip.New(args.tool(host), cmp.Or(args.BinEnv, args.PipBin)), pip.Reuse(args.reuseArgs))
	if request.IsEmpty() {
		return state.NoChange("There is no package to install"), nil
	}
	if lack := request.Missing(ctx); lack != nil {
		return state.Lacking(lack), nil
	}
	if err := request.Inspect(ctx); pip.IsNotInstalled(err) {
		return state.Lacking(err), nil
	} else if err != nil {
		return state.Plan{}, err
	}
	return planInstall(ctx, request, allInstalled, func(ctx context.Context) (state.Result, error) {
		changed, err := request.Install(ctx)
		if len(changed) == 0 {
			return state.Unchanged(allInstalled), err
		}
		changes := value.NewMap()
		for _, item := range changed {
			changes.Set(item.Name+"=="+item.Version, value.Text("Installed"))
		}
		if args.Requirements.Given {
			changes.Set("requirements", value.Bool(true))
		}
		if args.Editable.Given {
			changes.Set("editable", value.Bool(true))
		}
		return state.Changed(changes, "The Python packages were installed"), err
	}), nil
}

// planInstall returns the plan for an inspected request. unchanged is the comment if there is nothing to install.
func planInstall(
	ctx context.Context, request *pip.Request, unchanged string, apply func(context.Context) (state.Result, error),
) state.Plan {
	if !request.NeedsPip() {
		return state.NoChange(unchanged)
	}
	describe := func(names []string) string {
		return "pip would install " + secret.RedactURLs(strings.Join(names, ", "))
	}
	if !request.Reuse.Upgrade && len(request.Files) == 0 {
		return state.Plan{Comment: describe(request.Forecast(ctx)), Apply: apply}
	}
	// A real run leaves it to pip to look for upgrades and to read requirements files.
	// Doing that while planning would do it twice, so only a test run asks.
	return state.Plan{Apply: apply, DryRun: func(ctx context.Context) (state.Result, error) {
		if names := request.Forecast(ctx); len(names) > 0 {
			return state.WouldChange(nil, describe(names)), nil
		}
		return state.Unchanged(unchanged), nil
	}}
}

type removedArgs struct {
	Name   string `arg:"name,required" help:"The package."`
	BinEnv string `arg:"bin_env" help:"A virtualenv, a Python or a pip; by default python3."`
	runArgs

	named []pip.Requirement
}

func (a *removedArgs) Check() error {
	// With requirements, the name may be just the state's ID.
	if parsed, err := pip.ParseRequirement(a.Name); err == nil {
		a.named = []pip.Requirement{parsed}
	} else if !a.Requirements.Given {
		return err
	}
	return a.check()
}

func removed(ctx context.Context, host *module.Host, args *removedArgs) (state.Plan, error) {
	program := pip.New(args.tool(host), args.BinEnv)
	program.Fetch = fetcher(host)
	if lack := program.Missing(ctx); lack != nil {
		return state.NoChange("There are no Python packages: " + lack.Error()), ctx.Err()
	}
	have, err := program.List(ctx)
	if pip.IsNotInstalled(err) {
		return state.Lacking(err), nil
	} else if err != nil {
		return state.Plan{}, err
	}
	names, err := program.Installed(ctx, have, args.named, args.Requirements.Value)
	if err != nil || len(names) == 0 {
		return state.NoChange("The Python package is not installed"), err
	}
	return state.Plan{
		Comment: "pip would remove " + strings.Join(names, ", "),
		Apply: func(ctx context.Context) (state.Result, error) {
			gone, err := program.Uninstall(ctx, names, pip.General(args.generalArgs))
			changes := value.NewMap()
			for _, name := range gone {
				changes.Set(name, value.Text("Removed"))
			}
			return state.Changed(changes, "The Python package was removed"), err
		},
	}, nil
}

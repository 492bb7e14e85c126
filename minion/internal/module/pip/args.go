package pip

import (
	"context"
	"errors"
	"path/filepath"
	"strings"

	"brine/internal/function"
	"brine/internal/value"
	"brine/minion/internal/module"
	"brine/minion/internal/system/pip"
	"brine/minion/internal/system/tool"
)

// runArgs are the arguments that every state here takes.
type runArgs struct {
	Requirements function.Optional[[]string] `arg:"requirements" help:"Requirements files, as paths or salt:// URLs."`

	User    string        `arg:"user" help:"The user to run as."`
	Cwd     function.Path `arg:"cwd" help:"The working directory."`
	EnvVars *value.Map    `arg:"env_vars,secret" help:"Environment variables."`
	generalArgs

	_ function.Unsupported `arg:"use_vt" harmless:"False"`

	// env is EnvVars as NAME=VALUE entries.
	env []string
}

func (a *runArgs) check() error {
	if a.Cwd != "" && !filepath.IsAbs(string(a.Cwd)) {
		return errors.New("cwd must be an absolute path")
	}
	for name, content := range a.EnvVars.All() {
		if !value.IsScalar(content) || value.Str(name) == "" || strings.Contains(value.Str(name), "=") {
			return errors.New("env_vars must be a map such as {NAME: value}")
		}
		a.env = append(a.env, value.Str(name)+"="+value.Str(content))
	}
	return nil
}

func (a *runArgs) tool(host *module.Host) tool.Tool {
	return tool.Tool{Tree: host.Tree, User: a.User, Dir: string(a.Cwd), Env: a.env}
}

// fetcher reads the requirements files that are named by URLs.
func fetcher(host *module.Host) func(context.Context, string) ([]byte, error) {
	return func(ctx context.Context, url string) ([]byte, error) {
		return host.Sources.ReadSource(ctx, host.File.Env, url)
	}
}

// generalArgs converts to pip.General, so it must have the same fields.
type generalArgs struct {
	Proxy   string `arg:"proxy,orfalse,secret" help:"pip's PIP_PROXY."`
	Timeout int    `arg:"timeout" help:"pip's --timeout."`
	Log     string `arg:"log" help:"pip's --log."`
}

// indexArgs converts to pip.Index.
type indexArgs struct {
	URL          string   `arg:"index_url,secret" help:"pip's PIP_INDEX_URL."`
	ExtraURLs    []string `arg:"extra_index_url,secret" help:"pip's PIP_EXTRA_INDEX_URL."`
	NoIndex      bool     `arg:"no_index" help:"pip's --no-index."`
	FindLinks    []string `arg:"find_links" help:"pip's --find-links."`
	TrustedHosts []string `arg:"trusted_host" help:"pip's --trusted-host."`
	Cert         string   `arg:"cert" help:"pip's --cert."`
	PreReleases  bool     `arg:"pre_releases" help:"pip's --pre."`
	NoBinary     []string `arg:"no_binary" help:"pip's --no-binary."`
}

// buildArgs converts to pip.Build.
type buildArgs struct {
	ForceReinstall bool     `arg:"force_reinstall" help:"pip's --force-reinstall."`
	NoDeps         bool     `arg:"no_deps" help:"pip's --no-deps."`
	Target         string   `arg:"target" help:"pip's --target."`
	SourceDir      string   `arg:"source" help:"pip's --src."`
	InstallOptions []string `arg:"install_options" help:"pip's --install-option."`
	GlobalOptions  []string `arg:"global_options" help:"pip's --global-option."`
}

// reuseArgs converts to pip.Reuse.
type reuseArgs struct {
	Upgrade         bool   `arg:"upgrade" help:"pip's --upgrade."`
	IgnoreInstalled bool   `arg:"ignore_installed" help:"pip's --ignore-installed."`
	ExistsAction    string `arg:"exists_action" help:"pip's --exists-action."`
	NoCacheDir      bool   `arg:"no_cache_dir" help:"pip's --no-cache-dir."`
	CacheDir        string `arg:"cache_dir" help:"pip's --cache-dir."`
	DownloadCache   string `arg:"download_cache" help:"pip's --cache-dir."`
}

// venvReuseArgs is reuseArgs under the names that virtualenv.managed uses.
type venvReuseArgs struct {
	Upgrade         bool   `arg:"pip_upgrade" help:"pip's --upgrade."`
	IgnoreInstalled bool   `arg:"pip_ignore_installed" help:"pip's --ignore-installed."`
	ExistsAction    string `arg:"pip_exists_action" help:"pip's --exists-action."`
	NoCacheDir      bool   `arg:"pip_no_cache_dir" help:"pip's --no-cache-dir."`
	CacheDir        string `arg:"pip_cache_dir" help:"pip's --cache-dir."`
	DownloadCache   string `arg:"pip_download_cache" help:"pip's --cache-dir."`
}

// installArgs are the arguments of the states that install packages.
type installArgs struct {
	runArgs
	indexArgs
	buildArgs
	Editable function.Optional[[]string] `arg:"editable" help:"pip's --editable."`

	ExtraArgs []value.Value `arg:"extra_args" help:"More arguments for pip install, each a word or {FLAG: VALUE}."`
	NoCheck   bool          `arg:"disable_version_check" help:"Has no effect, as pip never looks for a newer pip."`

	_ function.Unsupported `arg:"env" instead:"give env_vars"`
	// pip itself has dropped these options.
	_ function.Unsupported `arg:"use_wheel" harmless:"False"`
	_ function.Unsupported `arg:"no_use_wheel" harmless:"False"`
	_ function.Unsupported `arg:"no_install" harmless:"False"`
	_ function.Unsupported `arg:"no_download" harmless:"False"`
	_ function.Unsupported `arg:"allow_all_external" harmless:"False"`
	_ function.Unsupported `arg:"process_dependency_links" harmless:"False"`
	_ function.Unsupported `arg:"mirrors"`
	_ function.Unsupported `arg:"build"`
	_ function.Unsupported `arg:"download"`
	_ function.Unsupported `arg:"allow_external"`
	_ function.Unsupported `arg:"allow_unverified"`

	packages []pip.Requirement
	extra    []string
}

// check parses the packages to install, and ExtraArgs.
func (a *installArgs) check(packages []string) error {
	for _, text := range packages {
		parsed, err := pip.ParseRequirement(text)
		if err != nil {
			return err
		}
		a.packages = append(a.packages, parsed)
	}
	for _, item := range a.ExtraArgs {
		words := []value.Value{item}
		if pairs, isMap := item.(*value.Map); isMap {
			words = nil
			for flag, content := range pairs.All() {
				words = append(words, flag, content)
			}
		}
		for _, word := range words {
			if !value.IsScalar(word) {
				return errors.New("each item of extra_args must be a word or {FLAG: VALUE}")
			}
			a.extra = append(a.extra, value.Str(word))
		}
	}
	return a.runArgs.check()
}

func (a *installArgs) request(host *module.Host, program *pip.Pip, reuse pip.Reuse) *pip.Request {
	program.Fetch = fetcher(host)
	request := &pip.Request{
		Packages: a.packages, Files: a.Requirements.Value, Editable: a.Editable.Value, ExtraArgs: a.extra,
		General: pip.General(a.generalArgs), Index: pip.Index(a.indexArgs), Build: pip.Build(a.buildArgs), Reuse: reuse,
	}
	request.Use(program)
	return request
}

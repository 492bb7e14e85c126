// Package pip has the pip.* and virtualenv.* states.
package pip

import (
	"slices"

	"brine/internal/function"
	"brine/internal/value"
	"brine/minion/internal/oldstate"
	"brine/minion/internal/states/toolstate/declare"
)

// Functions returns the package's state functions.
func Functions() []oldstate.Function {
	common := []function.Param{
		{Name: "requirements", Type: function.List, Help: "Requirements files, as paths or salt:// URLs."},
		{Name: "user", Help: "The user to run as."},
		{Name: "cwd", Help: "The working directory."},
		{Name: "env_vars", Type: function.Map, Help: "Environment variables."},
	}
	binEnv := []function.Param{{Name: "bin_env", Help: "A virtualenv, a Python or a pip; by default python3."}}
	no := value.Bool(false)
	terminal := declare.Refused(no, "use_vt")
	// pip itself has dropped these.
	retired := slices.Concat(terminal,
		declare.Refused(no, "use_wheel", "no_use_wheel", "no_install", "no_download", "allow_all_external", "process_dependency_links"),
		declare.Refused(nil, "mirrors", "build", "download", "allow_external", "allow_unverified"),
		[]function.Refusal{{Name: "env", Instead: "give env_vars"}})

	install := slices.Concat(common, binEnv, installParams(""), []function.Param{
		{Name: "pip_bin", Help: "The same as bin_env."},
		{Name: "pkgs", Type: function.List, Help: "Several requirements, in place of name."},
	})
	remove := slices.Concat(common, binEnv, slices.DeleteFunc(installParams(""), func(p function.Param) bool {
		return !slices.Contains(removalOptions(), p.Name)
	}))
	environment := slices.Concat(common, installParams(venvPrefix), []function.Param{
		{Name: "pip_pkgs", Type: function.List, Help: "Requirements to install."},
		{Name: "venv_bin", Help: "The program that makes it; by default virtualenv, or without that Python's venv."},
		{Name: "python", Help: "The Python to make it for."},
		declare.Flag("system_site_packages", "Let it see the system's packages."),
		declare.Flag("clear", "Make it anew every time."),
		{Name: "prompt", Help: "The prompt of a shell that activates it."},
		{Name: "extra_search_dir", Type: function.List, Help: "Folders in which virtualenv looks for pip and setuptools."},
		declare.Flag("never_download", "Keep virtualenv from downloading them."),
	})
	creation := slices.Concat(retired, declare.Refused(no, "distribute", "pip", "symlinks"), declare.Refused(nil, "pip_download"),
		[]function.Refusal{{Name: "upgrade", Harmless: no, Instead: "give pip_upgrade"}})

	return []oldstate.Function{
		{Spec: declare.Spec("pip.installed", "Keep Python packages installed.", "A requirement, such as django>=4,<5.", install, retired...), Run: installed},
		{Spec: declare.Spec("pip.removed", "Keep a Python package out.", "The package.", remove, terminal...), Run: removed},
		{Spec: declare.Spec("virtualenv.managed", "Keep a Python environment, with its packages.", "Its folder.", environment, creation...), Run: managed},
		{Spec: declare.Spec("virtualenv.manage", "The same as virtualenv.managed.", "Its folder.", environment, creation...), Run: managed},
	}
}

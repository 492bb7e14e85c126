package pip

import (
	"errors"
	"slices"
	"strings"

	"brine/internal/function"
	"brine/internal/value"
	"brine/minion/internal/oldstate"
)

// venvPrefix starts some arguments of virtualenv.managed that pip.installed has without it.
const venvPrefix = "pip_"

// option is an argument that goes to pip.
type option struct {
	name string
	kind function.Type
	// to is a flag, or a variable for what may hold a password. A list's items each get the flag.
	to string
	// finds marks one that says where packages come from.
	finds bool
}

func options(prefix string) []option {
	return []option{
		{"index_url", function.Text, "PIP_INDEX_URL", true},
		{"extra_index_url", function.List, "PIP_EXTRA_INDEX_URL", true},
		{"proxy", function.Text, "PIP_PROXY", true},
		{"no_index", function.Bool, "--no-index", true},
		{"find_links", function.List, "--find-links", true},
		{"trusted_host", function.List, "--trusted-host", true},
		{"cert", function.Text, "--cert", true},
		{"timeout", function.Int, "--timeout", true},
		{"pre_releases", function.Bool, "--pre", true},
		{"no_binary", function.List, "--no-binary", true},
		{prefix + "upgrade", function.Bool, "--upgrade", false},
		{"force_reinstall", function.Bool, "--force-reinstall", false},
		{prefix + "ignore_installed", function.Bool, "--ignore-installed", false},
		{prefix + "exists_action", function.Text, "--exists-action", false},
		{prefix + "no_cache_dir", function.Bool, "--no-cache-dir", false},
		{prefix + "cache_dir", function.Text, "--cache-dir", false},
		{prefix + "download_cache", function.Text, "--cache-dir", false},
		{"no_deps", function.Bool, "--no-deps", false},
		{"editable", function.List, "--editable", false},
		{"target", function.Text, "--target", false},
		{"source", function.Text, "--src", false},
		{"log", function.Text, "--log", false},
		{"install_options", function.List, "--install-option", false},
		{"global_options", function.List, "--global-option", false},
	}
}

func installParams(prefix string) (params []function.Param) {
	for _, o := range options(prefix) {
		params = append(params, function.Param{Name: o.name, Type: o.kind, Help: "pip's " + o.to + "."})
	}
	return append(params,
		function.Param{Name: "extra_args", Type: function.List, Help: "More arguments for pip install, each a word or {FLAG: VALUE}."},
		function.Param{Name: "disable_version_check", Type: function.Bool, Help: "Has no effect, as pip never looks for a newer pip."})
}

func (o option) isVariable() bool { return !strings.HasPrefix(o.to, "-") }

func (o option) values(call *oldstate.Call) []string {
	switch {
	case o.kind == function.List:
		return call.Texts(o.name)
	case !value.Truthy(call.Value(o.name)) || o.name == "proxy" && call.Text(o.name) == "False":
		return nil
	}
	return []string{call.Text(o.name)}
}

// flags returns the arguments for the options that are flags.
func flags(call *oldstate.Call, chosen []option) (args []string) {
	for _, o := range slices.DeleteFunc(slices.Clone(chosen), option.isVariable) {
		for _, text := range o.values(call) {
			if o.kind == function.Bool {
				args = append(args, o.to)
			} else {
				args = append(args, o.to+"="+text)
			}
		}
	}
	return args
}

func variables(call *oldstate.Call, chosen []option) (entries []string) {
	for _, o := range chosen {
		if values := o.values(call); o.isVariable() && len(values) > 0 {
			entries = append(entries, o.to+"="+strings.Join(values, " "))
		}
	}
	return entries
}

func extraArgs(call *oldstate.Call) (args []string, err error) {
	for _, item := range call.List("extra_args") {
		words := []value.Value{item}
		if pairs, isMap := item.(*value.Map); isMap {
			words = nil
			for flag, content := range pairs.All() {
				words = append(words, flag, content)
			}
		}
		for _, word := range words {
			if !value.IsScalar(word) {
				return nil, errors.New("each item of extra_args must be a word or {FLAG: VALUE}")
			}
			args = append(args, value.Str(word))
		}
	}
	return args, nil
}

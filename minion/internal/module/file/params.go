package file

import (
	"brine/internal/function"
	"brine/internal/value"
	"brine/minion/internal/oldstate"
)

type params = []function.Param

func text(name, help string) function.Param { return function.Param{Name: name, Help: help} }

func required(name, help string) function.Param {
	return function.Param{Name: name, Required: true, Help: help}
}

func textOr(name, fallback, help string) function.Param {
	return function.Param{Name: name, Default: value.Text(fallback), Help: help}
}

func off(name, help string) function.Param {
	return function.Param{Name: name, Type: function.Bool, Help: help}
}

func on(name, help string) function.Param {
	return function.Param{Name: name, Type: function.Bool, Default: value.Bool(true), Help: help}
}

func typed(name string, kind function.Type, help string) function.Param {
	return function.Param{Name: name, Type: kind, Help: help}
}

func free(name, help string) function.Param { return typed(name, function.Any, help) }

func makedirsParam() function.Param { return off("makedirs", "Create missing parent directories.") }

func ownerParams() params {
	return params{
		text("user", "The owner, by name or id."),
		text("group", "The group, by name or id."),
		text("owner", "Stands for user, with a warning."),
	}
}

func showParams() params {
	return params{
		on("show_changes", "If false, keep the content out of the result."),
		on("show_diff", "An old name for show_changes."),
	}
}

func variableParams() params {
	return params{
		typed("defaults", function.Map, "Variables for the template."),
		typed("context", function.Map, "Variables for the template, which win over defaults."),
	}
}

func encodingParams() params {
	return params{
		text("encoding", "The encoding to write the text in; by default UTF-8."),
		textOr("encoding_errors", "strict", "For a character that the encoding lacks: strict, ignore, replace, xmlcharrefreplace or backslashreplace."),
	}
}

// writeParams are for the states that install whole files.
func writeParams() params {
	return params{
		on("create", "If false, leave a missing file missing."),
		text("backup", "With minion, keep the old content in the minion's state folder; by default as backup_mode says."),
	}
}

// sourcedParams are what file.recurse passes on to each file.
func sourcedParams() params {
	return params{
		text("template", "With jinja, render the content as a template."),
		on("replace", "If false, leave the content of a file that exists."),
		on("follow_symlinks", "If false, replace a link at the name, not the file that it leads to."),
		free("check_cmd", "A command that gets the path of a copy of the new content, and must succeed before it is installed."),
		text("tmp_dir", "The directory for that copy."),
		text("tmp_ext", "The ending of that copy's name."),
	}
}

// withTemplateKeywords passes a state's other arguments to its template.
func withTemplateKeywords(f oldstate.Function) oldstate.Function {
	f.Keywords, f.TemplateKeywords = new(free("variables", "More variables for the template.")), true
	return f
}

func windowsArguments() []function.Refusal {
	const instead = "set the access list with icacls in a cmd.run"
	return []function.Refusal{
		{Name: "win_owner", Instead: instead},
		{Name: "win_perms", Instead: instead},
		{Name: "win_deny_perms", Instead: instead},
		{Name: "win_inheritance", Harmless: value.Bool(true), Instead: instead},
		{Name: "win_perms_reset", Harmless: value.Bool(false), Instead: instead},
	}
}

// sourcedArguments are unsupported in both file.managed and file.recurse.
func sourcedArguments() []function.Refusal {
	return append(windowsArguments(),
		function.Refusal{Name: "selinux", Instead: "set the context with semanage and restorecon in a cmd.run"},
		function.Refusal{Name: "keep_source", Harmless: value.Bool(true), Instead: "remove it; the cache is private to the minion and has a size limit"},
	)
}

package file

import (
	"brine/internal/function"
	"brine/internal/platform/textfile"
	"brine/internal/value"
)

// This file has the arguments that several states share.

type nameArgs struct {
	Name function.Path `arg:"name,required" help:"An absolute path, which may start with ~."`
}

func (a *nameArgs) path() string { return string(a.Name) }

type makedirsArgs struct {
	Makedirs bool `arg:"makedirs" help:"Create missing parent directories."`
}

type ownerArgs struct {
	User  string `arg:"user,orfalse" help:"The owner, by name or id."`
	Group string `arg:"group,orfalse" help:"The group, by name or id."`
	Owner string `arg:"owner,orfalse" help:"Stands for user, with a warning."`
}

type showArgs struct {
	ShowChanges bool `arg:"show_changes" default:"true" help:"If false, keep the content out of the result."`
	ShowDiff    bool `arg:"show_diff" default:"true" help:"An old name for show_changes."`
}

func (a *showArgs) hides() bool { return !a.ShowChanges || !a.ShowDiff }

type variableArgs struct {
	Defaults *value.Map `arg:"defaults,secret" help:"Variables for the template."`
	Context  *value.Map `arg:"context,secret" help:"Variables for the template, which win over defaults."`
}

type encodingArgs struct {
	// file.managed ignores Encoding for a source.
	Encoding       string `arg:"encoding" format:"encoding" when:"contents contents_pillar contents_grains dataset dataset_pillar" help:"The encoding to write the text in; by default UTF-8."`
	EncodingErrors string `arg:"encoding_errors" default:"strict" help:"For a character that the encoding lacks: strict, ignore, replace, xmlcharrefreplace or backslashreplace."`
}

func (a *encodingArgs) encode(text string) (*content, error) {
	encoded, err := textfile.Encoding{Name: a.Encoding, Errors: a.EncodingErrors}.Encode(text)
	return &content{text: encoded}, err
}

// wholeFileArgs are for the states that write whole files.
type wholeFileArgs struct {
	Create bool   `arg:"create" default:"true" help:"If false, leave a missing file missing."`
	Backup string `arg:"backup" help:"With minion, keep the old content in the minion's state folder; by default as backup_mode says."`
	showArgs
}

// sourcedArgs are those of file.managed that file.recurse applies to each of its files.
type sourcedArgs struct {
	ownerArgs
	Template       string `arg:"template,orfalse,calls" help:"With jinja, render the content as a template."`
	Replace        bool   `arg:"replace" default:"true" help:"If false, leave the content of a file that exists."`
	FollowSymlinks bool   `arg:"follow_symlinks" default:"true" help:"If false, replace a link at the name, not the file that it leads to."`
	checkCmdArgs
	variableArgs
	wholeFileArgs
	Variables *value.Map `arg:"variables,variables,secret" help:"More variables for the template."`
	WindowsArgs
	_ function.Unsupported `arg:"selinux" instead:"set the context with semanage and restorecon in a cmd.run"`
	_ function.Unsupported `arg:"keep_source" harmless:"true" instead:"remove it; the cache is private to the minion and has a size limit"`
}

func (a *sourcedArgs) layers() layers {
	if a.Template == "" {
		return nil
	}
	return layers{a.Variables, a.Defaults, a.Context}
}

func (a *sourcedArgs) wantedFile(path string) *wantedFile {
	return &wantedFile{path: path, replace: a.Replace, backup: a.Backup, check: a.checkCmdArgs}
}

// WindowsArgs are Salt's arguments for access lists. It is exported only so that the linter sees its use.
type WindowsArgs struct {
	_ function.Unsupported `arg:"win_owner" instead:"set the access list with icacls in a cmd.run"`
	_ function.Unsupported `arg:"win_perms" instead:"set the access list with icacls in a cmd.run"`
	_ function.Unsupported `arg:"win_deny_perms" instead:"set the access list with icacls in a cmd.run"`
	_ function.Unsupported `arg:"win_inheritance" harmless:"true" instead:"set the access list with icacls in a cmd.run"`
	_ function.Unsupported `arg:"win_perms_reset" harmless:"false" instead:"set the access list with icacls in a cmd.run"`
}

// Package shell turns the text of a command into an argument vector, and runs nothing itself.
//
// Shell.Invoke passes the text to sh, cmd.exe or PowerShell, and Shell.InvokeScript does the same for a script.
// SplitWords splits text without a shell.
package shell

import (
	"cmp"
	"errors"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strings"
)

var errEmptyCommand = errors.New("the command is empty")

// Shell is a shell, and how to use it.
type Shell struct {
	Program string
	// Bypassed means that the text is only split into words.
	Bypassed bool
	Windows  bool
}

// Default returns the program to use if the operator names none.
func Default() string {
	if runtime.GOOS == "windows" {
		return cmp.Or(os.Getenv("ComSpec"), "cmd.exe")
	}
	// A service account's shell is often one that refuses to run anything.
	program := os.Getenv("SHELL")
	if name := filepath.Base(program); program == "" || name == "nologin" || name == "false" {
		return "/bin/sh"
	}
	return program
}

// name is the program's name in lower case, without its folder or ".exe".
func (s Shell) name() string {
	return strings.TrimSuffix(strings.ToLower(s.Program[strings.LastIndexAny(s.Program, `/\`)+1:]), ".exe")
}

func (s Shell) isPowerShell() bool { return s.name() == "powershell" || s.name() == "pwsh" }

func (s Shell) isCmd() bool { return s.Windows && s.name() == "cmd" }

// Invoke returns the argument vector for a command, and on Windows perhaps a
// command line that takes its place.
func (s Shell) Invoke(text string) (argv []string, commandLine string, err error) {
	trimmed := strings.TrimSpace(text)
	switch {
	case trimmed == "":
		return nil, "", errEmptyCommand
	case s.isPowerShell():
		// As in Salt, python_shell=False does not bypass PowerShell.
		return []string{s.Program, "-NonInteractive", "-NoProfile", "-Command", trimmed}, "", nil
	case s.Bypassed && s.Windows:
		// Each Windows program splits its own command line.
		return []string{firstWindowsWord(trimmed)}, trimmed, nil
	case s.Bypassed:
		argv, err = SplitWords(text)
		return argv, "", err
	case !s.isCmd():
		return []string{s.Program, "-c", text}, "", nil
	case strings.ContainsAny(trimmed, "\r\n"):
		return nil, "", errors.New("cmd.exe would run only the first line; " +
			"join the lines with &, or use cmd.script or shell=powershell")
	default:
		// With /s it removes the outer quotes and no others.
		return []string{s.Program}, `"` + s.Program + `" /d /s /c "` + trimmed + `"`, nil
	}
}

// InvokeScript is Invoke for a script's file and the text of its arguments.
func (s Shell) InvokeScript(path, arguments string) (argv []string, commandLine string, err error) {
	if arguments != "" {
		arguments = " " + arguments
	}
	if s.isCmd() && strings.EqualFold(filepath.Ext(path), ".ps1") {
		s.Program = "powershell"
	}
	// Unlike -Command, -File passes on the script's exit status.
	const powerShellFlags = "-NonInteractive -NoProfile -ExecutionPolicy Bypass -File"
	switch {
	case s.isPowerShell() && s.Windows:
		return []string{s.Program}, `"` + s.Program + `" ` + powerShellFlags + ` "` + path + `"` + arguments, nil
	case s.isPowerShell():
		argv, err = SplitWords(quote(s.Program) + " " + powerShellFlags + " " + quote(path) + arguments)
		return argv, "", err
	case s.isCmd():
		return s.Invoke(`"` + path + `"` + arguments)
	default:
		return s.Invoke(quote(path) + arguments)
	}
}

func firstWindowsWord(line string) string {
	if quoted, found := strings.CutPrefix(line, `"`); found {
		word, _, _ := strings.Cut(quoted, `"`)
		return word
	}
	return line[:strings.IndexAny(line+" ", " \t")]
}

// maxExtension bounds the part of a source's name that its copy keeps.
const maxExtension = 16

// ScriptExtension returns the extension for a copy. Windows runs a file by it,
// and PowerShell insists on its own.
func (s Shell) ScriptExtension(source string) string {
	if strings.Contains(source, "://") {
		source = source[:strings.IndexAny(source+"?", "?#")]
	}
	extension := path.Ext(source)
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	switch {
	case s.isPowerShell():
		return ".ps1"
	case len(extension) > 1 && len(extension) <= maxExtension && strings.TrimRight(extension, plain) == ".":
		return extension
	case s.isCmd():
		return ".cmd"
	default:
		return ""
	}
}

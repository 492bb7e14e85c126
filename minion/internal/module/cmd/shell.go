package cmd

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

var errEmptyCommand = errors.New("the command is empty")

// shell turns an operator's text into a process.
type shell struct {
	program string
	// bypassed means that the text is only split into words.
	bypassed bool
	windows  bool
}

func defaultShell() string {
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
func (s shell) name() string {
	return strings.TrimSuffix(strings.ToLower(s.program[strings.LastIndexAny(s.program, `/\`)+1:]), ".exe")
}

func (s shell) isPowerShell() bool { return s.name() == "powershell" || s.name() == "pwsh" }

func (s shell) isCmd() bool { return s.windows && s.name() == "cmd" }

// invoke returns the argument vector for a command, and on Windows perhaps a
// command line that takes its place.
func (s shell) invoke(text string) (argv []string, commandLine string, err error) {
	trimmed := strings.TrimSpace(text)
	switch {
	case trimmed == "":
		return nil, "", errEmptyCommand
	case s.isPowerShell():
		// As in Salt, python_shell=False does not bypass PowerShell.
		return []string{s.program, "-NonInteractive", "-NoProfile", "-Command", trimmed}, "", nil
	case s.bypassed && s.windows:
		// Each Windows program splits its own command line.
		return []string{firstWindowsWord(trimmed)}, trimmed, nil
	case s.bypassed:
		argv, err = SplitWords(text)
		return argv, "", err
	case !s.isCmd():
		return []string{s.program, "-c", text}, "", nil
	case strings.ContainsAny(trimmed, "\r\n"):
		return nil, "", errors.New("cmd.exe would run only the first line; join the lines with &, or use cmd.script or shell=powershell")
	default:
		// With /s it removes the outer quotes and no others.
		return []string{s.program}, `"` + s.program + `" /d /s /c "` + trimmed + `"`, nil
	}
}

// invokeScript is invoke for a script's file and the text of its arguments.
func (s shell) invokeScript(path, arguments string) (argv []string, commandLine string, err error) {
	if arguments != "" {
		arguments = " " + arguments
	}
	if s.isCmd() && strings.EqualFold(filepath.Ext(path), ".ps1") {
		s.program = "powershell"
	}
	// Unlike -Command, -File passes on the script's exit status.
	const powerShellFlags = "-NonInteractive -NoProfile -ExecutionPolicy Bypass -File"
	switch {
	case s.isPowerShell() && s.windows:
		return []string{s.program}, `"` + s.program + `" ` + powerShellFlags + ` "` + path + `"` + arguments, nil
	case s.isPowerShell():
		argv, err = SplitWords(quote(s.program) + " " + powerShellFlags + " " + quote(path) + arguments)
		return argv, "", err
	case s.isCmd():
		return s.invoke(`"` + path + `"` + arguments)
	default:
		return s.invoke(quote(path) + arguments)
	}
}

func firstWindowsWord(line string) string {
	if quoted, found := strings.CutPrefix(line, `"`); found {
		word, _, _ := strings.Cut(quoted, `"`)
		return word
	}
	return line[:strings.IndexAny(line+" ", " \t")]
}

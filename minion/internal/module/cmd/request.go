package cmd

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"time"

	"brine/internal/value"
	"brine/minion/internal/proc"
	"brine/minion/internal/registry"
	"brine/minion/internal/system/shell"
)

// maxTimeout is ten years, well within what a time.Duration holds.
const maxTimeout = 10 * 365 * 24 * time.Hour

// request is a call whose arguments have been checked.
type request struct {
	call   *registry.Call
	report report
	shell  shell.Shell
	// command lacks its environment until run.
	command proc.Command
	// variables is the env argument, as NAME=value.
	variables []string
	successes []int
}

func (m module) newRequest(call *registry.Call, report report) (_ *request, err error) {
	r := &request{call: call, report: report}
	// Trees paste grains and pillar into commands, and count on Salt's giving those no shell unless it is asked for.
	bypassed := !call.Bool("python_shell") || call.Indirect && !call.Has("python_shell")
	r.shell = shell.Shell{Program: call.Text("shell"), Bypassed: bypassed, Windows: runtime.GOOS == "windows"}
	if r.shell.Program == "" {
		r.shell.Program = shell.Default()
	}
	r.command = proc.Command{
		Dir: call.Text("cwd"), Stdin: input(call), CleanEnv: call.Bool("clean_env"),
		User: call.Text("runas"), Group: call.Text("group"),
		MergeStderr: report == reportMerged || call.Bool("redirect_stderr"),
		Background:  call.Bool("bg"), MaxOutput: proc.DefaultMaxOutput,
	}
	if !call.Bool("hide_output") {
		r.command.Live = call.Live
	}
	if m.MaxOutput != nil {
		if limit := m.MaxOutput(); limit > 0 {
			r.command.MaxOutput = limit
		}
	}

	if dir := r.command.Dir; dir != "" && !filepath.IsAbs(dir) {
		return nil, errors.New("cwd must be an absolute path; if that word was part of the command, put quotes around the whole command")
	}
	if r.command.Timeout, err = parseTimeout(call.Number("timeout")); err != nil {
		return nil, err
	}
	if r.command.Umask, err = parseUmask(call.Text("umask")); err != nil {
		return nil, err
	}
	if r.successes, err = parseRetcodes(call.Texts("success_retcodes")); err != nil {
		return nil, err
	}
	if r.variables, err = parseVariables(call.List("env")); err != nil {
		return nil, err
	}
	return r, nil
}

func (r *request) runText(ctx context.Context, text string) (_ proc.Result, err error) {
	if r.command.Argv, r.command.CommandLine, err = r.shell.Invoke(text); err != nil {
		return proc.Result{}, err
	}
	return r.run(ctx)
}

func (r *request) run(ctx context.Context) (_ proc.Result, err error) {
	if r.command.Env, err = r.environment(ctx); err != nil {
		return proc.Result{}, err
	}
	return r.call.Tree.Run(ctx, r.command)
}

func input(call *registry.Call) []byte {
	text := call.Text("stdin")
	if _, isText := call.Value("stdin").(value.Text); isText && !call.Bool("stdin_raw_newlines") {
		text = strings.ReplaceAll(text, `\n`, "\n")
	}
	return []byte(text)
}

func parseTimeout(seconds float64) (time.Duration, error) {
	if seconds < 0 || seconds > maxTimeout.Seconds() {
		return 0, fmt.Errorf("timeout must be at most %.0f seconds, or 0 for no limit, and cannot be negative", maxTimeout.Seconds())
	}
	// Rounded up, so that a tiny limit does not become no limit.
	return time.Duration(math.Ceil(seconds * float64(time.Second))), nil
}

func parseUmask(word string) (*fs.FileMode, error) {
	if word == "" {
		return nil, nil
	}
	bits, err := strconv.ParseUint(strings.TrimPrefix(word, "0o"), 8, 9)
	if err != nil {
		return nil, fmt.Errorf("umask must be an octal number from 000 to 777, such as 022, not %.20q", word)
	}
	return new(fs.FileMode(bits)), nil
}

func parseRetcodes(words []string) (retcodes []int, err error) {
	for _, word := range words {
		retcode, err := strconv.Atoi(word)
		if err != nil {
			return nil, fmt.Errorf("success_retcodes must be whole numbers, such as [1, 3], not %.20q", word)
		}
		retcodes = append(retcodes, retcode)
	}
	return retcodes, nil
}

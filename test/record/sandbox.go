package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"time"
)

const (
	maxBytes  = 8 << 20
	maxFiles  = 1000
	maxMemory = 4 << 30

	// caseDir is where the sandbox sees a workspace, and caseRoot is the folder that cases work in.
	caseDir  = "/brine-case"
	caseRoot = caseDir + "/root"
)

// output is how one run of salt-call ended.
type output struct {
	status         int
	stdout, stderr string
}

// sandbox runs salt-call under bubblewrap. The package comment says what it allows.
type sandbox struct {
	bwrap, program string
	readable       []string
	timeout        time.Duration
}

func newSandbox(program string, readable []string, timeout time.Duration) (*sandbox, error) {
	found, err := exec.LookPath(program)
	if err != nil {
		return nil, fmt.Errorf("there is no Salt to record: install it, or name its salt-call with -salt-call: %w", err)
	}
	s := &sandbox{timeout: timeout}
	if s.bwrap, err = exec.LookPath("bwrap"); err != nil {
		return nil, fmt.Errorf("cases run only in a sandbox, on Linux: install bubblewrap: %w", err)
	}
	if s.program, err = resolve(found); err != nil {
		return nil, err
	}
	// A virtual environment keeps its libraries beside its bin folder.
	installation := filepath.Dir(s.program)
	if parent := filepath.Dir(installation); filepath.Base(installation) == "bin" && parent != "/" {
		installation = parent
	}
	s.readable = []string{"/usr", "/bin", "/sbin", "/lib", "/lib64", "/etc", "/opt", installation}
	for _, folder := range readable {
		if folder, err = resolve(folder); err != nil {
			return nil, fmt.Errorf("-read: %w", err)
		}
		s.readable = append(s.readable, folder)
	}
	return s, nil
}

func resolve(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

func (s *sandbox) arguments(w workspace) []string {
	args := []string{
		"--unshare-all", "--unshare-user", "--uid", "0", "--gid", "0", "--cap-drop", "ALL",
		"--hostname", "localhost", "--die-with-parent", "--new-session",
		"--dev", "/dev", "--proc", "/proc", "--remount-ro", "/proc", "--tmpfs", "/tmp", "--dir", "/root",
	}
	for _, folder := range s.readable {
		args = append(args, "--ro-bind-try", folder, folder)
	}
	// The shell counts a file's size in blocks of 512 bytes, and memory in KiB.
	limits := fmt.Sprintf(`umask 022 && ulimit -f %d && ulimit -v %d && exec "$@"`, maxBytes/512, maxMemory/1024)
	return append(args,
		"--ro-bind", w.path(), caseDir, "--bind", w.path("root"), caseRoot, "--bind", w.path("salt"), caseDir+"/salt",
		"--remount-ro", "/", "--chdir", caseRoot,
		"/bin/sh", "-c", limits, "sh",
		s.program, "--config-dir", caseDir, "--local", "--out=json", "--retcode-passthrough", "--")
}

// run calls one function. A status other than 0 is an answer, and not an error.
func (s *sandbox) run(ctx context.Context, w workspace, words ...string) (output, error) {
	ctx, stop := context.WithTimeoutCause(ctx, s.timeout, fmt.Errorf("no answer in %s; raise -timeout", s.timeout))
	defer stop()
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	stdout, stderr := &limitedBuffer{abort: abort}, &limitedBuffer{abort: abort}
	command := exec.CommandContext(ctx, s.bwrap, append(s.arguments(w), words...)...)
	command.Env = []string{"PATH=/usr/sbin:/usr/bin:/sbin:/bin", "HOME=/root", "TZ=UTC", "LANG=C.UTF-8"}
	command.Stdout, command.Stderr, command.WaitDelay = stdout, stderr, 5*time.Second
	err := command.Run()
	if ctx.Err() != nil {
		return output{}, context.Cause(ctx)
	}
	if exit := new(exec.ExitError); err != nil && !errors.As(err, &exit) {
		return output{}, err
	}
	status := command.ProcessState.ExitCode()
	if status < 0 {
		return output{}, fmt.Errorf("the sandbox was killed: %w", err)
	}
	return output{status, stdout.data.String(), stderr.data.String()}, nil
}

// limitedBuffer collects output, and aborts the run when there is too much.
type limitedBuffer struct {
	data  bytes.Buffer
	abort context.CancelCauseFunc
}

func (b *limitedBuffer) Write(data []byte) (int, error) {
	if b.data.Len()+len(data) > maxBytes {
		err := fmt.Errorf("salt-call printed more than %d bytes; make the case smaller", maxBytes)
		b.abort(err)
		return 0, err
	}
	return b.data.Write(data)
}

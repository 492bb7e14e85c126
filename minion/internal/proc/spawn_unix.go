//go:build unix

package proc

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"syscall"
)

// tracking is what identifies a child's descendants. The child's pid is also
// the id of their session, until they start another.
type tracking struct {
	marker string
	// cgroup is empty if the child has none of its own.
	cgroup cgroup
	// startedAt and reapedAt are on the processClock. reapedAt is set before
	// the child's exited channel is closed.
	startedAt, reapedAt int64
	// adopted is set if the process is not a child of this one, and the reaper does not know it.
	adopted *adopted
}

func (c *child) untrack() { c.cgroup.release() }

// killBlindly kills what can be reached without looking at any process.
func (c *child) killBlindly() {
	c.cgroup.kill()
	c.signalGroup(syscall.SIGKILL)
}

func (r *Runner) spawn(l *launch, files stdio) (*child, error) {
	if l.commandLine != "" {
		return nil, errors.New("a raw command line is for Windows only")
	}
	// A session of its own keeps the minion's terminal, and its Ctrl-C, away.
	attributes := &syscall.ProcAttr{Dir: l.dir, Env: l.env, Sys: &syscall.SysProcAttr{Setsid: true}}
	if l.marker != "" {
		attributes.Env = append(slices.Clip(l.env), markerVariable+"="+l.marker)
	}
	if l.account != nil && os.Geteuid() == 0 {
		attributes.Sys.Credential = l.account.credential()
		files.giveTo(l.account)
	}
	null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	defer null.Close()
	for _, file := range files {
		// Fd also puts a pipe in blocking mode, as programs expect.
		attributes.Files = append(attributes.Files, cmp.Or(file, null).Fd())
	}
	defer runtime.KeepAlive(files)

	path, argv := l.path, l.argv
	if l.umask != nil {
		// A umask belongs to the whole process, so only the child may set it.
		path = "/bin/sh"
		argv = append([]string{"sh", "-c", fmt.Sprintf(`umask %03o && exec "$@"`, uint32(l.umask.Perm())), "sh", l.path}, l.argv[1:]...)
	}

	c := newChild()
	c.marker, c.startedAt = l.marker, processClock()
	err = r.forkTracked(c, path, argv, attributes)
	if errors.Is(err, syscall.EACCES) && l.dirIsDefault {
		attributes.Dir = rootDir()
		err = r.forkTracked(c, path, argv, attributes)
	}
	if err != nil {
		return nil, l.explain(err)
	}
	return c, nil
}

// giveTo lets another user open the pipes again, as /dev/stdout does on Linux.
func (files stdio) giveTo(account *Account) {
	for _, file := range files {
		if file != nil {
			_ = file.Chown(int(account.UID), -1) // Other systems refuse, and have no need.
		}
	}
}

// explain says what an error from exec means, where its own text misleads.
func (l *launch) explain(err error) error {
	var hint string
	switch {
	case errors.Is(err, syscall.E2BIG):
		hint = "; pass long text on stdin or in a script"
	case errors.Is(err, syscall.ENOEXEC):
		hint = "; a script needs a #! line"
	case errors.Is(err, syscall.ENOENT):
		hint = "; the file is there, so check the interpreter that it names"
	case errors.Is(err, syscall.EACCES):
		hint = fmt.Sprintf("; the user must be able to run it and to enter %q", l.dir)
	}
	return fmt.Errorf("cannot run %q: %w%s", l.path, err, hint)
}

// Decode returns a command's output as text, where the system says how. On
// Unix it stays as it is.
func Decode(output []byte) string { return string(output) }

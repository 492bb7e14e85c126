package proc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"unicode/utf16"
	"unsafe"

	"golang.org/x/sys/windows"
)

// attributeJobList is PROC_THREAD_ATTRIBUTE_JOB_LIST. It makes the process a
// member of a Job Object from its first instant.
const attributeJobList = 0x2000d

func (*Runner) lookupAccount(context.Context, string, string) (*Account, error) {
	return nil, errors.New("running a command as another user or group is not supported on Windows")
}

// StartReaper has no zombies to collect on Windows. It takes note of the
// minion's file before an upgrade can move it.
func StartReaper() { ownImage() }

func (r *Runner) spawn(l *launch, files stdio) (*child, error) {
	var handles [len(files)]windows.Handle
	for i, file := range files {
		if file != nil {
			handles[i] = windows.Handle(file.Fd())
		}
	}
	defer runtime.KeepAlive(files)
	return r.spawnWithHandles(l, handles)
}

// spawnWithHandles gives the child the null device for a handle of 0.
func (*Runner) spawnWithHandles(l *launch, handles [3]windows.Handle) (*child, error) {
	ownImage()
	if l.umask != nil {
		return nil, errors.New("a umask has no meaning on Windows")
	}
	l, err := l.throughCmdIfBatch()
	if err != nil {
		return nil, err
	}
	null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	defer null.Close()
	for i := range handles {
		handles[i] = cmp.Or(handles[i], windows.Handle(null.Fd()))
	}

	// A hidden console of its own keeps the minion's Ctrl-C away.
	const flags = windows.CREATE_NO_WINDOW
	c := newChild()
	var process windows.ProcessInformation
	if l.marker == "" {
		process, err = createProcess(l, handles, flags|windows.CREATE_BREAKAWAY_FROM_JOB, 0)
		if errors.Is(err, windows.ERROR_ACCESS_DENIED) { // The minion is in a job that nothing may leave.
			process, err = createProcess(l, handles, flags, 0)
		}
	} else if c.job, err = newJobObject(); err == nil {
		process, err = createProcess(l, handles, flags, c.job)
	}
	if err != nil {
		c.untrack()
		return nil, fmt.Errorf("cannot run %q: %w", l.path, err)
	}
	closeHandle(process.Thread)
	c.pid = int(process.ProcessId)
	c.introduce(process.Process)
	go c.wait(process.Process)
	return c, nil
}

// throughCmdIfBatch starts cmd.exe for a batch file. Windows would do so itself,
// but with quoting that lets an argument become a command.
func (l *launch) throughCmdIfBatch() (*launch, error) {
	if extension := strings.ToLower(filepath.Ext(l.path)); extension != ".bat" && extension != ".cmd" {
		return l, nil
	}
	line := cmp.Or(l.commandLine, `"`+l.path+`"`+windows.ComposeCommandLine(append([]string{"-"}, l.argv[1:]...))[1:])
	if strings.ContainsAny(line, "%^&|<>\r\n") {
		return nil, fmt.Errorf("cannot run %q without a shell: cmd.exe would act on the special characters in its arguments", l.path)
	}
	wrapped := *l
	wrapped.path = filepath.Join(systemFolders()[0], "cmd.exe")
	wrapped.commandLine = `cmd.exe /d /v:off /s /c "` + line + `"`
	return &wrapped, nil
}

func (c *child) wait(process windows.Handle) {
	defer close(c.exited)
	defer closeHandle(process)
	var status uint32
	c.exitCode = NoExitCode
	if _, err := windows.WaitForSingleObject(process, windows.INFINITE); err == nil && windows.GetExitCodeProcess(process, &status) == nil {
		c.setStatus(status)
	}
}

func createProcess(l *launch, handles [3]windows.Handle, flags uint32, job windows.Handle) (process windows.ProcessInformation, err error) {
	self := windows.CurrentProcess()
	for i, handle := range handles {
		if err := windows.DuplicateHandle(self, handle, self, &handles[i], 0, true, windows.DUPLICATE_SAME_ACCESS); err != nil {
			return process, err
		}
		defer closeHandle(handles[i])
	}
	attributes, err := windows.NewProcThreadAttributeList(2)
	if err != nil {
		return process, err
	}
	defer attributes.Delete()
	// Without this list the child would inherit other commands' pipes.
	if err := attributes.Update(windows.PROC_THREAD_ATTRIBUTE_HANDLE_LIST, unsafe.Pointer(&handles), unsafe.Sizeof(handles)); err != nil {
		return process, err
	}
	if job != 0 {
		if err := attributes.Update(attributeJobList, unsafe.Pointer(&job), unsafe.Sizeof(job)); err != nil {
			return process, err
		}
	}
	startup := windows.StartupInfoEx{ProcThreadAttributeList: attributes.List()}
	startup.Cb, startup.Flags = uint32(unsafe.Sizeof(startup)), windows.STARTF_USESTDHANDLES
	startup.StdInput, startup.StdOutput, startup.StdErr = handles[0], handles[1], handles[2]

	commandLine := cmp.Or(l.commandLine, windows.ComposeCommandLine(append([]string{l.path}, l.argv[1:]...)))
	flags |= windows.CREATE_UNICODE_ENVIRONMENT | windows.EXTENDED_STARTUPINFO_PRESENT
	err = windows.CreateProcess(wide(l.path), wide(commandLine), nil, nil, true, flags,
		l.env.block(), wide(l.dir), &startup.StartupInfo, &process)
	return process, err
}

// wide returns text as UTF-16 that ends in NUL.
func wide(text string) *uint16 { return &utf16.Encode([]rune(text + "\x00"))[0] }

// block returns the environment as CreateProcess takes it: sorted, and with
// SystemRoot, without which many programs cannot start.
func (env environment) block() *uint16 {
	entries := slices.Clone(env)
	if env.get("SYSTEMROOT") == "" {
		root, _ := windows.GetSystemWindowsDirectory()
		entries = append(entries, "SystemRoot="+root)
	}
	slices.SortFunc(entries, func(a, b string) int { return strings.Compare(variableName(a), variableName(b)) })
	return wide(strings.Join(entries, "\x00") + "\x00")
}

// closeHandle drops the error, which says only that the handle was never open.
func closeHandle(handle windows.Handle) { _ = windows.CloseHandle(handle) }

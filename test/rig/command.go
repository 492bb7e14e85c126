package rig

import (
	"bytes"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"
)

// Command is a program that has been started. Its output can be read while it runs.
type Command struct {
	t              T
	process        *exec.Cmd
	stdout, stderr lockedBuffer
	exited         chan struct{}
}

// Result is what a program printed, and how it ended.
type Result struct {
	Stdout, Stderr string
	Status         int
}

type lockedBuffer struct {
	mu   sync.Mutex
	data bytes.Buffer
}

func (b *lockedBuffer) Write(data []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.data.Write(data)
}

func (b *lockedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.data.String()
}

// Begin starts a program with the given input. It is killed at the end of the test.
func Begin(t T, stdin string, argv ...string) *Command {
	t.Helper()
	c := &Command{t: t, process: exec.Command(argv[0], argv[1:]...), exited: make(chan struct{})}
	c.process.Stdin, c.process.Stdout, c.process.Stderr = strings.NewReader(stdin), &c.stdout, &c.stderr
	c.process.Env, c.process.SysProcAttr = Environment(), tiedToParent()
	if err := c.process.Start(); err != nil {
		t.Fatalf("start %s: %v", argv[0], err)
	}
	go func() {
		_ = c.process.Wait()
		close(c.exited)
	}()
	t.Cleanup(func() { _ = c.process.Process.Kill() })
	return c
}

// Run runs a program to its end.
func Run(t T, argv ...string) Result {
	t.Helper()
	return Begin(t, "", argv...).Wait()
}

// Stdout returns what has been printed so far.
func (c *Command) Stdout() string { return c.stdout.String() }

// Stderr returns what has been printed so far.
func (c *Command) Stderr() string { return c.stderr.String() }

// PID returns the process id.
func (c *Command) PID() int { return c.process.Process.Pid }

// Running reports whether Wait would block.
func (c *Command) Running() bool {
	select {
	case <-c.exited:
		return false
	default:
		return true
	}
}

// Signal sends a signal.
func (c *Command) Signal(signal os.Signal) { _ = c.process.Process.Signal(signal) }

// Wait waits for the program to end and close its output.
func (c *Command) Wait() Result {
	c.t.Helper()
	select {
	case <-c.exited:
	case <-time.After(2 * Patience):
		c.t.Fatalf("%q did not end; it printed\n%.2000s\n%.2000s", c.process.Args, c.Stdout(), c.Stderr())
	}
	if strings.Contains(c.Stderr(), "WARNING: DATA RACE") {
		c.t.Fatalf("%q raced:\n%s", c.process.Args, c.Stderr())
	}
	return Result{Stdout: c.Stdout(), Stderr: c.Stderr(), Status: c.process.ProcessState.ExitCode()}
}

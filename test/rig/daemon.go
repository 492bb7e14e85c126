package rig

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

// Daemon is a master or a minion, which may be started and stopped any number of times.
type Daemon struct {
	Name string
	// Dir is both its configuration folder and its root_dir.
	Dir string
	// Command runs it, with -c DIR added.
	Command []string
	Env     []string
	// Base is the configuration that Configure adds to.
	Base []string

	fleet   *Fleet
	role    string
	process *exec.Cmd
	exited  chan struct{}
}

func (f *Fleet) newDaemon(role, name string) *Daemon {
	d := &Daemon{Name: name, Dir: filepath.Join(f.Dir, name), Command: []string{f.Program(role)}, fleet: f, role: role}
	f.T.Cleanup(func() {
		d.Kill()
		log := d.Log()
		if f.T.Failed() {
			f.T.Logf("the end of the log of %s:\n%s", name, log[max(0, len(log)-6000):])
		}
		for _, sign := range []string{"WARNING: DATA RACE", "\npanic: ", "\nfatal error: "} {
			if at := strings.Index(log, sign); at >= 0 {
				f.T.Fatalf("%s crashed or raced:\n%.8000s", name, log[at:])
			}
		}
	})
	return d
}

// Configure writes the configuration. A line replaces the one in Base that has its key.
func (d *Daemon) Configure(lines ...string) {
	d.fleet.T.Helper()
	base := slices.DeleteFunc(slices.Clone(d.Base), func(line string) bool {
		key, _, _ := strings.Cut(line, ":")
		return slices.ContainsFunc(lines, func(other string) bool { return strings.HasPrefix(other, key+":") })
	})
	WriteFile(d.fleet.T, d.ConfigFile(), strings.Join(append(base, lines...), "\n")+"\n")
}

// ConfigFile returns the path of the configuration.
func (d *Daemon) ConfigFile() string { return filepath.Join(d.Dir, d.role) }

// State returns the path of a file in the state folder.
func (d *Daemon) State(name string) string {
	return filepath.Join(d.Dir, "var", "lib", "brine", d.role, name)
}

// LogFile returns the path of what the daemon has printed, in all its runs.
func (d *Daemon) LogFile() string { return filepath.Join(d.fleet.Dir, d.Name+".log") }

// Log returns the content of LogFile.
func (d *Daemon) Log() string {
	data, _ := os.ReadFile(d.LogFile())
	return string(data)
}

// AwaitLog waits until the log has a text.
func (d *Daemon) AwaitLog(text string) {
	d.fleet.T.Helper()
	Until(d.fleet.T, d.Name+" logs "+text, func() bool { return strings.Contains(d.Log(), text) })
}

// Launch starts the daemon and does not wait for it.
func (d *Daemon) Launch() {
	t := d.fleet.T
	t.Helper()
	log, err := os.OpenFile(d.LogFile(), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	if err != nil {
		t.Fatalf("%v", err)
	}
	defer log.Close()
	process := exec.Command(d.Command[0], append(d.Command[1:len(d.Command):len(d.Command)], "-c", d.Dir)...)
	process.Stdout, process.Stderr, process.Env = log, log, append(Environment(), d.Env...)
	process.SysProcAttr = tiedToParent()
	if err := process.Start(); err != nil {
		t.Fatalf("start %s: %v", d.Name, err)
	}
	exited := make(chan struct{})
	go func() {
		_ = process.Wait()
		close(exited)
	}()
	d.process, d.exited = process, exited
}

// Start starts the daemon, and waits until a master answers.
func (d *Daemon) Start() {
	d.fleet.T.Helper()
	d.Launch()
	if d.role != "master" {
		return
	}
	Until(d.fleet.T, "the master answers", func() bool {
		if !d.Running() {
			d.fleet.T.Fatalf("the master exited:\n%s", d.Log())
		}
		return d.fleet.answers()
	})
}

// PID returns the process id of the current run.
func (d *Daemon) PID() int { return d.process.Process.Pid }

// Running reports whether the process that was last started is still there.
func (d *Daemon) Running() bool {
	select {
	case <-d.exited:
		return false
	default:
		return d.process != nil
	}
}

// Signal sends a signal.
func (d *Daemon) Signal(signal os.Signal) {
	d.fleet.T.Helper()
	if err := d.process.Process.Signal(signal); err != nil {
		d.fleet.T.Fatalf("signal %s: %v", d.Name, err)
	}
}

// Wait returns the exit status.
func (d *Daemon) Wait() int {
	d.fleet.T.Helper()
	select {
	case <-d.exited:
	case <-time.After(Patience):
		d.fleet.T.Fatalf("%s did not exit", d.Name)
	}
	return d.process.ProcessState.ExitCode()
}

// Stop sends SIGTERM, and returns the exit status.
func (d *Daemon) Stop() int {
	d.fleet.T.Helper()
	d.Signal(syscall.SIGTERM)
	return d.Wait()
}

// Kill is kill -9.
func (d *Daemon) Kill() {
	if d.process != nil {
		_ = d.process.Process.Kill()
		<-d.exited
	}
}

// Environment is this process's, less what would change how the programs behave.
func Environment() []string {
	environment := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains([]string{"NOTIFY_SOCKET", "WATCHDOG_USEC", "INVOCATION_ID", "NO_COLOR", "BRINE_CONFIG_DIR", "BRINE_MASTER", "BRINE_TOKEN", "HTTPS_PROXY", "https_proxy"}, name)
	})
	// The race detector otherwise keeps every process alive for a second.
	return append(environment, "GORACE=atexit_sleep_ms=0")
}

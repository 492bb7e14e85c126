//go:build unix

package rig

import (
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"

	"github.com/shirou/gopsutil/v4/process"
)

// Postgres is a PostgreSQL server of its own, on a loopback port, which may be started and stopped any number of times.
type Postgres struct {
	Port     int
	Password string

	t         T
	bin, dir  string
	settings  []string
	owner     *syscall.Credential
	databases atomic.Int64
	process   *exec.Cmd
	exited    chan struct{}
}

// NewPostgres makes and starts a server in a temporary folder. Each setting is NAME=VALUE.
func NewPostgres(t T, settings ...string) *Postgres {
	t.Helper()
	p := &Postgres{t: t, bin: postgresPrograms(t), Port: FreePort(t), Password: rand.Text(), settings: settings}
	var err error
	// Another user could not enter t.TempDir.
	p.dir, err = os.MkdirTemp("", "brine-postgres-")
	p.must(err)
	t.Cleanup(p.remove)
	WriteFile(t, filepath.Join(p.dir, "password"), p.Password)
	if os.Geteuid() == 0 {
		// PostgreSQL refuses to run as root.
		nobody, err := user.Lookup("nobody")
		p.must(err)
		uid, _ := strconv.Atoi(nobody.Uid)
		gid, _ := strconv.Atoi(nobody.Gid)
		p.owner = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
		p.must(os.Chown(p.dir, uid, gid))
	}
	initdb := p.command("initdb", "-D", "data", "-U", "brine", "--pwfile=password", "--auth=scram-sha-256", "--no-sync", "--no-locale", "-E", "UTF8")
	if printed, err := initdb.CombinedOutput(); err != nil {
		t.Fatalf("initdb: %v\n%s", err, printed)
	}
	p.Start()
	return p
}

func postgresPrograms(t T) string {
	t.Helper()
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
	if initdb, err := exec.LookPath("initdb"); err == nil {
		found = append(found, initdb)
	}
	if len(found) == 0 {
		t.Fatalf("this needs PostgreSQL's initdb, on the PATH or where Debian's package postgresql puts it")
	}
	// The other programs are beside what a link leads to.
	initdb, err := filepath.EvalSymlinks(found[len(found)-1])
	if err != nil {
		t.Fatalf("%v", err)
	}
	return filepath.Dir(initdb)
}

func (p *Postgres) must(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatalf("PostgreSQL: %v", err)
	}
}

func (p *Postgres) command(program string, args ...string) *exec.Cmd {
	command := exec.Command(filepath.Join(p.bin, program), args...)
	command.Env = slices.DeleteFunc(Environment(), func(entry string) bool { return strings.HasPrefix(entry, "PG") })
	if command.Dir, command.SysProcAttr = p.dir, tiedToParent(); command.SysProcAttr == nil {
		command.SysProcAttr = &syscall.SysProcAttr{}
	}
	command.SysProcAttr.Credential = p.owner
	return command
}

func (p *Postgres) url(database string) string {
	return fmt.Sprintf("postgres://brine:%s@127.0.0.1:%d/%s?sslmode=disable", p.Password, p.Port, database)
}

// NewDatabase returns the URL of a new, empty database.
func (p *Postgres) NewDatabase() string {
	p.t.Helper()
	name := fmt.Sprint("brine", p.databases.Add(1))
	p.SQL(p.url("postgres"), "CREATE DATABASE "+name)
	return p.url(name)
}

// NewRelay returns a network to the server that can be made to fail, and the URL of a database through it.
func (p *Postgres) NewRelay(t T, url string) (relay *Relay, relayed string) {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatalf("%v", err)
	}
	relay = newRelay(t, "127.0.0.1")
	t.Cleanup(func() { _ = listener.Close() })
	server := fmt.Sprint("127.0.0.1:", p.Port)
	go relay.accept(listener, server)
	return relay, strings.Replace(url, server, listener.Addr().String(), 1)
}

// SQL runs a statement in a database, and returns its rows as lines.
func (p *Postgres) SQL(url, statement string) string {
	p.t.Helper()
	printed, err := p.command("psql", "-XAtq", "-c", statement, url).CombinedOutput()
	if err != nil {
		p.t.Fatalf("psql: %v\n%s", err, printed)
	}
	return strings.TrimSpace(string(printed))
}

// Log returns what the server has printed, in all its runs.
func (p *Postgres) Log() string {
	data, _ := os.ReadFile(filepath.Join(p.dir, "log"))
	return string(data)
}

// Start starts the server, and waits until it takes connections.
func (p *Postgres) Start() {
	p.t.Helper()
	Until(p.t, "PostgreSQL takes connections", func() bool {
		// After Kill it exits for as long as a process of the last run is left.
		if !p.Running() {
			p.launch()
		}
		return p.command("pg_isready", "-q", "-d", p.url("postgres")).Run() == nil
	})
}

func (p *Postgres) launch() {
	p.t.Helper()
	log, err := os.OpenFile(filepath.Join(p.dir, "log"), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	p.must(err)
	defer log.Close()
	args := []string{"-D", "data", "-h", "127.0.0.1", "-p", strconv.Itoa(p.Port), "-k", ""}
	// With mmap, a kill leaves nothing in /dev/shm.
	for _, setting := range append([]string{"dynamic_shared_memory_type=mmap", "max_connections=300"}, p.settings...) {
		args = append(args, "-c", setting)
	}
	server, exited := p.command("postgres", args...), make(chan struct{})
	server.Stdout, server.Stderr = log, log
	p.must(server.Start())
	go func() {
		_ = server.Wait()
		close(exited)
	}()
	p.process, p.exited = server, exited
}

// PID returns the process id of the current run's first process, whose children do the work.
func (p *Postgres) PID() int { return p.process.Process.Pid }

// Running reports whether the server that was last started is still there.
func (p *Postgres) Running() bool {
	select {
	case <-p.exited:
		return false
	default:
		return p.process != nil
	}
}

// signalAll stops the first process meanwhile, so that it starts no other. Each child has its own process group.
func (p *Postgres) signalAll(signal syscall.Signal) {
	if !p.Running() {
		return
	}
	_ = p.process.Process.Signal(syscall.SIGSTOP)
	children, _ := (&process.Process{Pid: int32(p.PID())}).Children()
	for _, child := range children {
		_ = child.SendSignal(signal)
	}
	_ = p.process.Process.Signal(signal)
}

// Freeze is SIGSTOP for every process of the server, until Thaw.
func (p *Postgres) Freeze() { p.signalAll(syscall.SIGSTOP) }

// Thaw ends Freeze.
func (p *Postgres) Thaw() { p.signalAll(syscall.SIGCONT) }

// Kill is kill -9 for every process of the server.
func (p *Postgres) Kill() {
	if p.signalAll(syscall.SIGKILL); p.process != nil {
		<-p.exited
	}
}

// Stop is a fast shutdown, as in an ordinary restart.
func (p *Postgres) Stop() { p.end(syscall.SIGINT) }

func (p *Postgres) end(signal syscall.Signal) {
	p.t.Helper()
	if p.Thaw(); p.Running() {
		_ = p.process.Process.Signal(signal)
		Until(p.t, "PostgreSQL stops", func() bool { return !p.Running() })
	}
}

func (p *Postgres) remove() {
	p.end(syscall.SIGQUIT)
	if log := p.Log(); p.t.Failed() {
		p.t.Logf("the end of the log of PostgreSQL:\n%s", log[max(0, len(log)-3000):])
	}
	_ = os.RemoveAll(p.dir)
}

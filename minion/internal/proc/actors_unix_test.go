//go:build unix

package proc

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"sync"
	"syscall"
	"time"
)

func isAlive(pid int) bool {
	p, err := readProcess(pid)
	return err == nil && !p.zombie
}

func killPID(pid int) { _ = syscall.Kill(pid, syscall.SIGKILL) }

func shell(script string, args ...string) Command {
	return Command{Argv: append([]string{"/bin/sh", "-c", script, "sh"}, args...)}
}

func actOnThisSystem(role string, args []string) {
	tree := NewRunner(Options{KillGrace: shortGrace}).NewTree("job")
	switch role {
	case "run": // SCRIPT: a minion that prints one command's output
		_, err := tree.Run(context.Background(), Command{Argv: []string{"true"}})
		must(err)
		signal.Ignore(syscall.SIGUSR2)
		result, err := tree.Run(context.Background(), shell(args[0]))
		must(err)
		os.Stdout.Write(result.Stdout.Data)
	case "busy":
		playBusyMinion()
	case "before-exec":
		// One child is a zombie at the exec, and one ends after it.
		zombie, late := exec.Command("true"), exec.Command("sleep", "0.1")
		must(errors.Join(zombie.Start(), late.Start()))
		for isAlive(zombie.Process.Pid) {
			time.Sleep(time.Millisecond)
		}
		argv := actor("after-exec")
		must(syscall.Exec(argv[0], argv, os.Environ()))
	case "after-exec":
		StartReaper()
		awaitNoChildren()
	case "breed": // mortal or deaf
		if args[0] == "deaf" {
			signal.Ignore(syscall.SIGTERM)
		}
		for range 500 {
			pid, err := syscall.ForkExec("/bin/sleep", []string{"sleep", "20"}, &syscall.ProcAttr{Sys: &syscall.SysProcAttr{Setsid: true}})
			must(err)
			fmt.Println("pid", pid)
		}
		time.Sleep(time.Hour)
	case "powerless":
		playPowerlessMinion(tree)
	case "unit": // STAGE: a daemon under systemd that has run one job
		StartReaper()
		if stage(args[0]).progress() == 0 {
			playMinion(args[0])
		}
		time.Sleep(time.Hour)
	default:
		panic("no role " + role)
	}
}

// playBusyMinion runs 1,000 jobs that each leave an orphan.
func playBusyMinion() {
	StartReaper()
	runner := NewRunner(Options{})
	var workers sync.WaitGroup
	for worker := range 50 {
		workers.Go(func() {
			for range 20 {
				tree := runner.NewTree("job")
				result, err := tree.Run(context.Background(), shell(`: & exit $1`, fmt.Sprint(worker)))
				if err != nil || result.ExitCode != worker {
					panic(fmt.Sprint("want status ", worker, ", got ", result, err))
				}
				tree.Close()
			}
		})
	}
	workers.Wait()
	awaitNoChildren()
	fmt.Println("pid", os.Getpid())
}

// awaitNoChildren returns when this process has no child, dead or alive.
func awaitNoChildren() {
	for {
		table, err := processTable()
		must(err)
		if !slices.ContainsFunc(table, func(p process) bool { return p.parent == os.Getpid() }) {
			return
		}
		time.Sleep(time.Millisecond)
	}
}

// playPowerlessMinion gives up root after it starts a command, so that its
// signals do as little as they do to a process stuck in the kernel.
func playPowerlessMinion(tree *Tree) {
	ctx, cancel := context.WithCancel(context.Background())
	command := shell("echo stuck; exec sleep 60")
	command.Live = writerFunc(func() {
		must(syscall.Setuid(65534))
		cancel()
	})
	result, err := tree.Run(ctx, command)
	must(err)
	fmt.Printf("%q %d %v %v", result.Stdout.Data, result.ExitCode, result.Ending == Cancelled, result.Survivors)
}

type writerFunc func()

func (f writerFunc) Write(data []byte) (int, error) {
	f()
	return len(data), nil
}

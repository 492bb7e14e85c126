package proc

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"time"
)

// act plays a role in a process of its own.
func act(role string, args []string) {
	time.AfterFunc(2*patience, func() { os.Exit(99) })
	switch role {
	case "say": // STDOUT STDERR STATUS
		fmt.Print(args[0])
		fmt.Fprint(os.Stderr, args[1])
		os.Exit(number(args[2]))
	case "args":
		fmt.Printf("%q", args)
	case "env":
		for _, entry := range os.Environ() {
			fmt.Println(entry)
		}
	case "pwd":
		dir, _ := os.Getwd()
		fmt.Print(dir)
	case "copy":
		_, err := io.Copy(os.Stdout, os.Stdin)
		must(err)
	case "flood": // MEBIBYTES
		block := bytes.Repeat([]byte("x"), 1<<20)
		for range number(args[0]) {
			os.Stdout.Write(block)
		}
		os.Exit(7)
	case "idle":
		fmt.Println("pid", os.Getpid())
		time.Sleep(time.Hour)
	case "fork": // ROLE ARG...: starts it with the same pipes, and exits
		inherit(args)
	case "family":
		inherit([]string{"idle"})
		inherit([]string{"fork", "idle"})
		act("idle", nil)
	case "daemon": // STAGE
		playDaemon(args[0])
	case "service": // STAGE
		playService(stage(args[0]))
	case "minion": // STAGE: starts a daemon in a job, and exits
		playMinion(args[0])
	case "leaver": // STAGE: exits while a command runs
		playLeaver(stage(args[0]))
	default:
		actOnThisSystem(role, args)
	}
}

func inherit(args []string) {
	argv := actor(args[0], args[1:]...)
	command := exec.Command(argv[0], argv[1:]...)
	command.Stdin, command.Stdout, command.Stderr = os.Stdin, os.Stdout, os.Stderr
	must(command.Start())
}

// playDaemon writes to both streams without pause, and dies if it cannot.
func playDaemon(dir string) {
	block := append(bytes.Repeat([]byte("."), 16<<10), '\n')
	for {
		for _, stream := range []*os.File{os.Stdout, os.Stderr} {
			_, err := stream.Write(block)
			must(err)
		}
		progress, err := os.OpenFile(filepath.Join(dir, "progress"), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
		if err != nil {
			return
		}
		_, _ = progress.WriteString(".")
		progress.Close()
	}
}

// playService is an init script whose daemon keeps the pipes.
func playService(s stage) {
	inherit([]string{"daemon", string(s)})
	for s.progress() == 0 {
		time.Sleep(time.Millisecond)
	}
	fmt.Printf("\nexiting at %d\n", time.Now().UnixNano())
	os.Exit(3)
}

func playMinion(dir string) {
	service := actor("service", dir)
	if original := os.Getenv("ORIGINAL"); original != "" {
		// An upgrade takes the program's file away.
		StartReaper()
		must(os.Rename(service[0], service[0]+".old"))
		if os.Remove(service[0]+".old") != nil {
			// Windows refuses, so there the file can only be replaced.
			copyProgram(original, service[0])
		}
		service[0] = original
	}
	runner := NewRunner(Options{})
	tree := runner.NewTree("job")
	_, err := tree.Run(context.Background(), Command{Argv: service})
	must(err)
	tree.Close()
	runner.Release()
}

func playLeaver(s stage) {
	runner := NewRunner(Options{})
	go runner.NewTree("job").Run(context.Background(), Command{Argv: actor("daemon", string(s))}) //nolint:errcheck // It never returns.
	for s.progress() == 0 {
		time.Sleep(time.Millisecond)
	}
	runner.Release()
}

func copyProgram(from, to string) {
	program, err := os.ReadFile(from)
	must(err)
	must(os.WriteFile(to, program, 0o755))
}

func number(word string) int {
	n, err := strconv.Atoi(word)
	must(err)
	return n
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

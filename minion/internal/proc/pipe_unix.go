//go:build unix

package proc

import (
	"os"
)

// pipe is the minion's end of a pipe. Closing it interrupts its use.
type pipe struct {
	*os.File
}

func newOutputPipe() (ours *pipe, theirs *os.File, err error) {
	reader, writer, err := os.Pipe()
	return &pipe{reader}, writer, err
}

func newInputPipe() (ours *pipe, theirs *os.File, err error) {
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	return &pipe{writer}, reader, nil
}

// buffered counts the bytes that can be read without waiting.
func (p *pipe) buffered() (count int64) {
	if raw, err := p.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { count = bytesToRead(int(fd)) })
	}
	return count
}

func findCat() (string, error) { return lookPath("cat", "/bin:/usr/bin:"+os.Getenv("PATH"), "") }

// startDrain gives the pipe to cat. That takes far less memory than the minion,
// does not depend on the minion's file, and cannot be mistaken for it.
func (r *Runner) startDrain(source *pipe) error {
	cat, err := findCat()
	if err != nil {
		return err
	}
	_, err = r.spawn(&launch{path: cat, argv: []string{"cat"}, dir: rootDir()}, stdio{source.File})
	return err
}

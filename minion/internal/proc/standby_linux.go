package proc

import (
	"errors"
	"os"
	"strconv"
	"syscall"
	"time"
)

// standbyAfter spares the commands that end at once, which most do, a second process.
const standbyAfter = 50 * time.Millisecond

// standbyScript has a line from the minion on stdin, and the command's output on descriptor 2.
// If stdin ends with no line, the minion has died, and the script becomes the drain.
const standbyScript = `read -r _ || exec "$0" <&2 2>/dev/null`

// standBy keeps a command from dying of SIGPIPE if the minion is killed before it can start a drain.
func (r *Runner) standBy(outputs []*stream) {
	for _, s := range outputs {
		time.AfterFunc(standbyAfter, func() {
			if isClosed(s.done) {
				return
			}
			lifeline, err := r.startStandby(s.source)
			if err != nil {
				// Most often the output has just ended.
				r.log.Debug().Err(err).Msg("a command's output has no standby")
				return
			}
			<-s.done
			_, _ = lifeline.WriteString("\n")
			lifeline.Close()
		})
	}
}

func (r *Runner) startStandby(source *pipe) (lifeline *os.File, err error) {
	cat, err := findCat()
	if err != nil {
		return nil, err
	}
	output, err := reopen(source)
	if err != nil {
		return nil, err
	}
	defer output.Close()
	theirs, lifeline, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	standby := &launch{path: "/bin/sh", argv: []string{"sh", "-c", standbyScript, cat}, dir: rootDir()}
	if _, err := r.spawn(standby, stdio{theirs, nil, output}); err != nil {
		lifeline.Close()
		return nil, err
	}
	return lifeline, nil
}

// reopen gives a second end of a pipe that blocks, as cat expects. A copy would share its mode with ours.
func reopen(source *pipe) (*os.File, error) {
	raw, err := source.SyscallConn()
	if err != nil {
		return nil, err
	}
	var again int
	var openErr error
	err = raw.Control(func(fd uintptr) {
		path := descriptorFolder + "/" + strconv.Itoa(int(fd))
		again, openErr = syscall.Open(path, syscall.O_RDONLY|syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0)
	})
	if err = errors.Join(err, openErr); err != nil {
		return nil, err
	}
	if err := syscall.SetNonblock(again, false); err != nil {
		return nil, errors.Join(err, syscall.Close(again))
	}
	return os.NewFile(uintptr(again), "output"), nil
}

package proc

import (
	"cmp"
	"io"
	"os"
	"sync"
)

// stdio holds a child's first three descriptors. Nil means the null device.
type stdio [3]*os.File

func (files stdio) close() {
	for _, file := range files {
		if file != nil {
			file.Close()
		}
	}
}

// pipes connects the minion to one command.
type pipes struct {
	childEnds stdio
	stdin     *pipe
	// outputs is stdout and then stderr, as far as the command has them.
	outputs []*stream
}

// openPipes makes the pipes that the command needs, and starts to serve them.
func (r *Runner) openPipes(command Command) (_ *pipes, err error) {
	p := &pipes{}
	defer func() {
		if err != nil {
			p.childEnds.close()
			p.finish()
		}
	}()
	if len(command.Stdin) > 0 {
		if p.stdin, p.childEnds[0], err = newInputPipe(); err != nil {
			return nil, err
		}
		go func() {
			// A command is free not to read its input.
			_, _ = p.stdin.Write(command.Stdin)
			p.stdin.Close()
		}()
	}
	if command.Background {
		return p, nil
	}

	live := io.Discard
	if command.Live != nil {
		live = &serialWriter{to: command.Live}
	}
	for fd := 1; fd <= 2; fd++ {
		if fd == 2 && command.MergeStderr {
			p.childEnds[2] = p.childEnds[1]
			break
		}
		var source *pipe
		if source, p.childEnds[fd], err = newOutputPipe(); err != nil {
			return nil, err
		}
		watcher := live
		if fd == 1 && command.QuietStdout {
			watcher = io.Discard
		}
		p.outputs = append(p.outputs, r.startStream(source, cmp.Or(command.MaxOutput, DefaultMaxOutput), watcher))
	}
	return p, nil
}

// finish gives up our ends of the pipes and returns what came through them.
func (p *pipes) finish() (stdout, stderr Output) {
	if p.stdin != nil {
		p.stdin.Close()
	}
	finishStreams(p.outputs)
	var outputs [2]Output
	for i, stream := range p.outputs {
		outputs[i] = stream.output
	}
	return outputs[0], outputs[1]
}

// serialWriter lets two streams share a writer.
type serialWriter struct {
	mu sync.Mutex
	to io.Writer
}

func (w *serialWriter) Write(data []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.to.Write(data)
}

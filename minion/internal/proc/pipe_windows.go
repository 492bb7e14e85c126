package proc

import (
	"crypto/rand"
	"errors"
	"io"
	"os"
	"runtime"
	"sync"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

const pipeCapacity = 64 << 10

// pipe is the minion's end of a pipe, for one reader or writer at a time.
//
// A read of an anonymous pipe cannot be interrupted reliably, so this is a
// named one with overlapped I/O. It waits on events and stays out of Go's
// completion port, which would also get the completions of a drain.
type pipe struct {
	handle windows.Handle
	// changed is signalled when deadline or closing changes.
	changed windows.Handle

	// using is held during a read or write.
	using      sync.Mutex
	overlapped windows.Overlapped

	mu       sync.Mutex
	deadline time.Time
	closing  bool
}

func newOutputPipe() (ours *pipe, theirs *os.File, err error) {
	return newPipe(windows.PIPE_ACCESS_INBOUND, windows.GENERIC_WRITE|windows.FILE_READ_ATTRIBUTES)
}

func newInputPipe() (ours *pipe, theirs *os.File, err error) {
	return newPipe(windows.PIPE_ACCESS_OUTBOUND, windows.GENERIC_READ|windows.FILE_WRITE_ATTRIBUTES)
}

// newPipe takes the one instance of a random name at once, so nobody else can.
func newPipe(direction, theirAccess uint32) (ours *pipe, theirs *os.File, err error) {
	name := `\\.\pipe\brine-output-` + rand.Text()
	server, err := windows.CreateNamedPipe(wide(name), direction|windows.FILE_FLAG_OVERLAPPED|windows.FILE_FLAG_FIRST_PIPE_INSTANCE,
		windows.PIPE_REJECT_REMOTE_CLIENTS, 1, pipeCapacity, pipeCapacity, 0, nil)
	if err != nil {
		return nil, nil, err
	}
	if ours, err = adoptPipe(server); err != nil {
		return nil, nil, err
	}
	client, err := windows.CreateFile(wide(name), theirAccess, 0, nil, windows.OPEN_EXISTING, 0, 0)
	if err != nil {
		ours.Close()
		return nil, nil, err
	}
	return ours, os.NewFile(uintptr(client), name), nil
}

func adoptPipe(handle windows.Handle) (_ *pipe, err error) {
	p := &pipe{handle: handle}
	if p.changed, err = windows.CreateEvent(nil, 0, 0, nil); err == nil {
		p.overlapped.HEvent, err = windows.CreateEvent(nil, 1, 0, nil)
	}
	if err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

func (p *pipe) Read(buffer []byte) (int, error) {
	n, err := p.transfer(windows.ReadFile, buffer)
	if errors.Is(err, windows.ERROR_BROKEN_PIPE) {
		err = io.EOF
	}
	return n, err
}

func (p *pipe) Write(data []byte) (int, error) { return p.transfer(windows.WriteFile, data) }

func (p *pipe) transfer(begin func(windows.Handle, []byte, *uint32, *windows.Overlapped) error, data []byte) (int, error) {
	p.using.Lock()
	defer p.using.Unlock()
	wait, interruption := p.patience()
	if interruption != nil {
		return 0, interruption
	}
	var count uint32
	if err := begin(p.handle, data, &count, &p.overlapped); err != nil && !errors.Is(err, windows.ERROR_IO_PENDING) {
		return 0, err
	}
	for interruption == nil {
		event, err := windows.WaitForMultipleObjects([]windows.Handle{p.overlapped.HEvent, p.changed}, false, wait)
		if event == windows.WAIT_OBJECT_0 {
			break
		}
		if wait, interruption = p.patience(); err != nil {
			interruption = err
		}
	}
	if interruption != nil {
		_ = windows.CancelIoEx(p.handle, &p.overlapped) // It fails if the transfer has just ended.
	}
	err := windows.GetOverlappedResult(p.handle, &p.overlapped, &count, true)
	runtime.KeepAlive(data)
	if errors.Is(err, windows.ERROR_OPERATION_ABORTED) {
		err = interruption
	}
	return int(count), err
}

// patience returns how many milliseconds a transfer may wait, or why it may not.
func (p *pipe) patience() (uint32, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch left := time.Until(p.deadline); {
	case p.closing:
		return 0, os.ErrClosed
	case p.deadline.IsZero():
		return windows.INFINITE, nil
	case left <= 0:
		return 0, os.ErrDeadlineExceeded
	default:
		return uint32(left.Milliseconds()) + 1, nil
	}
}

func (p *pipe) SetReadDeadline(deadline time.Time) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closing {
		return os.ErrClosed
	}
	p.deadline = deadline
	return windows.SetEvent(p.changed)
}

// Close interrupts a read or write. It may be called more than once.
func (p *pipe) Close() {
	p.mu.Lock()
	first := !p.closing
	p.closing = true
	p.mu.Unlock()
	if !first {
		return
	}
	_ = windows.SetEvent(p.changed)
	p.using.Lock()
	defer p.using.Unlock()
	for _, handle := range []windows.Handle{p.handle, p.changed, p.overlapped.HEvent} {
		closeHandle(handle)
	}
}

// buffered counts the bytes that can be read without waiting.
func (p *pipe) buffered() int64 {
	var count uint32
	_, _, _ = kernel32().NewProc("PeekNamedPipe").Call(uintptr(p.handle), 0, 0, 0, uintptr(unsafe.Pointer(&count)), 0)
	return int64(count)
}

var kernel32 = sync.OnceValue(func() *windows.LazyDLL { return windows.NewLazySystemDLL("kernel32.dll") })

//go:build unix

package localsock

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/user"
	"path/filepath"
	"runtime"
	"strconv"
	"syscall"
)

// maxPath is the longest path that fits in a socket address, less its final zero.
const maxPath = len(syscall.RawSockaddrUnix{}.Path) - 1

type listener struct {
	*net.UnixListener
	path string
}

func (l listener) Close() error {
	_ = os.Remove(l.path)
	return l.UnixListener.Close()
}

// Listen replaces whatever is at path. The caller holds the lock on its folder.
func Listen(path string) (net.Listener, error) {
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	address, done, err := shorten(path)
	if err != nil {
		return nil, err
	}
	defer done()
	socket, err := net.ListenUnix("unix", &net.UnixAddr{Name: address, Net: "unix"})
	if err != nil {
		return nil, fmt.Errorf("listen on %s: %w", path, err)
	}
	socket.SetUnlinkOnClose(false)
	if err := os.Chmod(path, 0o600); err != nil {
		return nil, errors.Join(err, socket.Close())
	}
	return listener{socket, path}, nil
}

// Share lets every user connect to the socket at path, or again only its owner.
// The other files of its folder stay private by their own modes.
func Share(path string, shared bool) error {
	socket, folder := fs.FileMode(0o600), fs.FileMode(0o700)
	if shared {
		socket, folder = 0o666, 0o711
	}
	return errors.Join(os.Chmod(path, socket), os.Chmod(filepath.Dir(path), folder))
}

// Dial connects to the daemon that listens at path.
func Dial(ctx context.Context, path string) (net.Conn, error) {
	address, done, err := shorten(path)
	if err != nil {
		return nil, err
	}
	defer done()
	conn, err := new(net.Dialer).DialContext(ctx, "unix", address)
	if errno := syscall.Errno(0); errors.As(err, &errno) {
		return nil, errno
	}
	return conn, err
}

// shorten names a long path through a descriptor of its folder, until done is called.
func shorten(path string) (address string, done func(), err error) {
	if len(path) <= maxPath {
		return path, func() {}, nil
	}
	if runtime.GOOS != "linux" {
		return "", nil, fmt.Errorf("the socket path %s is longer than the system's limit of %d bytes: "+
			"choose a shorter root_dir", path, maxPath)
	}
	dir, err := os.Open(filepath.Dir(path))
	if err != nil {
		return "", nil, err
	}
	return fmt.Sprintf("/proc/self/fd/%d/%s", dir.Fd(), filepath.Base(path)), func() { _ = dir.Close() }, nil
}

// Identify asks the kernel who made a connection that Listen accepted.
func Identify(conn net.Conn) (Caller, error) {
	socket, ok := conn.(*net.UnixConn)
	if !ok {
		return Caller{}, errors.New("not a local connection")
	}
	raw, err := socket.SyscallConn()
	if err != nil {
		return Caller{}, err
	}
	var uid int
	var groups []uint32
	var uidErr error
	if err := raw.Control(func(fd uintptr) { uid, groups, uidErr = peer(int(fd)) }); err != nil || uidErr != nil {
		return Caller{}, errors.Join(err, uidErr)
	}
	caller := Caller{Name: strconv.Itoa(uid), ID: uid, Privileged: uid == 0 || uid == os.Geteuid(), Groups: groups}
	if account, err := user.LookupId(caller.Name); err == nil {
		caller.Name = account.Username
	}
	return caller, nil
}

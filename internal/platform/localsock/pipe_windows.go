package localsock

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"

	"github.com/Microsoft/go-winio"
	"golang.org/x/sys/windows"

	"brine/internal/platform/winacl"
)

func pipeName(path string) string {
	hash := sha256.Sum256([]byte(strings.ToLower(filepath.Clean(path))))
	return fmt.Sprintf(`\\.\pipe\brine-%x`, hash[:12])
}

// Listen makes a pipe that only SYSTEM and administrators can open, and this user if the process is not privileged.
func Listen(path string) (net.Listener, error) {
	self, err := windows.GetCurrentProcessToken().GetTokenUser()
	if err != nil {
		return nil, err
	}
	// Set the owner explicitly: Dial checks it, and the default depends on the host's policy. An administrator's own
	// id would also admit their processes that are not elevated.
	access := "O:BAD:P(A;;GA;;;SY)(A;;GA;;;BA)"
	if user := self.User.Sid.String(); !winacl.Privileged() {
		access = "O:" + user + "D:P(A;;GA;;;SY)(A;;GA;;;BA)(A;;GA;;;" + user + ")"
	}
	listener, err := winio.ListenPipe(pipeName(path), &winio.PipeConfig{SecurityDescriptor: access})
	if err != nil {
		return nil, err
	}
	// The listener holds the name with an instance that nobody serves. Windows
	// refuses this call, but Wine would give that instance to the first caller.
	if unserved, err := os.OpenFile(pipeName(path), os.O_RDWR, 0); err == nil {
		_ = unserved.Close()
	}
	return listener, nil
}

// Share returns an error if asked to share the pipe, since Windows has no Unix groups to authorize by.
func Share(_ string, shared bool) error {
	if shared {
		return errors.New("group_roles works only on Unix: use `ctl login`")
	}
	return nil
}

// Dial connects to the daemon that listens at path.
func Dial(ctx context.Context, path string) (net.Conn, error) {
	conn, err := winio.DialPipeContext(ctx, pipeName(path))
	if err != nil {
		return nil, err
	}
	if err := checkOwner(conn); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return conn, nil
}

// checkOwner refuses a pipe that another user made, as anyone may while the daemon is down.
func checkOwner(conn net.Conn) error {
	pipe, ok := conn.(interface{ Fd() uintptr })
	if !ok {
		return errors.New("not a named pipe")
	}
	descriptor, err := windows.GetSecurityInfo(windows.Handle(pipe.Fd()), windows.SE_KERNEL_OBJECT,
		windows.OWNER_SECURITY_INFORMATION)
	if err != nil {
		return err
	}
	owner, _, err := descriptor.Owner()
	if err != nil {
		return err
	}
	self, err := windows.GetCurrentProcessToken().GetTokenUser()
	if err != nil {
		return err
	}
	if owner != nil && (owner.Equals(self.User.Sid) ||
		owner.IsWellKnown(windows.WinLocalSystemSid) || owner.IsWellKnown(windows.WinBuiltinAdministratorsSid)) {
		return nil
	}
	return fmt.Errorf("the pipe belongs to another user: %w", windows.ERROR_ACCESS_DENIED)
}

// Identify describes who made a connection that Listen accepted. The pipe's
// access list has let in privileged users only.
func Identify(conn net.Conn) (Caller, error) {
	if conn.LocalAddr().Network() != "pipe" {
		return Caller{}, errors.New("not a local connection")
	}
	return Caller{Name: "administrator", Privileged: true}, nil
}

// Package localsock connects programs on one host: over a Unix socket, or on
// Windows a named pipe, whose name comes from the socket's path.
//
// A daemon calls Listen, and Identify on each connection to learn which user made it. A client calls Dial.
package localsock

// Caller is who is at the other end of a connection, as the system reports it.
type Caller struct {
	// Name is the user's name, or the numeric id if it has none.
	Name string
	// ID is the user's number, on Unix.
	ID int
	// Privileged is set for root, an administrator, and the daemon's own user.
	Privileged bool
	// Groups are the ids of the process's groups, on Unix.
	Groups []uint32
}

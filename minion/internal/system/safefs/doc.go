// Package safefs reads and changes the host's files for a minion that runs as root.
//
// The operations take absolute paths; Resolve makes one from a user's text.
// Those that take a context stop when it ends. None opens a FIFO or a device.
package safefs

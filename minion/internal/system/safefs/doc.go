// Package safefs reads and changes the host's files for a minion that runs as root.
//
// The operations take absolute paths; Resolve makes one from a user's text.
// Those that take a context stop when it ends. None opens a FIFO or a device.
// Every replacement of a file goes through package atomicfile.
//
// Choose by who can change the directories on the way:
//
//   - Read, Rewrite, Copy, Remove and the like follow links, as a shell would.
//     ReadConfig and WriteConfig are the same for the system's files in /etc.
//   - Batch.Locate returns a Place, which refuses a link that a user may have
//     planted. It reads, installs and removes one file, and sets its Rights.
//   - OpenFolder and MakeFolder refuse such links too, and return an *os.Root
//     for work on a whole tree.
package safefs

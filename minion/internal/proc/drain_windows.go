package proc

import (
	"errors"
	"os"
	"sync"

	"golang.org/x/sys/windows"
)

// drainArgument makes the minion's program a drain. Windows has no tool like
// cat that reads any bytes for ever in flat memory.
const drainArgument = "--drain-output"

// RunHelper runs a helper process if the arguments ask for one. A program
// passes it os.Args[1:] before it does anything else, and exits if handled.
func RunHelper(args []string) (exitCode int, handled bool) {
	if len(args) != 1 || args[0] != drainArgument {
		return 0, false
	}
	source, err := adoptPipe(windows.Stdin)
	if err != nil {
		return 1, true
	}
	discard(source)
	return 0, true
}

// ownImage is a handle to the running program's file. That file cannot be
// deleted, but an upgrade renames it, and the handle follows it.
var ownImage = sync.OnceValue(func() windows.Handle {
	path, _ := os.Executable()
	const share = windows.FILE_SHARE_READ | windows.FILE_SHARE_WRITE | windows.FILE_SHARE_DELETE
	handle, _ := windows.CreateFile(wide(path), windows.FILE_READ_ATTRIBUTES, share, nil, windows.OPEN_EXISTING, 0, 0)
	return handle
})

// ownPaths lists where the running program is now, and where it started from.
func ownPaths() (paths []string) {
	buffer := make([]uint16, windows.MAX_LONG_PATH)
	if _, err := windows.GetFinalPathNameByHandle(ownImage(), &buffer[0], uint32(len(buffer)), 0); err == nil {
		paths = append(paths, windows.UTF16ToString(buffer))
	}
	if path, err := os.Executable(); err == nil {
		paths = append(paths, path)
	}
	return paths
}

// OwnImage returns where the running program's file is now, or "" if that is not known.
func OwnImage() string {
	if paths := ownPaths(); len(paths) > 0 {
		return paths[0]
	}
	return ""
}

func (r *Runner) startDrain(source *pipe) error {
	failure := errors.New("cannot find the minion's program")
	for _, path := range ownPaths() {
		drain := &launch{path: path, argv: []string{path}, commandLine: "brine-drain " + drainArgument, dir: rootDir()}
		if _, failure = r.spawnWithHandles(drain, [3]windows.Handle{source.handle}); failure == nil {
			break
		}
	}
	return failure
}

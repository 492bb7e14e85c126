//go:build unix

package proc

import (
	"os"
	"os/signal"
	"strconv"
	"syscall"
)

// maxBlindDescriptor bounds the descriptors tried where they cannot be listed.
const maxBlindDescriptor = 1 << 16

// closeDescriptorsOnExec keeps from children the descriptors that the minion
// was started with. Those that Go opens are marked already.
func closeDescriptorsOnExec() {
	if entries, err := os.ReadDir(descriptorFolder); err == nil {
		for _, entry := range entries {
			if fd, err := strconv.Atoi(entry.Name()); err == nil && fd > syscall.Stderr {
				syscall.CloseOnExec(fd)
			}
		}
		return
	}
	for fd := syscall.Stderr + 1; fd < maxBlindDescriptor; fd++ {
		syscall.CloseOnExec(fd)
	}
}

// catchIgnoredSignals turns signals that are ignored, as under nohup, into ones
// that are caught and dropped. To the minion it is all one, but exec resets a
// caught signal and passes on an ignored one.
//
// The mask names signals to take besides those that package signal knows of.
func catchIgnoredSignals(mask uint64) {
	for number := syscall.Signal(1); number < 32; number++ {
		if signal.Ignored(number) || mask&(1<<(number-1)) != 0 {
			signal.Notify(make(chan os.Signal, 1), number)
		}
	}
}

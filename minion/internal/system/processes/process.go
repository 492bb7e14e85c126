// Package processes finds the host's processes, describes them and signals them.
//
// A Selection chooses processes by name, command line or user. Find describes one by its id. For the processes that
// a job itself starts, see package proc.
//
// gopsutil's process package is used only on BSD and macOS. When the program starts it would read /proc/stat on
// Linux, and change privileges on Windows.
package processes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"

	"brine/internal/language/pyregexp"
)

// maxSignal is the highest number that any system has for a signal.
const maxSignal = 128

var errEmptyPattern = errors.New("the pattern is empty, and would match every process: give part of a name")

// Process is what is known of a process. Times are in seconds, and sizes in bytes.
type Process struct {
	PID, Parent, Threads, Nice    int
	Name, UID, Status, Exe, Cwd   string
	Args                          []string
	Created, UserTime, SystemTime float64
	RSS, VMS                      uint64
}

// PIDs returns the ids of all processes, sorted.
func PIDs(ctx context.Context) ([]int, error) { return listPIDs(ctx) }

// Find describes one process.
func Find(ctx context.Context, pid int) (Process, error) {
	read, err := processReader(ctx)
	if err != nil {
		return Process{}, err
	}
	found, err := read(pid)
	if err != nil {
		return Process{}, fmt.Errorf("there is no process %d, or it is hidden: %w", pid, err)
	}
	return found, nil
}

// Matcher tests the name or the command line of a process.
type Matcher func(text string) (bool, error)

// Regexp matches a regular expression in Python's syntax.
func Regexp(source string) (Matcher, error) {
	if strings.TrimSpace(source) == "" {
		return nil, errEmptyPattern
	}
	pattern, err := pyregexp.Compile(source, 0)
	if err != nil {
		return nil, err
	}
	return pattern.Search, nil
}

// Substring matches a part of the text.
func Substring(part string) (Matcher, error) {
	if strings.TrimSpace(part) == "" {
		return nil, errEmptyPattern
	}
	return func(text string) (bool, error) { return strings.Contains(text, part), nil }, nil
}

// Selection picks processes. Its zero value picks all.
type Selection struct {
	Matches Matcher
	// Full matches the command line, where there is one, in place of the name.
	Full bool
	UID  string
}

// Each visits a process as soon as it is read, which leaves the least time for
// its id to pass to another.
func (s Selection) Each(ctx context.Context, visit func(Process)) error {
	read, err := processReader(ctx)
	if err != nil {
		return err
	}
	pids, err := listPIDs(ctx)
	if err != nil {
		return err
	}
	for _, pid := range pids {
		if err := ctx.Err(); err != nil {
			return err
		}
		found, gone := read(pid)
		if gone != nil || s.UID != "" && s.UID != found.UID {
			continue
		}
		text, matched := found.Name, true
		if s.Full && len(found.Args) > 0 {
			text = strings.Join(found.Args, " ")
		}
		if s.Matches != nil {
			if matched, err = s.Matches(text); err != nil {
				return err
			}
		}
		if matched {
			visit(found)
		}
	}
	return nil
}

// ParseSignal reads a number, or a name such as HUP or SIGHUP.
func ParseSignal(word string) (syscall.Signal, error) {
	if number, err := strconv.Atoi(word); err == nil && number >= 0 && number <= maxSignal {
		return syscall.Signal(number), nil
	}
	if signal := signalNumber("SIG" + strings.TrimPrefix(strings.ToUpper(word), "SIG")); signal != 0 {
		return signal, nil
	}
	return 0, fmt.Errorf("%.40q is not a signal on this system: give a number or a name, such as 15 or TERM", word)
}

// Kill calls send for each selected process except this one. If one cannot be signalled, it goes on to the rest.
func (s Selection) Kill(ctx context.Context, send func(pid int) error) (killed []int, err error) {
	var refusal error
	err = s.Each(ctx, func(found Process) {
		if found.PID == os.Getpid() || found.PID <= 0 {
			return
		}
		if err := send(found.PID); err == nil {
			killed = append(killed, found.PID)
		} else if !errors.Is(err, os.ErrProcessDone) {
			refusal = fmt.Errorf("cannot signal process %d: %w", found.PID, err)
		}
	})
	if err = cmp.Or(err, refusal); err != nil && killed != nil {
		err = fmt.Errorf("%w; these were signalled: %v", err, killed)
	}
	return killed, err
}

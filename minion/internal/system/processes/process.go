package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

// maxSignal is the highest number that any system has for a signal.
const maxSignal = 128

var errEmptyPattern = errors.New("the pattern is empty, and would match every process: give part of a name")

// sendSignal is a variable so that tests can confine it to their own processes.
var sendSignal = signalProcess

// process is what is known of a process. Times are in seconds, sizes in bytes.
type process struct {
	pid, parent, threads, nice    int
	name, uid, status, exe, cwd   string
	args                          []string
	created, userTime, systemTime float64
	rss, vms                      uint64
}

type matcher func(text string) (bool, error)

func substringMatcher(part string) (matcher, error) {
	if strings.TrimSpace(part) == "" {
		return nil, errEmptyPattern
	}
	return func(text string) (bool, error) { return strings.Contains(text, part), nil }, nil
}

// selection picks processes. Its zero value picks all.
type selection struct {
	matches matcher
	// full matches the command line, where there is one, in place of the name.
	full bool
	uid  string
}

// each visits a process as soon as it is read, which leaves the least time for
// its id to pass to another.
func (s selection) each(ctx context.Context, visit func(process)) error {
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
		if gone != nil || s.uid != "" && s.uid != found.uid {
			continue
		}
		text, matched := found.name, true
		if s.full && len(found.args) > 0 {
			text = strings.Join(found.args, " ")
		}
		if s.matches != nil {
			if matched, err = s.matches(text); err != nil {
				return err
			}
		}
		if matched {
			visit(found)
		}
	}
	return nil
}

// kill signals the selected processes, but never this one. A process that
// refuses does not spare the rest.
func (s selection) kill(ctx context.Context, signal syscall.Signal) (killed []int, err error) {
	var refusal error
	err = s.each(ctx, func(found process) {
		if found.pid == os.Getpid() || found.pid <= 0 {
			return
		}
		if err := sendSignal(found.pid, signal); err == nil {
			killed = append(killed, found.pid)
		} else if !errors.Is(err, os.ErrProcessDone) {
			refusal = fmt.Errorf("cannot signal process %d: %w", found.pid, err)
		}
	})
	if err = cmp.Or(err, refusal); err != nil && killed != nil {
		err = fmt.Errorf("%w; these were signalled: %v", err, killed)
	}
	return killed, err
}

// checkPID refuses the numbers that kill(2) takes for groups or for all, and
// those that would wrap around to them.
func checkPID(pid int64) (int, error) {
	if pid < 1 || pid > math.MaxInt32 {
		return 0, fmt.Errorf("pid must be from 1 to %d, the id of one process", math.MaxInt32)
	}
	return int(pid), nil
}

// parseSignal reads a number, or a name such as HUP or SIGHUP.
func parseSignal(word string) (syscall.Signal, error) {
	if number, err := strconv.Atoi(word); err == nil && number >= 0 && number <= maxSignal {
		return syscall.Signal(number), nil
	}
	if signal := signalNumber("SIG" + strings.TrimPrefix(strings.ToUpper(word), "SIG")); signal != 0 {
		return signal, nil
	}
	return 0, fmt.Errorf("%.40q is not a signal on this system: give a number or a name, such as 15 or TERM", word)
}

// busiest returns the processes by the CPU time they use in an interval, most first.
func busiest(ctx context.Context, seconds float64) ([]process, error) {
	spent := map[int]float64{}
	if err := (selection{}).each(ctx, func(p process) { spent[p.pid] = p.userTime + p.systemTime }); err != nil {
		return nil, err
	}
	if err := pause(ctx, seconds); err != nil {
		return nil, err
	}
	var all []process
	err := selection{}.each(ctx, func(p process) {
		spent[p.pid] = p.userTime + p.systemTime - spent[p.pid]
		all = append(all, p)
	})
	slices.SortStableFunc(all, func(a, b process) int { return cmp.Compare(spent[b.pid], spent[a.pid]) })
	return all, err
}

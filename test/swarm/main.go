// Command swarm runs thousands of real minions in a few processes, each with its
// own key, journal, session and connections.
//
//	swarm -master HOST:PORT -n N -prefix ID
//
// They are named ID1 to IDN, and run real jobs on this host as this user.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/rs/zerolog"
	"golang.org/x/sync/errgroup"

	"brine/internal/config"
	"brine/internal/platform/logging"
	"brine/jobs"
	"brine/minion"
)

const (
	// perProcess fits in 20,000 descriptors, at five for each minion.
	perProcess = 3000
	maxMinions = 200_000
)

type options struct {
	master, prefix, dir, token string
	count, first               int
}

func main() {
	var o options
	flag.StringVar(&o.master, "master", "", "the master's request port, as `HOST:PORT`; or those of a cluster, with commas between")
	flag.IntVar(&o.count, "n", 100, "how many minions")
	flag.StringVar(&o.prefix, "prefix", "swarm", "what their `ID`s begin with")
	flag.StringVar(&o.dir, "dir", "", "keep their keys and journals in `DIR`, and not in a temporary folder")
	flag.StringVar(&o.token, "token", "", "a join `TOKEN`")
	flag.IntVar(&o.first, "worker-from", 0, "used by the swarm for its own processes")
	flag.Parse()
	settings, err := o.settings()
	if err != nil {
		fmt.Fprintln(os.Stderr, "swarm:", err)
		os.Exit(64)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	if o.first > 0 {
		err = o.work(ctx, settings)
	} else {
		err = o.lead(ctx)
	}
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "swarm:", err)
		os.Exit(1)
	}
}

func (o options) settings() (config.Minion, error) {
	settings := config.DefaultMinion()
	settings.Masters, settings.JoinToken = strings.Split(o.master, ","), o.token
	lacksPort := func(address string) bool {
		host, port, err := net.SplitHostPort(address)
		if err == nil {
			_, err = strconv.ParseUint(port, 10, 16)
		}
		return err != nil || host == ""
	}
	switch {
	case slices.ContainsFunc(settings.Masters, lacksPort) || flag.NArg() > 0:
		return settings, errors.New("usage: swarm -master HOST:PORT -n N -prefix ID")
	case o.count < 1 || o.count > maxMinions:
		return settings, fmt.Errorf("-n must be from 1 to %d", maxMinions)
	}
	_, err := jobs.ParseMinionID(o.prefix + strconv.Itoa(o.count))
	return settings, err
}

// lead starts the processes that hold the minions, and waits for them.
func (o options) lead(ctx context.Context) (err error) {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	if o.dir == "" {
		if o.dir, err = os.MkdirTemp("", "brine-swarm-"); err != nil {
			return err
		}
		defer os.RemoveAll(o.dir)
	}
	workers, ctx := errgroup.WithContext(ctx)
	for first := 1; first <= o.count; first += perProcess {
		workers.Go(func() error {
			worker := exec.CommandContext(ctx, self, "-master", o.master, "-prefix", o.prefix, "-dir", o.dir, "-token", o.token,
				"-n", strconv.Itoa(min(perProcess, o.count-first+1)), "-worker-from", strconv.Itoa(first))
			worker.Stderr = os.Stderr
			// A worker ends with its input, and so also when this process is killed.
			input, err := worker.StdinPipe()
			if err != nil {
				return err
			}
			worker.Cancel = input.Close
			if err := worker.Run(); ctx.Err() == nil {
				return fmt.Errorf("a process of the swarm ended: %w", err)
			}
			return nil
		})
	}
	return workers.Wait()
}

func (o options) work(ctx context.Context, settings config.Minion) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		stop()
	}()
	dir, err := filepath.Abs(o.dir)
	if err != nil {
		return err
	}
	// One collector serves thousands here, and would stall them all at once as no real fleet does.
	debug.SetGCPercent(300)
	log := logging.Throttled(logging.New(os.Stderr, zerolog.WarnLevel))
	minions, ctx := errgroup.WithContext(ctx)
	for number := o.first; number < o.first+o.count && ctx.Err() == nil; number++ {
		own := settings
		own.ID = o.prefix + strconv.Itoa(number)
		own.RootDir = filepath.Join(dir, own.ID)
		// One at a time, or each would hold a thread while it waits for the disk.
		serve, err := minion.Open(ctx, own, log.With().Str("id", own.ID).Logger())
		if err != nil {
			stop()
			return errors.Join(fmt.Errorf("%s: %w", own.ID, err), minions.Wait())
		}
		minions.Go(serve)
	}
	return minions.Wait()
}

package rig

import (
	"fmt"
	"net"
	"strconv"
	"sync"
	"time"
)

// Relay is a network between minions and their master that can be made to fail.
// It has the master's two ports on another loopback address, since a minion
// learns the publish port from the master.
type Relay struct {
	host string

	mu    sync.Mutex
	conns map[net.Conn]struct{}
	// flowing is nil unless the relay is silent, and is closed when that ends.
	flowing chan struct{}
	delay   time.Duration
	rate    int
	closed  bool
}

func newRelay(t T, host string) *Relay {
	r := &Relay{host: host, conns: map[net.Conn]struct{}{}}
	t.Cleanup(func() {
		r.change(func() { r.closed = true })
		r.Cut()
		r.Resume()
	})
	return r
}

// NewRelay listens on host, or returns an error if this system lacks that loopback address.
func (f *Fleet) NewRelay(host string) (*Relay, error) {
	r := newRelay(f.T, host)
	for _, port := range []int{f.RetPort, f.PublishPort} {
		listener, err := net.Listen("tcp", net.JoinHostPort(host, strconv.Itoa(port)))
		if err != nil {
			return nil, err
		}
		f.T.Cleanup(func() { _ = listener.Close() })
		go r.accept(listener, net.JoinHostPort(f.Host, strconv.Itoa(port)))
	}
	return r, nil
}

// Config is the line that sends a minion through the relay.
func (r *Relay) Config() string { return fmt.Sprintf("master: '%s'", r.host) }

// Cut closes every connection. New ones work.
func (r *Relay) Cut() {
	r.change(func() {
		for conn := range r.conns {
			_ = conn.Close()
		}
		clear(r.conns)
	})
}

// Silence lets nothing through, not even the end of a connection, until Resume.
func (r *Relay) Silence() {
	r.change(func() {
		if r.flowing == nil {
			r.flowing = make(chan struct{})
		}
	})
}

// Resume ends a silence, and delivers what it held up.
func (r *Relay) Resume() {
	r.change(func() {
		if r.flowing != nil {
			close(r.flowing)
			r.flowing = nil
		}
	})
}

// Delay holds up everything that passes.
func (r *Relay) Delay(delay time.Duration) { r.change(func() { r.delay = delay }) }

// Throttle lets that many bytes a second pass each way on a connection, or with 0 any number.
func (r *Relay) Throttle(rate int) { r.change(func() { r.rate = rate }) }

func (r *Relay) change(apply func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	apply()
}

func (r *Relay) accept(listener net.Listener, master string) {
	for {
		near, err := listener.Accept()
		if err != nil {
			return
		}
		far, err := net.Dial("tcp", master)
		if err != nil {
			_ = near.Close()
			continue
		}
		r.change(func() {
			r.conns[near], r.conns[far] = struct{}{}, struct{}{}
			if r.closed {
				_ = near.Close()
			}
		})
		go r.pass(near, far)
		go r.pass(far, near)
	}
}

func (r *Relay) pass(from, to net.Conn) {
	defer r.change(func() {
		_, _ = from.Close(), to.Close()
		delete(r.conns, from)
	})
	buffer := make([]byte, 32<<10)
	for {
		n, readErr := from.Read(buffer)
		r.mu.Lock()
		flowing, delay := r.flowing, r.delay
		if r.rate > 0 {
			delay += time.Duration(n) * time.Second / time.Duration(r.rate)
		}
		r.mu.Unlock()
		if time.Sleep(delay); flowing != nil {
			<-flowing
		}
		if _, err := to.Write(buffer[:n]); err != nil || readErr != nil {
			return
		}
	}
}

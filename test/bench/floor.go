//go:build unix

package main

import (
	"io"
	"net"
	"os"
	"strconv"
	"sync"
	"time"

	"brine/test/rig"
)

// The floor is the least that a ping can cost: on one TCP connection for each
// peer, a job out, a result back and an acknowledgement, with no work on them.
const (
	floorJob    = 150
	floorResult = 100
	floorAck    = 20
	// floorPerProcess is the swarm's.
	floorPerProcess = 3000
)

type floor struct {
	*bench
	conns   []net.Conn
	results sync.WaitGroup
}

func (b *bench) startFloor(peers int) *floor {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	self, selfErr := os.Executable()
	if err != nil || selfErr != nil {
		b.Fatalf("%v %v", err, selfErr)
	}
	defer listener.Close()
	f := &floor{bench: b}
	for left := peers; left > 0; left -= floorPerProcess {
		rig.Begin(b, "", self, "-floor-peers", listener.Addr().String(), "-swarm", strconv.Itoa(min(left, floorPerProcess)))
	}
	defer time.AfterFunc(rig.Patience, func() { _ = listener.Close() }).Stop()
	for range peers {
		conn, err := listener.Accept()
		if err != nil {
			b.Fatalf("the floor's peers did not connect: %v", err)
		}
		b.Cleanup(func() { _ = conn.Close() })
		f.conns = append(f.conns, conn)
		go f.serve(conn)
	}
	return f
}

func (f *floor) serve(conn net.Conn) {
	buffer := make([]byte, floorResult)
	for {
		if _, err := io.ReadFull(conn, buffer); err != nil {
			return
		}
		// A failure shows at the next round's write.
		_, _ = conn.Write(buffer[:floorAck])
		f.results.Done()
	}
}

func (f *floor) round() time.Duration {
	job := make([]byte, floorJob)
	return timed(func() {
		f.results.Add(len(f.conns))
		for _, conn := range f.conns {
			if _, err := conn.Write(job); err != nil {
				f.Fatalf("the floor lost a peer: %v", err)
			}
		}
		f.results.Wait()
	})
}

func (b *bench) runFloorPeers(address string) {
	var peers sync.WaitGroup
	for range b.swarmSize {
		conn, err := net.Dial("tcp", address)
		if err != nil {
			b.Fatalf("%v", err)
		}
		peers.Go(func() {
			buffer := make([]byte, floorJob)
			for err == nil {
				if _, err = io.ReadFull(conn, buffer); err == nil {
					_, err = conn.Write(buffer[:floorResult])
				}
				if err == nil {
					_, err = io.ReadFull(conn, buffer[:floorAck])
				}
			}
		})
	}
	peers.Wait()
}

// Package proto defines what master and minion say to each other: the
// messages, their limits, and a codec that is safe on hostile input.
// docs/internals/protocol.md describes the whole exchange.
//
// To send a Message, call Encode and write its Envelope before its body; Decode reads both. To add a message, give it
// a new Kind, a Kind method and a validate method, and make Decode know the kind.
package proto

import "time"

// Version is the version of the wire protocol. New fields and new kinds of
// message do not change it, since a reader skips those that it does not know.
const Version = 1

// Limits on size and number.
const (
	// MaxHandshakeFrame bounds a frame from a peer that has not proved who it is.
	MaxHandshakeFrame = 4 << 10
	// MaxFrame bounds every later frame.
	MaxFrame = 64 << 10
	// ChunkSize is the most that one record carries. A larger message is cut up.
	ChunkSize = 60 << 10
	// Window is how much of a large message may be sent before the receiver grants more credit.
	Window = 16 * ChunkSize
	// MaxMessage bounds a whole message.
	MaxMessage = 256 << 20
	// MaxReturn bounds a return value, and leaves room for the rest of its message.
	MaxReturn = MaxMessage - 8<<20
	// MaxGrains bounds a minion's packed grains.
	MaxGrains = 2 << 20
	// MaxLabel bounds short texts that a peer chooses, such as its version.
	MaxLabel = 256
	// MaxFields bounds the fields and list members of one message.
	MaxFields = 1 << 18
	// MaxInFlight bounds the requests of one minion that await their replies.
	MaxInFlight = 256
	// MaxQueued bounds the messages that wait to be written to one connection.
	MaxQueued = 1 << 15
	// MaxOpenJobs bounds the jobs that the master has open for one minion.
	MaxOpenJobs = 10_000
	// MaxHeldJobs bounds the jobs that a minion holds, including those that it started itself.
	MaxHeldJobs = 2 * MaxOpenJobs
)

// Limits on time.
const (
	// HandshakeTimeout bounds each of two phases of a handshake: before it is queued, and after it leaves the queue.
	HandshakeTimeout = 15 * time.Second
	// MaxHandshakeWait is how long a handshake may wait for its turn at a busy master.
	MaxHandshakeWait = 45 * time.Second
	// PendingInterval is how often the master repeats that a key is still pending.
	PendingInterval = 10 * time.Second
	// ProbeTimeout is how long a minion has to show that it is alive when
	// another process attaches with its key.
	ProbeTimeout = 3 * time.Second
	// MinTransferRate, in bytes a second, is the slowest that a large message may
	// arrive while others wait for the memory that the master holds for it.
	MinTransferRate = 16 << 10
)

// SilenceLimit is how long a peer with the given heartbeat interval may say
// nothing: two missed heartbeats and a margin.
func SilenceLimit(heartbeat time.Duration) time.Duration { return heartbeat * 5 / 2 }

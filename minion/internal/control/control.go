// Package control is how commands on the host talk to the running minion: one
// MessagePack request over its local socket, and one or two replies.
package control

import (
	"context"
	"errors"
	"io"
	"net"
	"sync"
	"time"

	"github.com/vmihailenco/msgpack/v5"

	"brine/internal/platform/localsock"
	"brine/jobs"
)

const (
	maxRequest     = 2 * jobs.MaxWordBytes
	requestTimeout = 10 * time.Second
	replyTimeout   = time.Minute
	// maxCallers caps the commands that are connected at once.
	maxCallers  = 1024
	lastReplies = 500 * time.Millisecond
	acceptRetry = 100 * time.Millisecond
)

// Action is what a request asks for.
type Action string

// The actions.
const (
	// Call runs a function.
	Call Action = "call"
	// Outcome asks a restarted minion for the result of the job that restarted it.
	Outcome Action = "outcome"
	// RestartWhenIdle asks for a restart once no job is running.
	RestartWhenIdle Action = "restart_when_idle"
)

// Request is from a command to the minion.
type Request struct {
	Action Action    `msgpack:"action"`
	Call   jobs.Call `msgpack:"call"`
	Job    jobs.Key  `msgpack:"job"`
}

// Reply is from the minion. The first reply to a Call has only Job.
type Reply struct {
	Job    jobs.Key     `msgpack:"job"`
	Result *jobs.Result `msgpack:"result,omitempty"`
	Error  string       `msgpack:"error,omitempty"`
}

// Handler answers one request. Its context ends if the caller goes away.
type Handler func(ctx context.Context, caller string, request Request, reply func(Reply))

// Serve answers until listener is closed. It then gives the last replies a moment, and hangs up.
func Serve(listener net.Listener, handle Handler) {
	var handlers sync.WaitGroup
	closing, hangUp := context.WithCancel(context.Background())
	defer hangUp()
	defer func() {
		done := make(chan struct{})
		go func() {
			handlers.Wait()
			close(done)
		}()
		select {
		case <-done:
		case <-time.After(lastReplies):
		}
	}()
	places := make(chan struct{}, maxCallers)
	for {
		places <- struct{}{}
		conn, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil {
			<-places
			time.Sleep(acceptRetry)
			continue
		}
		handlers.Go(func() {
			defer func() { <-places }()
			defer context.AfterFunc(closing, func() { _ = conn.Close() })()
			serve(conn, handle)
		})
	}
}

func serve(conn net.Conn, handle Handler) {
	defer conn.Close()
	reply := func(message Reply) {
		_ = conn.SetWriteDeadline(time.Now().Add(replyTimeout))
		// A failure means that the caller has gone.
		_ = send(conn, message)
	}
	caller, err := localsock.Identify(conn)
	if err != nil || !caller.Privileged {
		reply(Reply{Error: "only root and the minion's own user may use it"})
		return
	}
	_ = conn.SetReadDeadline(time.Now().Add(requestTimeout))
	var request Request
	if err := msgpack.NewDecoder(io.LimitReader(conn, maxRequest)).Decode(&request); err != nil {
		reply(Reply{Error: "the request is malformed or too large"})
		return
	}
	_ = conn.SetReadDeadline(time.Time{})
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	go func() {
		_, _ = conn.Read(make([]byte, 1))
		cancel()
	}()
	handle(ctx, caller.Name, request, reply)
}

func send[Message Request | Reply](conn net.Conn, message Message) error {
	data, err := msgpack.Marshal(&message)
	if err == nil {
		_, err = conn.Write(data)
	}
	return err
}

// Conversation is a command's end of one request.
type Conversation struct {
	net.Conn
	decoder *msgpack.Decoder
}

// Ask sends a request to the minion that listens at path.
func Ask(ctx context.Context, path string, request Request) (*Conversation, error) {
	conn, err := localsock.Dial(ctx, path)
	if err != nil {
		return nil, err
	}
	if err := send(conn, request); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return &Conversation{conn, msgpack.NewDecoder(conn)}, nil
}

// Next waits for a reply.
func (c *Conversation) Next() (reply Reply, err error) {
	err = c.decoder.Decode(&reply)
	return reply, err
}

package cluster

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/vmihailenco/msgpack/v5"

	"brine/master/internal/store"
)

const (
	// maxUnsent bounds the bytes of the messages that wait for the database. More are dropped.
	maxUnsent       = 32 << 20
	messageOverhead = 64
	// maxAnswering bounds the questions that are being answered. More go unanswered.
	maxAnswering = 4096
)

var errFull = errors.New("too much waits to be sent to the other masters")

// Topic is a kind of message between masters: a notification, or a question with its answer. Messages can be lost, so
// nothing that must happen may depend on one.
type Topic[Body, Answer any] string

// NoAnswer is the Answer of a Topic for notifications.
type NoAnswer struct{}

type message struct {
	From  string `msgpack:"from"`
	Topic string `msgpack:"topic,omitempty"`
	// Question is the number that pairs a question with its answer, which has no topic. It is 0 for a notification.
	Question int64              `msgpack:"question,omitempty"`
	Body     msgpack.RawMessage `msgpack:"body"`
}

// everyone is the address of all the other masters.
const everyone = ""

type mailer struct {
	wake, answering chan struct{}

	mu       sync.Mutex
	handlers map[string]func(msgpack.RawMessage) ([]byte, error)
	unsent   map[string][]message
	size     int
	asked    int64
	waiting  map[int64]chan msgpack.RawMessage
}

func newMailer() mailer {
	return mailer{
		wake: make(chan struct{}, 1), answering: make(chan struct{}, maxAnswering),
		handlers: map[string]func(msgpack.RawMessage) ([]byte, error){}, unsent: map[string][]message{},
		waiting: map[int64]chan msgpack.RawMessage{},
	}
}

// Handle sets the function that receives the topic's messages. Notifications are handled in order on one goroutine, so
// handle must not block for those.
func (t Topic[Body, Answer]) Handle(n *Node, handle func(*Body) Answer) {
	n.mailer.mu.Lock()
	defer n.mailer.mu.Unlock()
	n.mailer.handlers[string(t)] = func(data msgpack.RawMessage) ([]byte, error) {
		var body Body
		if err := msgpack.Unmarshal(data, &body); err != nil {
			return nil, err
		}
		return msgpack.Marshal(handle(&body))
	}
}

// Tell sends a notification to the other masters, and reports whether it was queued. It never blocks.
func (t Topic[Body, Answer]) Tell(n *Node, body *Body) bool {
	data, err := msgpack.Marshal(body)
	return err == nil && n.mailer.queue(everyone, message{From: n.id, Topic: string(t), Body: data}) == nil
}

// Ask puts a question to one master, and waits for the answer until ctx ends.
func (t Topic[Body, Answer]) Ask(ctx context.Context, n *Node, master string, body *Body) (answer Answer, err error) {
	data, err := msgpack.Marshal(body)
	if err != nil {
		return answer, err
	}
	p, answered := &n.mailer, make(chan msgpack.RawMessage, 1)
	p.mu.Lock()
	p.asked++
	question := p.asked
	p.waiting[question] = answered
	p.mu.Unlock()
	defer func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.waiting, question)
	}()
	if err := p.queue(master, message{From: n.id, Topic: string(t), Question: question, Body: data}); err != nil {
		return answer, err
	}
	select {
	case data := <-answered:
		err = msgpack.Unmarshal(data, &answer)
		return answer, err
	case <-ctx.Done():
		return answer, context.Cause(ctx)
	}
}

func (p *mailer) queue(to string, sent message) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.size > maxUnsent {
		return errFull
	}
	p.unsent[to], p.size = append(p.unsent[to], sent), p.size+len(sent.Body)+messageOverhead
	select {
	case p.wake <- struct{}{}:
	default:
	}
	return nil
}

func (p *mailer) takeUnsent() map[string][]message {
	p.mu.Lock()
	defer p.mu.Unlock()
	unsent := p.unsent
	p.unsent, p.size = map[string][]message{}, 0
	return unsent
}

// Others returns the ids of the other masters. It reads the database, so it includes one that has only just joined.
func (n *Node) Others() (ids []string) {
	members, err := n.members.All("")
	if err != nil {
		members = n.Members()
	}
	for _, member := range members {
		if member.ID != n.id {
			ids = append(ids, member.ID)
		}
	}
	return ids
}

func (n *Node) sendMail(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-n.mailer.wake:
		}
		for to, messages := range n.mailer.takeUnsent() {
			masters := []string{to}
			if to == everyone {
				masters = n.Others()
			}
			if data, err := msgpack.Marshal(messages); err == nil && len(masters) > 0 {
				// The heartbeat logs a database that cannot be reached.
				_ = n.store.Send(masters, data)
			}
		}
	}
}

func (n *Node) receiveMail(ctx context.Context) {
	poll := time.NewTicker(PollInterval)
	defer poll.Stop()
	for ctx.Err() == nil {
		bundles, _ := n.store.Receive(n.id)
		for _, bundle := range bundles {
			var messages []message
			if err := msgpack.Unmarshal(bundle, &messages); err != nil {
				n.log.Error().Err(err).Msg("cannot read another master's mail")
			}
			for _, received := range messages {
				n.deliver(received)
			}
		}
		if len(bundles) == 0 {
			select {
			case <-ctx.Done():
			case <-n.store.Hints(store.Mailbox):
			case <-poll.C:
			}
		}
	}
}

// deliver hands a message to its handler, or to the Ask that waits for it. It ignores a topic that only a newer master
// knows.
func (n *Node) deliver(received message) {
	p := &n.mailer
	p.mu.Lock()
	handle, answered := p.handlers[received.Topic], p.waiting[received.Question]
	p.mu.Unlock()
	switch {
	case received.Topic == "":
		select {
		case answered <- received.Body:
		default:
		}
	case handle == nil:
	case received.Question == 0:
		_, _ = handle(received.Body)
	default:
		select {
		case p.answering <- struct{}{}:
			go func() {
				defer func() { <-p.answering }()
				if answer, err := handle(received.Body); err == nil {
					_ = p.queue(received.From, message{From: n.id, Question: received.Question, Body: answer})
				}
			}()
		default:
		}
	}
}

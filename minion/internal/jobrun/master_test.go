package jobrun

import (
	"context"
	"testing/synctest"
	"time"

	"brine/proto"
)

// master implements Master, with the same clock as the minion.
type master struct{ *host }

func (m master) Call(ctx context.Context, request proto.Message) (_ proto.Message, refusal error) {
	var back chan struct{}
	m.locked(func() {
		if m.noPermission || !asksPermission(request) {
			back = m.back
		}
	})
	if back != nil {
		select {
		case <-back:
		case <-ctx.Done():
		}
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	// A real master drops the link at a request that it cannot read, which would then be sent for ever.
	encoded := proto.Encode(request)
	if _, _, err := proto.Decode(append([]byte{byte(encoded.Kind), 0, 0, 0, 1}, encoded.Body...)); err != nil {
		m.t.Errorf("the master cannot read a request: %v", err)
	}
	var reply proto.Message = &proto.Ack{}
	m.locked(func() {
		refusal = m.refusal
		switch request := request.(type) {
		case *proto.Recap:
			reply = &proto.Recap{Horizon: m.horizon}
		case *proto.Report:
			m.reports = append(m.reports, request)
		case *proto.Started:
			if refusal = m.claimRefusal; request.Claim != 0 {
				m.claims = append(m.claims, request)
			} else {
				m.notices = append(m.notices, request.Job)
			}
		case *proto.Room:
			refusal = m.roomRefusal
		case *proto.Output:
			m.output = append(m.output, request)
		}
	})
	return reply, refusal
}

func asksPermission(request proto.Message) bool {
	started, isStarted := request.(*proto.Started)
	_, isClock := request.(*proto.Clock)
	return isClock || isStarted && started.Claim != 0
}

func (m master) InTime(_ context.Context, job *proto.Job) (bool, error) {
	return !m.Passed(job.StartBy), nil
}

func (master) Passed(moment int64) bool { return time.Now().UnixNano() > moment }

func (m master) Connected() (connected bool) {
	m.locked(func() { connected = m.back == nil || m.looksConnected })
	return connected
}

func (m master) Reattach() { m.locked(func() { m.reattaches++ }) }

// cutOff is disconnect for claims too.
func (h *host) cutOff() {
	h.locked(func() { h.noPermission = true })
	h.disconnect()
}

// disconnect stands for a link that breaks just after each job has got permission to start.
func (h *host) disconnect() { h.locked(func() { h.back = make(chan struct{}) }) }

func (h *host) reconnect() {
	h.locked(func() {
		close(h.back)
		h.back = nil
	})
	synctest.Wait()
}

// welcome is the master's commit of the journal's id.
func (h *host) welcome() {
	id, _ := h.Journal.Identity()
	h.Journal.Committed(id)
	synctest.Wait()
}

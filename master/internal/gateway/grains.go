package gateway

import (
	"brine/master/internal/approval"
	"brine/proto"
	"brine/transport"
)

// report stores a result. If it is that of an operator's edit of grains, the new grains are approved first.
func (c *conversation) report(request *transport.Request, report *proto.Report) {
	id, done := c.link.Session().Minion, c.acknowledge(request)
	if !approval.Concerns(report) {
		if report.Unhurried && c.delaysAcks {
			done = c.acknowledgeLater(request)
		}
		c.Dispatcher.Report(id, c.link, report, done)
		return
	}
	go func() {
		if err := c.Pillars.Approvals.Succeeded(id, report.Job); err != nil {
			c.noisy.Error().Err(err).Str("minion", string(id)).Msg("cannot store approved grains, so the result waits")
			done(err)
			return
		}
		c.Dispatcher.Report(id, c.link, report, done)
	}()
}

// takeGrains records new grains. If a new minion sends grains from DNS or extensions, the answer waits until they are
// approved, so that the next command can rely on them.
func (c *conversation) takeGrains(request *transport.Request, grains *proto.Grains) {
	c.Fleet.SetGrains(c.link, grains.Packed)
	if len(grains.Late) == 0 || len(grains.Packed) == 0 {
		c.acknowledge(request)(nil)
		return
	}
	go func() { c.acknowledge(request)(c.Pillars.TakeLate(c.link.Session().Minion, grains)) }()
}

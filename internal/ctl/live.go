package ctl

import (
	"bytes"
	"cmp"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"brine/internal/api"
	"brine/internal/cli"
	"brine/internal/output"
	"brine/internal/value"
	"brine/jobs"
)

// maxLine is where a line that has no end in sight is broken.
const maxLine = 16 << 10

// liveOutput prints what running jobs write, as lines with the minion's id in front.
type liveOutput struct {
	to       io.Writer
	terminal bool
	// isResult says that these lines are on stdout, and stand for a result that only repeats them.
	isResult bool
	hosts    map[jobs.MinionID]*hostOutput
}

type hostOutput struct {
	// next is the offset that should come next.
	next    int64
	partial []byte
	gap     bool
	// sum covers all so far. trimmedSum and trimmed leave out white space at the end, as results do.
	sum, trimmedSum uint32
	trimmed         int64
}

func newLiveOutput(out cli.Output, stdout io.Writer, flags *watchFlags) *liveOutput {
	live := &liveOutput{to: os.Stderr, terminal: cli.IsTerminal(os.Stderr), hosts: map[jobs.MinionID]*hostOutput{}}
	if (out.Format == output.Nested || out.Format == output.Highstate || out.Format == output.Txt) &&
		out.File == os.Stdout && !flags.full && !flags.static && !flags.group {
		live.to, live.terminal, live.isResult = stdout, out.Terminal, true
	}
	return live
}

func (l *liveOutput) add(piece *api.Output) {
	host := l.hosts[piece.ID]
	if host == nil {
		host = &hostOutput{}
		l.hosts[piece.ID] = host
	}
	if missed := piece.Offset - host.next; missed > 0 {
		l.endLine(piece.ID, host)
		l.print(piece.ID, fmt.Appendf(nil, "[%d bytes are not shown here]", missed))
		host.gap, host.next = true, piece.Offset
	}
	data := piece.Data[min(host.next-piece.Offset, int64(len(piece.Data))):]
	if solid := bytes.TrimRight(data, " \t\r\n\v\f"); len(solid) > 0 {
		host.trimmedSum, host.trimmed = crc32.Update(host.sum, crc32.IEEETable, solid), host.next+int64(len(solid))
	}
	host.sum, host.next = crc32.Update(host.sum, crc32.IEEETable, data), host.next+int64(len(data))
	l.write(piece.ID, host, data)
}

func (l *liveOutput) write(id jobs.MinionID, host *hostOutput, data []byte) {
	for line := range bytes.Lines(data) {
		host.partial = append(host.partial, line...)
		last, _ := utf8.DecodeLastRune(host.partial)
		if last == '\n' || len(host.partial) >= maxLine && last != utf8.RuneError || len(host.partial) >= 4*maxLine {
			l.endLine(id, host)
		}
	}
}

func (l *liveOutput) endLine(id jobs.MinionID, host *hostOutput) {
	if len(host.partial) > 0 {
		l.print(id, host.partial)
		host.partial = host.partial[:0]
	}
}

func (l *liveOutput) print(id jobs.MinionID, line []byte) {
	text := strings.TrimSuffix(strings.TrimSuffix(string(line), "\n"), "\r")
	if l.terminal {
		text = output.Escape(text)
	}
	// A failure of stdout shows when it is flushed.
	_, _ = fmt.Fprintf(l.to, "%s: %s\n", id, text)
}

// end prints the last of a minion's output, and reports whether that was its whole result.
func (l *liveOutput) end(answer *api.Answer, returned value.Value) (complete bool) {
	host := cmp.Or(l.hosts[answer.ID], &hostOutput{})
	delete(l.hosts, answer.ID)
	defer l.endLine(answer.ID, host)
	var text string
	switch returned := returned.(type) {
	case value.Text:
		text = string(returned)
	case value.Bytes:
		text = string(returned)
	}
	if !l.isResult || text == "" || host.gap || int64(len(text)) < host.trimmed ||
		crc32.ChecksumIEEE([]byte(text[:host.trimmed])) != host.trimmedSum {
		return false
	}
	l.write(answer.ID, host, []byte(text[min(host.next, int64(len(text))):]))
	return true
}

package safefs

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"
)

const (
	// sampleSize is how far into a file its line ending is sought.
	sampleSize    = 64 << 10
	byteOrderMark = "\uFEFF"
)

// LineEnding returns the ending of the first line, or else the system's.
func LineEnding(content string) string {
	switch at := strings.IndexByte(content, '\n'); {
	case at < 0:
		return defaultLineEnding
	case at > 0 && content[at-1] == '\r':
		return "\r\n"
	default:
		return "\n"
	}
}

// JoinLines ends each line, and each line within one, with ending.
func JoinLines(lines []string, ending string) string {
	var text strings.Builder
	for _, line := range lines {
		if ending != "\n" {
			line = strings.ReplaceAll(strings.ReplaceAll(line, ending, "\n"), "\n", ending)
		}
		text.WriteString(line + ending)
	}
	return text.String()
}

// sample returns a file's line ending, and whether its last line lacks one.
// A file that cannot be read may still be written, so failures do not count.
func sample(ctx context.Context, path string) (ending string, unfinished bool) {
	from, err := openRegular(ctx, path, os.O_RDONLY)
	if err != nil {
		return defaultLineEnding, false
	}
	defer from.Close()
	size := from.info.Size()
	start, _ := io.ReadAll(io.LimitReader(from, min(size, sampleSize)))
	var last [1]byte
	n, _ := from.file.ReadAt(last[:], size-1)
	return LineEnding(string(start)), n == 1 && last[0] != '\n'
}

// Write makes lines the whole content of a file, which keeps its line ending.
func Write(ctx context.Context, path string, lines []string) error {
	unlock, err := lock(ctx, path)
	if err != nil {
		return err
	}
	defer unlock()
	ending, _ := sample(ctx, path)
	return Rewrite(ctx, path, JoinLines(lines, ending))
}

// Append adds lines to an existing file. It makes one write and no new file,
// because a program that has a log open would go on writing to the old one.
func Append(ctx context.Context, path string, lines []string) error {
	unlock, err := lock(ctx, path)
	if err != nil {
		return err
	}
	defer unlock()
	ending, unfinished := sample(ctx, path)
	text := JoinLines(lines, ending)
	if unfinished && text != "" {
		text = ending + text
	}
	to, err := openRegular(ctx, path, os.O_WRONLY|os.O_APPEND)
	if err != nil {
		return err
	}
	written, err := to.file.WriteString(text)
	if err != nil && written > 0 {
		// Take back the part that fitted, unless others have written since.
		if now, statErr := to.file.Stat(); statErr == nil && now.Size() == to.info.Size()+int64(written) {
			err = errors.Join(err, to.file.Truncate(to.info.Size()))
		}
	}
	return errors.Join(err, to.Close())
}

// Prepend puts lines at the start of a file of at most limit bytes, which it
// creates if it is missing.
func Prepend(ctx context.Context, path string, lines []string, limit int64) error {
	unlock, err := lock(ctx, path)
	if err != nil {
		return err
	}
	defer unlock()
	content, err := Read(ctx, path, limit)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return Rewrite(ctx, path, prepended(content, JoinLines(lines, LineEnding(content))))
}

// prepended keeps a byte order mark first.
func prepended(content, text string) string {
	body := strings.TrimPrefix(content, byteOrderMark)
	return content[:len(content)-len(body)] + text + body
}

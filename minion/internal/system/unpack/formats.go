package unpack

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"compress/bzip2"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"
)

const (
	// tarOverhead is room for one entry's headers and padding, in the limit on the whole stream.
	tarOverhead = 4 * maxName
	// maxZstdWindow is what the zstd program accepts by default.
	maxZstdWindow = 128 << 20
	// gnuVolumeLabel is the type of a tar entry that only names the archive.
	gnuVolumeLabel = 'V'

	zipEncrypted = 1
	// The systems whose zip entries have Unix modes.
	zipFromUnix, zipFromMac = 3, 19
)

func (a Archive) read(ctx context.Context, visit func(member) error) error {
	file, err := os.Open(a.Path)
	if err != nil {
		return err
	}
	defer file.Close()
	buffered := bufio.NewReaderSize(file, 64<<10)
	start, _ := buffered.Peek(10) // A file that is shorter is no archive, as its reader will say.
	if a.Format == "zip" || a.Format == "" && hasMagic(start, "PK\x03\x04", "PK\x05\x06") {
		return a.readZip(ctx, file, visit)
	}

	var stream io.Reader = buffered
	switch {
	case hasMagic(start, "\x1f\x8b"):
		stream, err = gzip.NewReader(buffered)
	case hasMagic(start, "BZh") && strings.HasSuffix(string(start), "1AY&SY"):
		stream = bzip2.NewReader(buffered)
	case hasMagic(start, "\xfd7zXZ\x00"):
		stream, err = xz.NewReader(buffered)
	case hasMagic(start, "\x28\xb5\x2f\xfd", "\x50\x2a\x4d\x18"): // The second is how pzstd starts.
		var decoder *zstd.Decoder
		decoder, err = zstd.NewReader(buffered, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
		if err == nil {
			defer decoder.Close()
			stream = decoder
		}
	}
	if err != nil {
		return unreadable(err)
	}
	return readTar(a.guard(ctx, stream), visit)
}

func hasMagic(start []byte, magics ...string) bool {
	for _, magic := range magics {
		if strings.HasPrefix(string(start), magic) {
			return true
		}
	}
	return false
}

func unreadable(err error) error {
	return fmt.Errorf("it is damaged, or is neither zip nor tar (plain, gzip, bzip2, xz or zstd): %w", err)
}

// guarded ends a stream when its job is cancelled, or when it goes on for longer than any allowed archive.
type guarded struct {
	io.Reader
	ctx    context.Context
	limits Limits
	left   int64
}

func (a Archive) guard(ctx context.Context, stream io.Reader) io.Reader {
	return &guarded{stream, ctx, a.Limits, a.Limits.Bytes + int64(a.Limits.Entries)*tarOverhead}
}

func (g *guarded) Read(buffer []byte) (int, error) {
	if err := g.ctx.Err(); err != nil {
		return 0, err
	}
	count, err := g.Reader.Read(buffer)
	if g.left -= int64(count); g.left < 0 {
		return 0, g.limits.errBytes()
	}
	return count, err
}

func readTar(stream io.Reader, visit func(member) error) error {
	reader := tar.NewReader(stream)
	for {
		header, err := reader.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return unreadable(err)
		}
		m := member{
			name: header.Name, link: header.Linkname, size: header.Size,
			mode: header.FileInfo().Mode(), modified: header.ModTime,
			owner: &Owner{header.Uname, header.Gname, header.Uid, header.Gid}, content: reader,
		}
		switch header.Typeflag {
		case tar.TypeXGlobalHeader, gnuVolumeLabel:
			continue
		case tar.TypeReg, tar.TypeCont, tar.TypeGNUSparse:
			m.kind = File
		case tar.TypeDir:
			m.kind = Folder
		case tar.TypeSymlink:
			m.kind = Symlink
		case tar.TypeLink:
			m.kind = hardLink
		default:
			m.kind = special
		}
		if err := visit(m); err != nil {
			return err
		}
	}
	// A compressor's checksum comes after the last entry. Like gzip, this lets padding follow it.
	if _, err := io.Copy(io.Discard, stream); err != nil && !errors.Is(err, gzip.ErrHeader) {
		return unreadable(err)
	}
	return nil
}

func (a Archive) readZip(ctx context.Context, file *os.File, visit func(member) error) error {
	info, err := file.Stat()
	if err != nil {
		return err
	}
	reader, err := zip.NewReader(file, info.Size())
	if err != nil {
		return unreadable(err)
	}
	for _, entry := range reader.File {
		if err := a.readZipEntry(ctx, entry, visit); err != nil {
			return err
		}
	}
	return nil
}

func (a Archive) readZipEntry(ctx context.Context, entry *zip.File, visit func(member) error) error {
	if entry.Flags&zipEncrypted != 0 {
		return fmt.Errorf("%.200q is encrypted, and Brine takes no password", entry.Name)
	}
	// The reader fails if there is more than the size that the entry declares.
	content, err := entry.Open()
	if err != nil {
		return fmt.Errorf("%.200q: %w", entry.Name, err)
	}
	defer content.Close()
	m := member{
		name: entry.Name, size: int64(entry.UncompressedSize64), mode: entry.Mode().Perm(),
		modified: entry.Modified, content: a.guard(ctx, content),
	}
	system := entry.CreatorVersion >> 8
	if system != zipFromUnix && system != zipFromMac {
		m.name, m.mode = strings.ReplaceAll(m.name, `\`, "/"), 0
	}
	switch kind := entry.Mode().Type(); {
	case kind == fs.ModeDir || strings.HasSuffix(m.name, "/"):
		m.kind = Folder
	case kind == fs.ModeSymlink:
		target, err := io.ReadAll(io.LimitReader(content, maxName+1))
		if err != nil {
			return unreadable(err)
		}
		m.kind, m.link = Symlink, string(target)
	case kind != 0:
		m.kind = special
	}
	if m.mode == 0 {
		m.mode = m.kind.plainMode()
	}
	return visit(m)
}

func (k Kind) plainMode() fs.FileMode {
	if k == Folder {
		return 0o755
	}
	return 0o644
}

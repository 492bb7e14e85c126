package ctl

import (
	"archive/tar"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"syscall"
	"unicode/utf8"

	"brine/internal/api"
	"brine/internal/cli"
	"brine/proto"
)

// maxCopied bounds the files and folders of one copy, each of which is in every minion's result.
const maxCopied = 100_000

// upload is the local files of one copy. They travel as a tar archive.
type upload struct {
	items []parcelItem
	size  int64
}

type parcelItem struct {
	// name is the item's path under the destination, with slashes.
	path, name string
	info       fs.FileInfo
}

func gather(sources []string) (*upload, error) {
	p, taken := &upload{}, map[string]bool{}
	for _, source := range sources {
		absolute, err := filepath.Abs(source)
		name := filepath.Base(absolute)
		switch {
		case err != nil:
			return nil, err
		case source == "" || !filepath.IsLocal(name):
			return nil, fmt.Errorf("%q has no name to copy it under: name a file or a folder", source)
		case taken[name]:
			return nil, fmt.Errorf("two sources are named %s, and one would replace the other: copy them apart", name)
		}
		taken[name] = true
		if err := p.add(source, name, nil); err != nil {
			return nil, err
		}
	}
	return p, nil
}

// add follows links, as salt-cp does.
func (p *upload) add(path, name string, above []fs.FileInfo) error {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return err
	case len(p.items) >= maxCopied:
		return fmt.Errorf("a copy takes at most %d files and folders: send an archive", maxCopied)
	case !utf8.ValidString(name):
		return fmt.Errorf("the name %q is not UTF-8: rename it, or send an archive", path)
	case slices.ContainsFunc(above, func(folder fs.FileInfo) bool { return os.SameFile(folder, info) }):
		return fmt.Errorf("%s links to a folder above it: remove the link, or send an archive", path)
	case !info.IsDir() && !info.Mode().IsRegular():
		return fmt.Errorf("%s is neither a regular file nor a folder", path)
	}
	p.items = append(p.items, parcelItem{path, name, info})
	if !info.IsDir() {
		p.size += info.Size()
		return nil
	}
	entries, err := os.ReadDir(path)
	for i := 0; i < len(entries) && err == nil; i++ {
		err = p.add(path+string(filepath.Separator)+entries[i].Name(), name+"/"+entries[i].Name(), append(above, info))
	}
	return err
}

func (p *upload) pack(to io.Writer) error {
	archive := tar.NewWriter(to)
	for _, item := range p.items {
		header := &tar.Header{Typeflag: tar.TypeDir, Name: item.name, Mode: int64(item.info.Mode().Perm())}
		if !item.info.IsDir() {
			header.Typeflag, header.Size = tar.TypeReg, item.info.Size()
		}
		err := archive.WriteHeader(header)
		if err == nil && !item.info.IsDir() {
			err = item.copyTo(archive)
		}
		if err != nil {
			return err
		}
	}
	return archive.Close()
}

func (item parcelItem) copyTo(to io.Writer) error {
	file, err := os.OpenFile(item.path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	n, err := io.Copy(to, file)
	if err != nil && !errors.Is(err, tar.ErrWriteTooLong) {
		return err
	}
	if now, statErr := file.Stat(); err != nil || statErr != nil || n != item.info.Size() ||
		!now.ModTime().Equal(item.info.ModTime()) {
		return fmt.Errorf("%s changed while it was read: try again when nothing is writing it", item.path)
	}
	return nil
}

// byteCounter is a writer that only counts.
type byteCounter struct{ atomic.Int64 }

func (c *byteCounter) Write(data []byte) (int, error) {
	c.Add(int64(len(data)))
	return len(data), nil
}

// stage sends the upload to the master, and returns the size of its archive.
func (c *copyJob) stage(p *upload) (size int64, err error) {
	var sent byteCounter
	var line statusLine
	line.start(func() string {
		return fmt.Sprintf("%s of %s sent to the master", megabytes(min(sent.Load(), p.size)), megabytes(p.size))
	})
	defer line.stop()

	reader, writer := io.Pipe()
	digest, packed := sha256.New(), make(chan error, 1)
	go func() {
		err := p.pack(io.MultiWriter(writer, digest, &sent))
		_ = writer.CloseWithError(err)
		packed <- err
	}()
	c.transfer, err = api.Stage(c.ctx, c.client, reader)
	_ = reader.Close()
	if packErr := <-packed; packErr != nil && !errors.Is(packErr, io.ErrClosedPipe) {
		return 0, packErr
	}
	if err == nil && c.transfer.SHA256 != hex.EncodeToString(digest.Sum(nil)) {
		c.discard(c.transfer.Path())
		err = errors.New("the master did not get what was sent: try again")
	}
	return sent.Load(), err
}

func (c *copyJob) send(sources []string, dest string) error {
	p, err := gather(sources)
	if err = errors.Join(err, checkText(dest)); err != nil {
		return &cli.Error{Status: cli.Usage, Cause: err}
	}
	// A mistake in the target should not cost an upload.
	preview, err := api.Post[api.Preview](c.ctx, c.client, "/v1/preview", c.submission.Selection)
	if err != nil {
		return err
	}
	// If the caller's roles forbid the copy, the master says so later, and records the refusal.
	if len(preview.Minions) == 0 && preview.Denied == 0 {
		return cli.Errorf(cli.NoMatch, "no accepted minion matches %.200q, so nothing was sent: see `%s key list`",
			c.submission.Target, c.typed)
	}
	size, err := c.stage(p)
	if err != nil {
		return err
	}
	into := len(p.items) > 1 || p.items[0].info.IsDir()
	receipt, err := c.start(proto.ReceiveFunction, "dest="+dest, fmt.Sprint("size=", size), "sha256="+c.transfer.SHA256,
		fmt.Sprint("into=", into))
	if err != nil {
		return err
	}
	if c.flags.async {
		return c.afterSubmit(receipt, c.flags)
	}
	w, err := c.await(receipt, nil)
	rejoin := fmt.Sprintf("The copy goes on.\n  To rejoin it: %[1]s job wait %[2]s\n  To cancel it: "+
		"%[1]s job cancel %[2]s", c.typed, w.jid)
	switch {
	case err != nil && c.ctx.Err() != nil:
		return cli.Errorf(cli.Interrupted, "detached. %s", rejoin)
	case err != nil:
		return fmt.Errorf("%w\n%s", err, rejoin)
	case len(w.lost) == 0:
		c.discard(c.transfer.Path())
	}
	return w.finish()
}

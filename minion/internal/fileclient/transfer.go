package fileclient

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"

	"golang.org/x/sync/errgroup"

	"brine/jobs"
	"brine/proto"
)

// uploadWindow is small, since the master must find memory for all that a fleet sends at once.
const uploadWindow = 8

var errCorrupt = errors.New("what arrived does not have the SHA-256 hash that was announced: " +
	"try again, and check the master's disk")

type chunk struct {
	*proto.FileData
	err error
}

// download returns the path of a new file that has the hash. The caller owns it.
func (c *Client) download(
	ctx context.Context, size int64, hash proto.Digest, read func(offset int64) proto.Message,
) (string, error) {
	return c.Spool(func(to io.Writer) error {
		digest := sha256.New()
		err := c.stream(ctx, io.MultiWriter(to, digest), size, read)
		if err == nil && proto.Digest(digest.Sum(nil)) != hash {
			return errCorrupt
		}
		return err
	})
}

// stream keeps a window of reads in flight, and writes their data in order.
func (c *Client) stream(ctx context.Context, to io.Writer, size int64, read func(offset int64) proto.Message) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var inFlight []chan chunk
	for next := int64(0); next < size || len(inFlight) > 0; inFlight = inFlight[1:] {
		for ; next < size && len(inFlight) < proto.FileWindow; next += proto.FileChunk {
			request, arrival := read(next), make(chan chunk, 1)
			inFlight = append(inFlight, arrival)
			go func() {
				data, err := ask[*proto.FileData](ctx, c, request)
				arrival <- chunk{data, err}
			}()
		}
		arrived := <-inFlight[0]
		if arrived.err != nil {
			return arrived.err
		}
		if _, err := to.Write(arrived.Data); err != nil {
			return fmt.Errorf("cannot write to the file cache: %w", err)
		}
	}
	return nil
}

// Staged returns the path of a verified copy of what an operator staged for a
// job. It may be a secret, so it is not cached: the caller removes it.
func (c *Client) Staged(ctx context.Context, job jobs.ID, size int64, hash proto.Digest) (string, error) {
	if size < 0 || size > proto.MaxFileSize {
		return "", fmt.Errorf("the size must be from 0 to %d", int64(proto.MaxFileSize))
	}
	return c.download(ctx, size, hash, func(offset int64) proto.Message {
		return &proto.StagedRead{Job: job, Offset: offset}
	})
}

// Upload sends the size bytes that a job asked for to the master, and returns their hash.
func (c *Client) Upload(ctx context.Context, job jobs.ID, from io.Reader, size int64) (proto.Digest, error) {
	if size > proto.MaxFileSize {
		return proto.Digest{}, fmt.Errorf("the file is over the limit of %d bytes", int64(proto.MaxFileSize))
	}
	digest := sha256.New()
	writes, writing := errgroup.WithContext(ctx)
	writes.SetLimit(uploadWindow)
	// An empty file takes one write too.
	for offset := int64(0); (offset == 0 || offset < size) && writing.Err() == nil; offset += proto.FileChunk {
		request := &proto.StagedWrite{Job: job, Size: size, Offset: offset,
			Data: make([]byte, min(proto.FileChunk, size-offset))}
		_, readErr := io.ReadFull(io.TeeReader(from, digest), request.Data)
		writes.Go(func() error {
			if readErr != nil {
				return fmt.Errorf("cannot read the whole file, which may have shrunk: %w", readErr)
			}
			_, err := ask[*proto.Ack](writing, c, request)
			return err
		})
	}
	if err := writes.Wait(); err != nil {
		return proto.Digest{}, err
	}
	return proto.Digest(digest.Sum(nil)), ctx.Err()
}

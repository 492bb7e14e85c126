package cp

import (
	"archive/tar"
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"brine/internal/platform/rawpath"
	"brine/internal/value"
	"brine/jobs"
	"brine/minion/internal/module"
	"brine/minion/internal/system/safefs"
	"brine/proto"
)

// maxUnsized bounds a file whose size means nothing, as under /proc. It is read into memory.
const maxUnsized = 16 << 20

func stagingJob(call *module.Call) (jobs.ID, error) {
	if call.Job.ID == "" || call.Job.Origin != "" {
		return "", errors.New("this function is a part of `ctl cp`: run that on the master")
	}
	return call.Job.ID, nil
}

// receive unpacks a tar archive, once all of it has been verified.
func (c copier) receive(ctx context.Context, call *module.Call, args *receiveArgs) (value.Value, error) {
	job, err := stagingJob(call)
	if err != nil {
		return nil, err
	}
	dest, err := safefs.Resolve(ctx, call.Tree.Users(), args.Dest)
	if err != nil {
		return nil, err
	}
	hash, err := hex.DecodeString(args.SHA256)
	if err != nil || len(hash) != sha256.Size {
		return nil, errors.New("sha256 must be 64 hexadecimal digits")
	}
	path, err := c.Files.Staged(ctx, job, args.Size, proto.Digest(hash))
	if err != nil {
		return nil, err
	}
	defer os.Remove(path)
	spool, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer spool.Close()

	into, results := args.Into || namesFolder(dest), value.NewMap()
	position := io.NewSectionReader(spool, 0, args.Size)
	for archive := tar.NewReader(position); ctx.Err() == nil; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return results, nil
		}
		target := dest
		if err == nil && into {
			target, err = under(dest, header.Name)
		}
		if err != nil {
			return nil, err
		}
		offset, _ := position.Seek(0, io.SeekCurrent)
		var result value.Value = value.Bool(true)
		if err := unpack(ctx, target, header, content{spool, offset, header.Size, fs.FileMode(header.Mode).Perm()}); err != nil {
			result, call.Retcode = value.TextOrBytes(err.Error()), 1
		} else if header.Typeflag == tar.TypeDir {
			continue
		}
		results.Put(value.TextOrBytes(target), result)
	}
	return results, nil
}

func unpack(ctx context.Context, target string, header *tar.Header, c content) error {
	switch header.Typeflag {
	case tar.TypeReg:
		return install(ctx, target, c)
	case tar.TypeDir:
		// The folders above are not as private as this one may be.
		if err := os.MkdirAll(rawpath.Dir(target), folderPerm); err != nil {
			return err
		}
		return os.MkdirAll(target, c.perm|0o700)
	default:
		return errors.New("only files and folders can be copied")
	}
}

func (c copier) send(ctx context.Context, call *module.Call, args *sendArgs) (value.Value, error) {
	job, err := stagingJob(call)
	if err != nil {
		return nil, err
	}
	path, err := safefs.Resolve(ctx, call.Tree.Users(), args.Path)
	if err != nil {
		return nil, err
	}
	from, err := openRegular(path)
	if err != nil {
		return nil, err
	}
	defer from.Close()
	defer context.AfterFunc(ctx, func() { _ = from.Close() })()
	before, err := from.Stat()
	if err != nil {
		return nil, err
	}
	var data io.ReaderAt = from
	size := before.Size()
	if size <= int64(os.Getpagesize()) {
		whole, err := io.ReadAll(io.LimitReader(from, maxUnsized+1))
		if err != nil {
			return nil, err
		}
		if len(whole) > maxUnsized {
			return nil, fmt.Errorf("%s states no true size and has over %d bytes: copy it to an ordinary file first", path, maxUnsized)
		}
		data, size = bytes.NewReader(whole), int64(len(whole))
	}
	hash, err := c.Files.Upload(ctx, job, io.NewSectionReader(data, 0, size), size)
	if err != nil {
		return nil, err
	}
	// A log that has only grown still starts with what was sent.
	if after, err := from.Stat(); err != nil || !after.ModTime().Equal(before.ModTime()) {
		again := sha256.New()
		if _, err := io.Copy(again, io.NewSectionReader(data, 0, size)); err != nil {
			return nil, err
		}
		if proto.Digest(again.Sum(nil)) != hash {
			return nil, fmt.Errorf("%s changed while it was read: try again when nothing is writing it", path)
		}
	}
	return value.NewMap().Set("size", value.Int(size)).Set("sha256", value.Text(hash.String())), nil
}

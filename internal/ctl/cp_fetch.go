package ctl

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"brine/internal/api"
	"brine/internal/cli"
	"brine/internal/platform/atomicfile"
	"brine/internal/value"
	"brine/jobs"
	"brine/proto"
)

// fetch stores each minion's file as dir/ID/NAME. The name is the one that was
// typed, so a minion decides only the content.
func (c *copyJob) fetch(sources []string, dir string) error {
	remote := sources[0]
	name := remote[strings.LastIndexAny(remote, `/\`)+1:]
	switch {
	case len(sources) > 1:
		return cli.Errorf(cli.Usage,
			"--from takes one remote file and one local folder: quote the target if the shell expanded it")
	case c.flags.async:
		return cli.Errorf(cli.Usage, "--from cannot be --async, since ctl has to store the files")
	case name == "." || !filepath.IsLocal(name):
		return cli.Errorf(cli.Usage, "%q does not end with the name of a file: --from fetches one file", remote)
	}
	err := checkText(remote)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	if c.transfer, err = api.Stage(c.ctx, c.client, strings.NewReader("")); err != nil {
		return err
	}
	defer c.discard(c.transfer.Path())
	receipt, err := c.start(proto.SendFunction, "path="+remote)
	if err != nil {
		return err
	}
	w, err := c.await(receipt, func(answer *api.Answer) error { return c.collect(root, name, answer) })
	if err == nil {
		return w.finish()
	}
	// Once ctl stops, nobody would store the remaining files.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(c.ctx), discardLimit)
	defer cancel()
	_, _ = api.Post[api.Cancellation](ctx, c.client, "/v1/jobs/"+url.PathEscape(w.jid)+"/cancel", api.Empty{})
	return err
}

// collect makes a successful answer the local path, or a failure if the file cannot be stored.
func (c *copyJob) collect(root *os.Root, name string, answer *api.Answer) error {
	if answer.State != jobs.Succeeded {
		if answer.State != jobs.Expired && answer.State != jobs.Skipped {
			c.discard(c.transfer.FilePath(answer.ID))
		}
		return nil
	}
	path, err := c.store(root, name, answer)
	if isOutage(err) || err != nil && c.ctx.Err() != nil {
		return err
	}
	c.discard(c.transfer.FilePath(answer.ID))
	answer.Exact = nil
	if err != nil {
		answer.State = jobs.Failed
		return answer.SetResult(1,
			value.PackText("the file reached the master, but cannot be stored here: "+err.Error()), 0)
	}
	return answer.SetResult(0, value.PackText(path), 0)
}

func (c *copyJob) store(root *os.Root, name string, answer *api.Answer) (string, error) {
	var sent struct {
		SHA256 string `json:"sha256"`
	}
	id, err := jobs.ParseMinionID(string(answer.ID))
	if err = errors.Join(err, json.Unmarshal(answer.Return, &sent)); err != nil {
		return "", err
	}
	if err := root.MkdirAll(string(id), 0o777); err != nil {
		return "", err
	}
	path := filepath.Join(string(id), name)
	err = atomicfile.Target{Root: root, Path: path}.Write(0o600, func(file *os.File) error {
		digest := sha256.New()
		err := api.Download(c.ctx, c.client, c.transfer.FilePath(id), io.MultiWriter(file, digest))
		if err == nil && hex.EncodeToString(digest.Sum(nil)) != sent.SHA256 {
			return fmt.Errorf("it does not have the SHA-256 hash that %s announced: try again", id)
		}
		return err
	})
	return filepath.Join(root.Name(), path), err
}

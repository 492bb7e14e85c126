package api

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"time"

	"brine/jobs"
)

// syncLimit is how long the master may take to put an upload on its disk.
const syncLimit = 5 * time.Minute

// Transfer is files that are staged on the master. It belongs to the job that
// is submitted with ID as its idempotency key.
type Transfer struct {
	ID string `json:"id"`
	// SHA256 is the hash of what was uploaded. It is there only in the answer to that.
	SHA256 string `json:"sha256,omitempty"`
	// Moved counts the bytes that minions have read or written.
	Moved int64 `json:"moved"`
}

// Path returns the transfer's route.
func (t Transfer) Path() string { return "/v1/transfers/" + url.PathEscape(t.ID) }

// FilePath returns the route of the file that a minion has sent.
func (t Transfer) FilePath(minion jobs.MinionID) string {
	return t.Path() + "/files/" + url.PathEscape(string(minion))
}

// Stage opens a transfer, with the payload that its job's targets may read.
func Stage(ctx context.Context, c *Client, payload io.Reader) (transfer Transfer, err error) {
	content, err := c.send(ctx, http.MethodPost, "/v1/transfers", "application/octet-stream",
		func(watch *watchdog) io.Reader { return watchedUpload{payload, watch} })
	if err != nil {
		return transfer, err
	}
	defer content.Close()
	err = json.NewDecoder(content).Decode(&transfer)
	return transfer, err
}

// watchedUpload takes each read as a sign that the master is taking the body.
type watchedUpload struct {
	io.Reader
	watchdog *watchdog
}

func (u watchedUpload) Read(into []byte) (int, error) {
	u.watchdog.rest()
	n, err := u.Reader.Read(into)
	if err != nil {
		u.watchdog.wait(syncLimit)
	} else {
		u.watchdog.wait(u.watchdog.silence)
	}
	return n, err
}

// Download copies the body of a route.
func Download(ctx context.Context, c *Client, path string, to io.Writer) error {
	content, err := c.open(ctx, http.MethodGet, path, nil)
	if err != nil {
		return err
	}
	defer content.Close()
	_, err = io.Copy(to, content)
	return err
}

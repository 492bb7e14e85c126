package daemon

import "errors"

// Become refuses any user, since a process cannot change its own on Windows.
func (o Owner) Become() error {
	if o.User != "" {
		return errors.New("user cannot be honoured on Windows: set the account of the service, and remove the key")
	}
	return nil
}

// Rehearse is Become for a check.
func (o Owner) Rehearse(bool) error { return o.Become() }

//go:build unix

package config

// Only root can write under /etc, so these have work to do on Windows alone.

func prepareDir(string) error { return nil }

func checkTrusted(string) error { return nil }

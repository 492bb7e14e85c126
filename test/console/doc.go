// Package console tests the web console in headless Chromium. The tests have
// the build tag console: run them with `make test-console`.
package console

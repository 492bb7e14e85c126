// Package wine tests the Windows minion, under Wine, against a Linux master.
// The tests are behind the build tag "wine", and use a Wine prefix of their own.
package wine

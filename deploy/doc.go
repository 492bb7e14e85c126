// Package deploy holds service files, sample configurations and the recipes of
// the packages, with their tests. docs/howto/install.md describes them.
package deploy

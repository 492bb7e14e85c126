package safepath

import "io/fs"

// OwnerOf returns Unchanged, as Windows has no numbers for owners.
func OwnerOf(fs.FileInfo) Owner { return Unchanged() }

// NodeOf takes every file to have one name.
func NodeOf(fs.FileInfo) Node { return Node{Links: 1} }

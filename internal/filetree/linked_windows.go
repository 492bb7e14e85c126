package filetree

import "io/fs"

// linkedFiles finds no hard links on Windows, where a file's count of names is not among its FileInfo.
type linkedFiles struct{}

func (*linkedFiles) has(string, fs.FileInfo, []string) bool { return false }

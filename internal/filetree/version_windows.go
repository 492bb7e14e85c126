package filetree

import "os"

func versionOf(file *os.File) (version, error) {
	info, err := file.Stat()
	if err != nil {
		return version{}, err
	}
	modified := info.ModTime().UnixNano()
	return version{size: info.Size(), modified: modified, changed: modified, mode: info.Mode().Perm()}, nil
}

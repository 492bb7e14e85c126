// Command archive packs a release and lists its checksums, so that building one
// needs no tar, zip or sha256sum.
//
//	archive pack FOLDER FILE.tar.gz|FILE.zip
//	archive sum FOLDER
package main

import (
	"archive/tar"
	"archive/zip"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

const sumsName = "SHA256SUMS"

func main() {
	err := errors.New("usage: archive pack FOLDER FILE.tar.gz|FILE.zip, or archive sum FOLDER")
	switch args := os.Args[1:]; {
	case len(args) == 3 && args[0] == "pack":
		err = pack(args[1], args[2])
	case len(args) == 2 && args[0] == "sum":
		err = sum(args[1])
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "archive:", err)
		os.Exit(1)
	}
}

// addFile starts an archive's next file and returns the writer for its content.
type addFile func(name string, info fs.FileInfo) (io.Writer, error)

func pack(folder, path string) error {
	write := writeTar
	if strings.HasSuffix(path, ".zip") {
		write = writeZip
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(write(file, folder), file.Close())
}

func writeTar(out io.Writer, folder string) error {
	compressor := gzip.NewWriter(out)
	archive := tar.NewWriter(compressor)
	err := addFiles(folder, func(name string, info fs.FileInfo) (io.Writer, error) {
		// Owned by root, or unpacking would give the programs to the builder's user id.
		header := tar.Header{Name: name, Size: info.Size(), Mode: int64(info.Mode().Perm()), ModTime: info.ModTime()}
		return archive, archive.WriteHeader(&header)
	})
	return errors.Join(err, archive.Close(), compressor.Close())
}

func writeZip(out io.Writer, folder string) error {
	archive := zip.NewWriter(out)
	err := addFiles(folder, func(name string, info fs.FileInfo) (io.Writer, error) {
		header := zip.FileHeader{Name: name, Method: zip.Deflate, Modified: info.ModTime()}
		header.SetMode(info.Mode())
		return archive.CreateHeader(&header)
	})
	return errors.Join(err, archive.Close())
}

// addFiles leaves out folders, so that unpacking over /usr/local changes none of its own.
func addFiles(folder string, add addFile) error {
	return fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		content, err := add(filepath.Base(folder)+"/"+name, info)
		if err != nil {
			return err
		}
		return copyFile(content, filepath.Join(folder, name))
	})
}

func sum(folder string) error {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return err
	}
	var sums []byte
	for _, entry := range entries {
		if entry.Type().IsRegular() && entry.Name() != sumsName {
			hash := sha256.New()
			if err := copyFile(hash, filepath.Join(folder, entry.Name())); err != nil {
				return err
			}
			sums = fmt.Appendf(sums, "%x  %s\n", hash.Sum(nil), entry.Name())
		}
	}
	return os.WriteFile(filepath.Join(folder, sumsName), sums, 0o644)
}

func copyFile(out io.Writer, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(out, file)
	return err
}

package main

import (
	"archive/tar"
	"archive/zip"
	"compress/gzip"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"testing/fstest"
)

func must[T any](result T, err error) T {
	if err != nil {
		panic(err)
	}
	return result
}

func packed(t *testing.T, name string) string {
	t.Helper()
	folder, path := filepath.Join(t.TempDir(), "brine-1"), filepath.Join(t.TempDir(), name)
	if err := os.CopyFS(folder, fstest.MapFS{"bin/program": {Data: []byte("abc"), Mode: 0o755}}); err != nil {
		t.Fatal(err)
	}
	if err := pack(folder, path); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestTarHoldsOnlyFilesOwnedByRoot(t *testing.T) {
	file := must(os.Open(packed(t, "a.tar.gz")))
	defer file.Close()
	archive := tar.NewReader(must(gzip.NewReader(file)))
	header, content := must(archive.Next()), string(must(io.ReadAll(archive)))
	executable := header.Mode&0o100 != 0 || runtime.GOOS == "windows"
	if header.Name != "brine-1/bin/program" || header.Uid != 0 || !executable || content != "abc" {
		t.Errorf("got %+v with %q", header, content)
	}
	if header, _ := archive.Next(); header != nil {
		t.Errorf("there is also %s", header.Name)
	}
}

func TestZipHoldsTheFolder(t *testing.T) {
	archive := must(zip.OpenReader(packed(t, "a.zip")))
	defer archive.Close()
	if content := string(must(fs.ReadFile(archive, "brine-1/bin/program"))); content != "abc" {
		t.Errorf("got %q", content)
	}
}

func TestSumsLeaveOutTheirOwnFile(t *testing.T) {
	folder := t.TempDir()
	if err := os.CopyFS(folder, fstest.MapFS{"a.deb": {Data: []byte("abc")}, sumsName: {Data: []byte("old")}}); err != nil {
		t.Fatal(err)
	}
	if err := sum(folder); err != nil {
		t.Fatal(err)
	}
	const want = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad  a.deb\n"
	if got := string(must(os.ReadFile(filepath.Join(folder, sumsName)))); got != want {
		t.Errorf("got %q", got)
	}
}

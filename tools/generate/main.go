// Command generate writes all that is derived from declarations. `make generate` runs it in the repository's root.
//
//	internal/catalog/*.json                  from the functions, states and runners
//	docs/reference/modules, runners          from the same, and from the NAME.md files beside their source
//	docs/reference/*-configuration.md        from the keys in internal/config
//	deploy/config                            from the same
//
// Its tests fail if one of these files is out of date, or if a declaration lacks help or has a wrong example.
package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"brine/internal/catalog"
	"brine/internal/config"
)

// files has the content of each generated file, by its path from the repository's root.
type files map[string]string

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "generate:", err)
		os.Exit(1)
	}
}

func run() error {
	generated, err := generate(os.DirFS("."), declared())
	if err != nil {
		return err
	}
	return generated.write(".")
}

// generate reads the hand-written parts of the pages from repository.
func generate(repository fs.FS, all declarations) (files, error) {
	generated := files{}
	for _, group := range all.groups() {
		encoded, err := catalog.Encode(group.specs)
		if err != nil {
			return nil, err
		}
		generated["internal/catalog/"+group.catalog] = string(encoded)
	}
	for _, chapter := range all.chapters() {
		if err := chapter.addPages(repository, generated); err != nil {
			return nil, err
		}
	}
	for _, daemon := range []config.Description{config.DescribeMaster(), config.DescribeMinion()} {
		generated["docs/reference/"+daemon.Name+"-configuration.md"] = configurationPage(daemon)
		generated["deploy/config/"+daemon.Name] = configurationSample(daemon)
	}
	return generated, nil
}

// write saves the files under root, and removes the pages that are no longer generated.
func (f files) write(root string) error {
	var errs []error
	for _, name := range f.stale(os.DirFS(root)) {
		errs = append(errs, os.Remove(filepath.Join(root, name)))
	}
	for name, content := range f {
		path := filepath.Join(root, name)
		errs = append(errs, os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644))
	}
	return errors.Join(errs...)
}

// stale returns the pages in the generated folders that are not among the files.
func (f files) stale(repository fs.FS) (names []string) {
	for _, name := range glob(repository, modulesFolder+"/*.md", runnersFolder+"/*.md") {
		if _, isGenerated := f[name]; !isGenerated {
			names = append(names, name)
		}
	}
	return names
}

func glob(repository fs.FS, patterns ...string) (names []string) {
	for _, pattern := range patterns {
		matches, _ := fs.Glob(repository, pattern) // It fails only on a malformed pattern.
		names = append(names, matches...)
	}
	return names
}

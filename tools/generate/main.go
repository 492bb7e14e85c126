// Command generate writes what is derived from the declarations: the catalog and the reference pages.
// `make generate` runs it in the repository's root.
package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"brine/internal/catalog"
	"brine/internal/function"
	"brine/minion"
)

func main() {
	if err := write("."); err != nil {
		fmt.Fprintln(os.Stderr, "generate:", err)
		os.Exit(1)
	}
}

func write(root string) error {
	files, err := generate()
	if err != nil {
		return err
	}
	for path, content := range files {
		if err := os.WriteFile(filepath.Join(root, path), content, 0o644); err != nil {
			return err
		}
	}
	return nil
}

// generate returns the content of each file, by its path from the repository's root.
func generate() (map[string][]byte, error) {
	functions, states, err := minion.Describe()
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{}
	for name, list := range map[string]catalog.List{"functions": functions, "states": states} {
		slices.SortFunc(list, func(a, b *function.Spec) int { return strings.Compare(a.Name, b.Name) })
		if files["internal/catalog/"+name+".json"], err = catalog.Encode(list); err != nil {
			return nil, err
		}
	}
	return files, nil
}

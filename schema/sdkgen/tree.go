package main

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// tree holds the whole contents of a directory, by slash-separated path.
type tree map[string][]byte

// write replaces dir.
func (t tree) write(dir string) error {
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	for name, content := range t {
		path := filepath.Join(dir, filepath.FromSlash(name))
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil { //nolint:gosec // source files are not private
			return err
		}
		if err := os.WriteFile(path, content, 0o644); err != nil { //nolint:gosec // as above
			return err
		}
	}
	return nil
}

// check fails unless dir holds these files and no others.
func (t tree) check(dir string) error {
	stale := func(name string) error { return fmt.Errorf("%s is stale; run make sdk", filepath.Join(dir, name)) }
	stored := os.DirFS(dir)
	for name, want := range t {
		if content, err := fs.ReadFile(stored, name); err != nil || !bytes.Equal(content, want) {
			return stale(name)
		}
	}
	return fs.WalkDir(stored, ".", func(name string, entry fs.DirEntry, err error) error {
		if _, generated := t[name]; err == nil && !entry.IsDir() && !generated {
			return stale(name)
		}
		return err
	})
}

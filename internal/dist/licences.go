package dist

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
)

var licenceFile = regexp.MustCompile(`(?i)^(licen[cs]e|copying|notice|patents)([.-]|$)`)

// linkedPackage is part of what `go list -json` prints.
type linkedPackage struct {
	Root string
	// Module is nil in the standard library.
	Module *struct {
		Path, Version, Dir string
		Main               bool
	}
}

// licences returns our licence, and those of all that is linked in, which ask to travel with the binary.
func (b Build) licences(ctx context.Context) ([]member, error) {
	listed, err := b.goTool(ctx, "list", "-deps", "-json=Root,Module")
	if err != nil {
		return nil, err
	}
	var checkout string
	dirs := map[string]string{}
	for decoder := json.NewDecoder(bytes.NewReader(listed)); decoder.More(); {
		var p linkedPackage
		switch err := decoder.Decode(&p); {
		case err != nil:
			return nil, fmt.Errorf("reading the list of linked packages: %w", err)
		case p.Module == nil:
			dirs["Go"] = p.Root
		case p.Module.Main:
			checkout = p.Module.Dir
		default:
			dirs[p.Module.Path+" "+p.Module.Version] = p.Module.Dir
		}
	}
	var others bytes.Buffer
	for _, name := range slices.Sorted(maps.Keys(dirs)) {
		if err := quoteLicences(&others, name, dirs[name]); err != nil {
			return nil, err
		}
	}
	ours, err := os.ReadFile(filepath.Join(checkout, "LICENSE"))
	return []member{{"LICENSE", 0o644, ours}, {"THIRD_PARTY_LICENSES", 0o644, others.Bytes()}}, err
}

func quoteLicences(to *bytes.Buffer, name, dir string) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	fmt.Fprintf(to, "======== %s ========\n\n", name)
	for _, entry := range entries {
		if entry.IsDir() || filepath.Ext(entry.Name()) == ".go" || !licenceFile.MatchString(entry.Name()) {
			continue
		}
		text, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		if err != nil {
			return err
		}
		fmt.Fprintf(to, "%s\n", text)
	}
	return nil
}

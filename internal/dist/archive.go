package dist

import (
	"archive/tar"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/readywatch/pulumi-kubernetes/internal/identity"
)

// Release writes an archive for each platform into dir, and a list of their
// checksums as sha256sum prints it. It names each file on log as it goes.
func Release(ctx context.Context, build Build, platforms []Platform, dir string, log io.Writer) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	stem := filepath.Join(dir, identity.Binary+"-v"+build.Version)
	var checksums strings.Builder
	for _, build.Platform = range platforms {
		// Pulumi asks a download server for this name.
		path := fmt.Sprintf("%s-%s-%s.tar.gz", stem, build.Platform.OS, build.Platform.Arch)
		fmt.Fprintln(log, path)
		sum, err := build.archive(ctx, path)
		if err != nil {
			return err
		}
		fmt.Fprintf(&checksums, "%x  %s\n", sum, filepath.Base(path))
	}
	path := stem + "-checksums.txt"
	fmt.Fprintln(log, path)
	return os.WriteFile(path, []byte(checksums.String()), 0o644)
}

// member is a file in an archive.
type member struct {
	name    string
	mode    int64
	content []byte
}

func (b Build) archive(ctx context.Context, path string) (checksum []byte, err error) {
	binary, err := b.compile(ctx)
	if err != nil {
		return nil, err
	}
	members, err := b.licences(ctx)
	if err != nil {
		return nil, err
	}
	file, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	hash := sha256.New()
	err = pack(io.MultiWriter(file, hash), append(members, member{b.Platform.Binary(), 0o755, binary}))
	if err = errors.Join(err, file.Close()); err != nil {
		return nil, errors.Join(err, os.Remove(path))
	}
	return hash.Sum(nil), nil
}

func (b Build) compile(ctx context.Context) ([]byte, error) {
	dir, err := os.MkdirTemp("", "readywatch-dist-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, b.Platform.Binary())
	if err := b.To(ctx, path); err != nil {
		return nil, err
	}
	return os.ReadFile(path)
}

// pack records no times or owners, so that equal members give an equal archive.
func pack(to io.Writer, members []member) error {
	compressed := gzip.NewWriter(to)
	archive := tar.NewWriter(compressed)
	for _, m := range members {
		if err := archive.WriteHeader(&tar.Header{Name: m.name, Mode: m.mode, Size: int64(len(m.content))}); err != nil {
			return err
		}
		if _, err := archive.Write(m.content); err != nil {
			return err
		}
	}
	return errors.Join(archive.Close(), compressed.Close())
}

package provider

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/readywatch/pulumi-kubernetes/internal/child"
)

var (
	// gitFolderURL splits a repository, which ends in .git or is host/owner/name, from a place in it.
	gitFolderURL = regexp.MustCompile(`^((?:[a-z+]+://[^/]*/|\w[^/:]*@[^/:]+:)(?:.+?\.git|[^/]+/[^/]+))(?:/(.*))?$`)
	commitHash   = regexp.MustCompile(`^[0-9a-f]{40}$`)
)

// cloneFolder fetches a URL as a browser shows it, such as
// https://host/owner/name/tree/branch/dir, and returns the place of dir.
func cloneFolder(ctx context.Context, url, into string) (string, error) {
	parts := gitFolderURL.FindStringSubmatch(url)
	if parts == nil {
		return "", errors.New("it is not one such as https://host/owner/name/tree/branch/directory")
	}
	repository, ref, folder := parts[1], "HEAD", parts[2]
	if rest, ok := strings.CutPrefix(folder, "tree/"); ok {
		refs, err := git(ctx, into, "ls-remote", "--heads", "--tags", "--", repository)
		if err != nil {
			return "", err
		}
		if ref, folder = splitRef(rest, strings.Fields(refs)); ref == "" {
			return "", fmt.Errorf("%q starts with no branch, tag or whole commit hash of the repository", rest)
		}
	}
	if folder != "" && !filepath.IsLocal(folder) {
		return "", fmt.Errorf("%q is outside the repository", folder)
	}
	for _, args := range [][]string{{"init"}, {"fetch", "--depth=1", "--", repository, ref}, {"checkout", "FETCH_HEAD"}} {
		if _, err := git(ctx, into, args...); err != nil {
			return "", err
		}
	}
	return filepath.Join(into, folder), nil
}

// splitRef finds the longest ref that path starts with, since a ref's name may hold slashes.
func splitRef(path string, refs []string) (ref, folder string) {
	if first, rest, _ := strings.Cut(path, "/"); commitHash.MatchString(first) {
		return first, rest
	}
	longest := 0
	for _, full := range refs {
		name := strings.TrimPrefix(strings.TrimPrefix(full, "refs/heads/"), "refs/tags/")
		if rest, ok := strings.CutPrefix(path+"/", name+"/"); ok && len(name) > longest {
			ref, folder, longest = full, rest, len(name)
		}
	}
	return ref, folder
}

func git(ctx context.Context, dir string, args ...string) (string, error) {
	var output, complaint bytes.Buffer
	// An inherited GIT_DIR would aim these commands at the user's own repository.
	cmd := exec.CommandContext(ctx, "git", append([]string{"--git-dir=.git", "--work-tree=."}, args...)...) //nolint:gosec // URLs follow "--"
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, &output, &complaint
	cmd.Env = append(os.Environ(), "GIT_TERMINAL_PROMPT=0", "GIT_INDEX_FILE="+filepath.Join(dir, ".git", "index"))
	if err := child.Run(ctx, cmd); err != nil {
		return "", fmt.Errorf("git %s: %w: %s", args[0], err, bytes.TrimSpace(complaint.Bytes()))
	}
	return output.String(), nil
}

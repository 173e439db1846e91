package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/readywatch/pulumi-kubernetes/schema/translate"
)

// earlierReleases has one release of each supported minor version before the
// one in go.mod, oldest first. They supply the API versions and fields that
// their clusters serve and the newest has dropped.
var earlierReleases = []string{
	"v1.29.6", "v1.30.14", "v1.31.14", "v1.32.13", "v1.33.13", "v1.34.4", "v1.35.12", "v1.36.8",
}

// loadAPI merges the definitions of every supported release.
func loadAPI(ctx context.Context) (*translate.API, error) {
	clientVersion, err := goCommand(ctx, "", "list", "-m", "-f", "{{.Version}}", "k8s.io/client-go")
	if err != nil {
		return nil, err
	}
	releases, err := supportedReleases(earlierReleases, clientVersion)
	if err != nil {
		return nil, err
	}
	var docs []*translate.Document
	for _, release := range releases {
		doc, err := fetchDocument(ctx, release)
		if err != nil {
			return nil, fmt.Errorf("reading Kubernetes %s: %w", release, err)
		}
		docs = append(docs, doc)
	}
	return translate.Builtin(packageName, docs...), nil
}

// supportedReleases appends the release that client-go v0.x.y was cut from, v1.x.y.
func supportedReleases(earlier []string, clientVersion string) ([]string, error) {
	newest := strings.Replace(clientVersion, "v0.", "v1.", 1)
	last := earlier[len(earlier)-1]
	if version.MustParse(newest).Minor() != version.MustParse(last).Minor()+1 {
		return nil, fmt.Errorf("go.mod is at Kubernetes %s, but earlierReleases ends at %s: "+
			"make it end one minor version before", newest, last)
	}
	return append(slices.Clone(earlier), newest), nil
}

func fetchDocument(ctx context.Context, release string) (*translate.Document, error) {
	// Outside our module, so that go.sum is left alone.
	answer, err := goCommand(ctx, os.TempDir(), "mod", "download", "-json", "k8s.io/kubernetes@"+release)
	if err != nil {
		return nil, err
	}
	var module struct{ Dir string }
	if err := json.Unmarshal([]byte(answer), &module); err != nil {
		return nil, err
	}
	text, err := os.ReadFile(filepath.Join(module.Dir, "api", "openapi-spec", "swagger.json"))
	if err != nil {
		return nil, err
	}
	var doc translate.Document
	err = json.Unmarshal(text, &doc)
	return &doc, err
}

func goCommand(ctx context.Context, dir string, args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, "go", args...) //nolint:gosec // the arguments are ours
	cmd.Dir, cmd.Stderr = dir, &stderr
	stdout, err := cmd.Output()
	if err != nil {
		// With -json, the reason is on standard output.
		return "", fmt.Errorf("%s: %w\n%s%s", cmd, err, &stderr, stdout)
	}
	return strings.TrimSpace(string(stdout)), nil
}

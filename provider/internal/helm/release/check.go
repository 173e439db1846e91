package release

import (
	"context"
	"errors"
	"fmt"
	"os"

	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"

	"github.com/readywatch/pulumi-kubernetes/provider/internal/report"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/value"
)

var errRenderMode = errors.New("a Release lives in a cluster, so it cannot be written to renderYamlToDirectory; " +
	"use kubernetes:helm.sh/v4:Chart, or give it another provider")

// CheckRequest is a program's inputs for a release.
type CheckRequest struct {
	URN string
	// Inputs have valueYamlFiles merged into their values. Old is empty for a new resource.
	Inputs, Old map[string]any
	Autoname    func() (string, error)
}

// Check fills in defaults, the name and the chart's version. It returns the inputs even when it refuses them.
func (c *Client) Check(ctx context.Context, req CheckRequest) (map[string]any, error) {
	c.Checked.Delete(req.URN)
	inputs := c.withDefaults(req.Inputs)
	if c.Options.RenderYamlToDirectory != "" {
		return inputs, errRenderMode
	}
	s, err := parseSpec(inputs)
	if err == nil {
		err = s.validate()
	}
	if err == nil && inputs["name"] == "" {
		s.Name, err = c.chooseName(ctx, req, s.Namespace)
		inputs["name"] = s.Name
	}
	if err != nil {
		return inputs, err
	}
	if err := chartutil.ValidateReleaseName(s.Name); err != nil && inputs["name"] != value.Unknown {
		return inputs, fmt.Errorf("%q cannot name a release; set name to at most 53 lower-case letters, digits, dashes and dots", s.Name)
	}
	if s.AllowNullValues {
		report.Warnf(ctx, "allowNullValues has no effect, since null values are always kept; remove it")
	}
	return inputs, c.resolve(ctx, req.URN, s, inputs)
}

func (c *Client) withDefaults(given map[string]any) map[string]any {
	inputs := shaped(given)
	if inputs["namespace"] == "" {
		inputs["namespace"] = c.Cluster.Namespace()
	}
	if given["timeout"] == nil && inputs["skipAwait"] != true {
		inputs["timeout"] = int64(defaultTimeout)
	}
	if inputs["verify"] == true && inputs["keyring"] == "" {
		inputs["keyring"] = os.ExpandEnv("$HOME/.gnupg/pubring.gpg")
	}
	return inputs
}

func (s spec) validate() error {
	switch {
	case s.Timeout < 0:
		return fmt.Errorf("timeout is %d; give a number of seconds, such as %d", s.Timeout, defaultTimeout)
	case s.MaxHistory < 0:
		return fmt.Errorf("maxHistory is %d; give a number of revisions, or 0 for no limit", s.MaxHistory)
	}
	return nil
}

// chooseName prefers the name of a release that this resource began to install, and never got to store.
func (c *Client) chooseName(ctx context.Context, req CheckRequest, namespace string) (string, error) {
	if old, _ := req.Old["name"].(string); old != "" {
		return old, nil
	}
	name, err := req.Autoname()
	if err != nil {
		return "", fmt.Errorf("the release has no name: %w", err)
	}
	if unfinished := c.findUnfinished(ctx, req.URN, namespace, ""); unfinished != "" {
		return unfinished, nil
	}
	return name, nil
}

// resolve loads the chart, and replaces the version that inputs ask for by the one that it has.
func (c *Client) resolve(ctx context.Context, urn string, s spec, inputs map[string]any) error {
	for _, key := range []string{"chart", "version", "devel", "repositoryOpts", "dependencyUpdate", "verify", "keyring"} {
		if value.HasUnknown(inputs[key]) {
			return nil
		}
	}
	loaded, err := c.load(ctx, s)
	switch {
	case err == nil:
		inputs["version"] = loaded.Metadata.Version
		c.Checked.Store(urn, loaded)
	case !value.HasUnknown(inputs): // otherwise, what the release waits for may be what provides its chart
		return err
	}
	return nil
}

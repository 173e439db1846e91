package dist

import (
	"context"
	"encoding/json"
	"fmt"
	"os/exec"
	"slices"

	"github.com/blang/semver/v4"

	"github.com/readywatch/pulumi-kubernetes/internal/identity"
)

// major is the series of SDKs, and of state, that the plugin serves.
const major = 4

// ParseVersion returns a version as Pulumi spells it, if the plugin can stand in for it.
func ParseVersion(text string) (string, error) {
	version, err := semver.ParseTolerant(text)
	if err != nil {
		return "", fmt.Errorf("%q is not a version; write your SDK's in full, such as %s", text, identity.Version)
	}
	if version.Major != major {
		return "", fmt.Errorf("version %s is not %d.x, the only series that Readywatch replaces; update the SDK and its stacks first", version, major)
	}
	return version.String(), nil
}

// Served returns, oldest first and once each, the versions that the plugin can stand in for.
func Served(texts []string) (versions []string) {
	for _, text := range texts {
		if version, err := ParseVersion(text); err == nil {
			versions = append(versions, version)
		}
	}
	slices.SortFunc(versions, func(a, b string) int { return semver.MustParse(a).Compare(semver.MustParse(b)) })
	return slices.Compact(versions)
}

// Newest returns the highest of the versions, or the default if there are none.
func Newest(versions []string) string {
	if versions = Served(versions); len(versions) > 0 {
		return versions[len(versions)-1]
	}
	return identity.Version
}

// ProjectVersions lists, oldest first, the versions that the Pulumi project in dir
// asks for: its SDK's, and those of the providers in its stacks' state, which a
// refresh or a destroy loads. A request for no version gets unpinned.
func ProjectVersions(ctx context.Context, dir, unpinned string) ([]string, error) {
	asked, err := programVersions(ctx, dir)
	if err != nil {
		return nil, err
	}
	stored, err := storedVersions(ctx, dir)
	if err != nil {
		return nil, fmt.Errorf("cannot read the stacks of %s; log in to their backend, or give VERSION instead: %w", dir, err)
	}
	asked = append(asked, stored...)
	for i, version := range asked {
		if version == "" {
			asked[i] = unpinned
		} else if _, err := ParseVersion(version); err != nil {
			return nil, fmt.Errorf("%s or one of its stacks needs an official provider, so give VERSION instead: %w", dir, err)
		}
	}
	return Served(asked), nil
}

func programVersions(ctx context.Context, dir string) (versions []string, err error) {
	var about struct {
		Plugins []struct{ Name, Kind, Version string }
		Errors  []string
	}
	if err := pulumiJSON(ctx, dir, &about, "about", "--json"); err != nil {
		return nil, err
	}
	for _, plugin := range about.Plugins {
		if plugin.Name == identity.Name && plugin.Kind == "resource" {
			versions = append(versions, plugin.Version)
		}
	}
	if len(versions) == 0 {
		return nil, fmt.Errorf("`pulumi about` finds no Kubernetes SDK in %s (its errors: %q); "+
			"install the project's dependencies, or give VERSION instead", dir, about.Errors)
	}
	return versions, nil
}

func storedVersions(ctx context.Context, dir string) (versions []string, err error) {
	var stacks []struct{ Name string }
	if err := pulumiJSON(ctx, dir, &stacks, "stack", "ls", "--json"); err != nil {
		return nil, err
	}
	for _, stack := range stacks {
		var state struct {
			Deployment struct {
				Resources []struct {
					Type string
					// Other types have inputs of this name that are no strings.
					Inputs struct{ Version any }
				}
			}
		}
		if err := pulumiJSON(ctx, dir, &state, "stack", "export", "--stack="+stack.Name); err != nil {
			return nil, err
		}
		for _, resource := range state.Deployment.Resources {
			if resource.Type == "pulumi:providers:"+identity.Name {
				version, _ := resource.Inputs.Version.(string)
				versions = append(versions, version)
			}
		}
	}
	return versions, nil
}

func pulumi(ctx context.Context, dir string, args ...string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, "pulumi", append([]string{"--non-interactive"}, args...)...)
	cmd.Dir = dir
	return output(cmd)
}

func pulumiJSON(ctx context.Context, dir string, into any, args ...string) error {
	printed, err := pulumi(ctx, dir, args...)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(printed, into); err != nil {
		return fmt.Errorf("reading the output of pulumi %s: %w", args[0], err)
	}
	return nil
}

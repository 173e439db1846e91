package provider

import (
	"context"
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/urn"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"

	"github.com/readywatch/pulumi-kubernetes/provider/internal/cluster"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/value"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/wire"
	"github.com/readywatch/pulumi-kubernetes/provider/options"
)

var connectionKeys = []string{"kubeconfig", "context", "cluster"}

func (p *provider) Configure(_ context.Context, req *pulumirpc.ConfigureRequest) (*pulumirpc.ConfigureResponse, error) {
	config := map[string]any{}
	for key, text := range req.GetVariables() { //nolint:staticcheck // some hosts send nothing else
		config[key[strings.LastIndex(key, ":")+1:]] = text
	}
	maps.Copy(config, wire.Decode(req.GetArgs(), nil).Values)
	opts, err := options.Parse(config, os.Getenv)
	if err != nil {
		return nil, fmt.Errorf("the provider's configuration is wrong: %w", err)
	}
	s, err := p.newSession(opts)
	if err != nil {
		return nil, err
	}
	if old := p.session.Swap(s); old != nil {
		old.close()
	}
	return &pulumirpc.ConfigureResponse{AcceptSecrets: true, SupportsPreview: true, SupportsAutonamingConfiguration: true}, nil
}

func (p *provider) CheckConfig(_ context.Context, req *pulumirpc.CheckRequest) (*pulumirpc.CheckResponse, error) {
	req.News = withStackConfig(req)
	resp := &pulumirpc.CheckResponse{Inputs: req.GetNews()}
	fail := func(property, reason string) {
		resp.Failures = append(resp.Failures, &pulumirpc.CheckFailure{Property: property, Reason: reason})
	}
	config := wire.Decode(req.GetNews(), nil).Values
	given := func(key string) bool { return config[key] != nil && config[key] != "" }
	opts, err := knownOptions(config)
	if err != nil {
		fail("", err.Error())
		return resp, nil
	}
	// The stack's kubernetes:strictMode binds explicit providers too.
	if opts.StrictMode || (!given("strictMode") && stackConfig()["strictMode"] == "true") {
		if isDefaultProvider(urn.URN(req.GetUrn())) {
			fail("", "strict mode prohibits the default provider; give each resource an explicit one")
		}
		for _, key := range []string{"kubeconfig", "context"} {
			if !given(key) {
				fail(key, fmt.Sprintf("strict mode requires the provider's %q option", key))
			}
		}
	}
	for _, key := range connectionKeys {
		// SDKs copy KUBECONFIG into every explicit provider.
		if opts.RenderYamlToDirectory != "" && given(key) && (key != "kubeconfig" || opts.Kubeconfig != os.Getenv("KUBECONFIG")) {
			fail(key, fmt.Sprintf("%q cannot be combined with renderYamlToDirectory, which writes to no cluster; remove one", key))
		}
	}
	if opts.AlwaysRender && !given("renderYamlToDirectory") {
		fail("alwaysRender", "alwaysRender requires renderYamlToDirectory")
	}
	return resp, nil
}

// knownOptions parses the part of a configuration that a preview knows.
func knownOptions(config map[string]any) (options.Options, error) {
	known := maps.Clone(config)
	maps.DeleteFunc(known, func(_ string, v any) bool { return value.HasUnknown(v) })
	return options.Parse(known, os.Getenv)
}

func isDefaultProvider(u urn.URN) bool {
	return u.IsValid() && (u.Name() == "default" || strings.HasPrefix(u.Name(), "default_"))
}

func (p *provider) DiffConfig(ctx context.Context, req *pulumirpc.DiffRequest) (*pulumirpc.DiffResponse, error) {
	olds, news := wire.Decode(req.GetOlds(), nil).Values, wire.Decode(req.GetNews(), nil).Values
	var changed []string
	for _, change := range value.Changes(olds, news) {
		changed = append(changed, change.Path[0].(string))
	}
	if len(changed) == 0 {
		return &pulumirpc.DiffResponse{Changes: pulumirpc.DiffResponse_DIFF_NONE}, nil
	}
	slices.Sort(changed)
	changed = slices.Compact(changed)
	return &pulumirpc.DiffResponse{
		Changes:  pulumirpc.DiffResponse_DIFF_SOME,
		Diffs:    changed,
		Replaces: replacingOptions(ctx, olds, news, changed),
	}, nil
}

// replacingOptions lists the changes that make the provider's objects belong elsewhere.
func replacingOptions(ctx context.Context, olds, news map[string]any, changed []string) []string {
	const identifier = "clusterIdentifier"
	if olds[identifier] != nil && news[identifier] != nil {
		if reflect.DeepEqual(olds[identifier], news[identifier]) {
			return nil
		}
		return []string{identifier}
	}
	if slices.Contains(changed, "renderYamlToDirectory") {
		return []string{"renderYamlToDirectory"}
	}
	moved := slices.DeleteFunc(slices.Clone(changed), func(key string) bool { return !slices.Contains(connectionKeys, key) })
	if len(moved) == 0 || slices.ContainsFunc(moved, func(key string) bool { return value.HasUnknown(news[key]) }) {
		return moved
	}
	before, oldErr := knownOptions(olds)
	after, newErr := knownOptions(news)
	if oldErr == nil && newErr == nil && cluster.Differ(ctx, before, after) {
		return moved
	}
	return nil
}

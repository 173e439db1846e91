package provider

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/urn"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/readywatch/pulumi-kubernetes/provider/internal/crd"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/wire"
	"github.com/readywatch/pulumi-kubernetes/schema/translate"
)

const pluginName = "kubernetes"

// Parameterize makes a package of typed resources from CRDs. That changes only
// GetSchema, so the parameter that each later run hands back is not even parsed here.
func (p *provider) Parameterize(ctx context.Context, req *pulumirpc.ParameterizeRequest) (*pulumirpc.ParameterizeResponse, error) {
	stored := req.GetValue()
	pkg := crd.Package{Release: translate.Release{Name: stored.GetName(), Version: stored.GetVersion()}, Parameter: stored.GetValue()}
	if stored == nil {
		var err error
		if pkg, err = crd.FromArguments(ctx, req.GetArgs().GetArgs()); err != nil {
			return nil, err
		}
	}
	p.packages.Store(pkg.Release, pkg)
	return &pulumirpc.ParameterizeResponse{Name: pkg.Name, Version: pkg.Version}, nil
}

func (p *provider) packageSchema(release translate.Release) (string, error) {
	pkg, ok := p.packages.Load(release)
	if !ok {
		return "", fmt.Errorf("there is no package %s %s; make it with pulumi package add", release.Name, release.Version)
	}
	return pkg.(crd.Package).Schema(translate.Release{Name: pluginName, Version: p.version})
}

// withStackConfig gives the default provider of a CRD package the stack's
// kubernetes: settings that it has none of its own for. The engine passes it only
// its own, and its objects would go to another cluster than the stack's others.
func withStackConfig(req *pulumirpc.CheckRequest) *structpb.Struct {
	name := urn.URN(req.GetUrn())
	if !isDefaultProvider(name) || name.Type().Name() == pluginName {
		return req.GetNews()
	}
	merged := wire.Encode(inheritable(stackConfig(), req.GetNews().GetFields()), nil, nil)
	if kubeconfig, ok := merged.GetFields()["kubeconfig"]; ok {
		wire.Conceal(kubeconfig, nil) // it has lost any mark that it had
	}
	maps.Copy(merged.GetFields(), req.GetNews().GetFields())
	return merged
}

// inheritable removes the settings that describe another connection than the package's own.
func inheritable(settings map[string]any, own map[string]*structpb.Value) map[string]any {
	delete(settings, "version")
	for _, key := range connectionKeys {
		if own[key] != nil {
			delete(settings, "clusterIdentifier")
		}
		if own["kubeconfig"] != nil {
			delete(settings, key)
		}
	}
	return settings
}

// stackConfig reads the stack's kubernetes: settings, which the engine gives to every process of the plugin.
func stackConfig() (config map[string]any) {
	_ = json.Unmarshal([]byte(os.Getenv("PULUMI_CONFIG")), &config) // often unset
	return config
}

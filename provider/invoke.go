package provider

import (
	"context"
	"errors"
	"fmt"

	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/readywatch/pulumi-kubernetes/provider/internal/manifest"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/manifest/kustomize"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/report"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/value"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/wire"
)

// functions are behind the components that SDKs build themselves.
var functions = map[string]func(*session, context.Context, wire.Properties) ([]*unstructured.Unstructured, error){
	"kubernetes:yaml:decode":         (*session).decodeYAML,
	"kubernetes:kustomize:directory": (*session).kustomizeDirectory,
	"kubernetes:helm:template":       (*session).helmTemplate,
}

func (p *provider) Invoke(ctx context.Context, req *pulumirpc.InvokeRequest) (*pulumirpc.InvokeResponse, error) {
	s, err := p.configured()
	if err != nil {
		return nil, err
	}
	function := functions[req.GetTok()]
	if function == nil {
		return nil, fmt.Errorf("%s is not a function of this provider", req.GetTok())
	}
	args := wire.Decode(req.GetArgs(), nil)
	s.secrets.Learn(args.SecretValues)
	if value.HasUnknown(args.Values) {
		return &pulumirpc.InvokeResponse{}, nil // as the engine answers when the configuration is unknown
	}
	objs, err := function(s, ctx, args)
	if err != nil {
		return nil, err
	}
	result := make([]any, len(objs))
	for i, obj := range objs {
		result[i] = obj.Object
	}
	var secrets *wire.Secrets
	if args.Secrets != nil {
		secrets = secrets.Mark("result")
	}
	return &pulumirpc.InvokeResponse{Return: wire.Encode(map[string]any{"result": result}, secrets, nil)}, nil
}

func (s *session) decodeYAML(ctx context.Context, given wire.Properties) ([]*unstructured.Unstructured, error) {
	args, err := decodeArgs[struct {
		Text             *string `json:"text"`
		DefaultNamespace string  `json:"defaultNamespace"`
	}](given.Values)
	if err != nil {
		return nil, err
	}
	if args.Text == nil {
		return nil, errors.New("the input text is missing; give the YAML to decode")
	}
	objs, skipped, err := manifest.DecodeLenient("the YAML text", []byte(*args.Text))
	for _, reason := range skipped {
		report.Warnf(ctx, "a document is left out: %v", reason)
	}
	manifest.FillNamespace(objs, args.DefaultNamespace, s.scope(ctx))
	return objs, err
}

func (s *session) scope(ctx context.Context) manifest.Scope {
	return func(gvk schema.GroupVersionKind) (namespaced, known bool) { return s.objects.Scope(ctx, gvk) }
}

func (s *session) kustomizeDirectory(ctx context.Context, given wire.Properties) ([]*unstructured.Unstructured, error) {
	args, err := decodeArgs[directoryArgs](given.Values)
	if err != nil {
		return nil, err
	}
	options := kustomize.Options{Clone: cloneFolder}
	if s.opts.KustomizeHelm {
		options.Helm = s.helm.Inflate
	}
	objs, err := kustomize.Build(ctx, args.Directory, options)
	if errors.Is(err, kustomize.ErrHelmDisabled) {
		err = fmt.Errorf("%w; set PULUMI_K8S_KUSTOMIZE_HELM=true, or use kustomize/v2 Directory", err)
	}
	return objs, err
}

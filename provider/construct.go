package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/protobuf/types/known/structpb"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/readywatch/pulumi-kubernetes/provider/internal/cluster"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/component"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/manifest"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/object"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/report"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/value"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/wire"
)

// componentReaders turn each type's inputs into its objects.
var componentReaders = map[string]func(*construction, context.Context) error{
	"kubernetes:yaml/v2:ConfigFile":     (*construction).readConfigFile,
	"kubernetes:yaml/v2:ConfigGroup":    (*construction).readConfigGroup,
	"kubernetes:kustomize/v2:Directory": (*construction).readDirectory,
	"kubernetes:helm.sh/v4:Chart":       (*construction).readChart,
}

// construction is one call of Construct.
type construction struct {
	*session
	req       *pulumirpc.ConstructRequest
	inputs    wire.Properties
	component *component.Component
	// namespace is for the objects that name none.
	namespace string
	contents  contents
	// chart is nil for the other components.
	chart *chartParts
}

// commonArgs are the inputs that mean the same to every component that has them.
type commonArgs struct {
	ResourcePrefix *string `json:"resourcePrefix"`
	SkipAwait      bool    `json:"skipAwait"`
	Namespace      string  `json:"namespace"`
}

func (p *provider) Construct(ctx context.Context, req *pulumirpc.ConstructRequest) (*pulumirpc.ConstructResponse, error) {
	s, err := p.configured()
	if err != nil {
		return nil, err
	}
	if componentReaders[req.GetType()] == nil {
		return nil, fmt.Errorf("%s is not a component of this provider", req.GetType())
	}
	// Names depend on the cluster, so a guess would make children look deleted.
	if s.opts.RenderYamlToDirectory == "" {
		if err := s.cluster.Reach(ctx); err != nil {
			return nil, err
		}
	}
	c := &construction{session: s, req: req, inputs: wire.Decode(req.GetInputs(), nil)}
	s.secrets.Learn(c.inputs.SecretValues)
	if c.component, err = component.Register(ctx, req); err != nil {
		return nil, err
	}
	defer c.component.Close()
	ctx = report.To(ctx, &reporter{provider: p, urn: c.component.URN, written: func() {}})
	// Under --continue-on-error, only an error keeps the engine from deleting what is not registered.
	if c.component.InputsInDoubt(ctx) {
		return nil, errors.New("a resource that it depends on has failed, so its inputs may be incomplete and its children could look deleted; " +
			"the update stops here, and goes further once that resource is fixed")
	}
	if value.HasUnknown(c.inputs.Values) {
		report.Warnf(ctx, "some inputs are not known yet, so this preview leaves out the children, and shows any that exist as deleted")
		return c.component.FinishUnknown(ctx)
	}
	return c.run(ctx)
}

func (c *construction) run(ctx context.Context) (*pulumirpc.ConstructResponse, error) {
	plan, err := c.plan(ctx)
	if err != nil {
		return nil, err
	}
	children, ordered := make(map[*manifest.Child]*component.Child, len(plan.Children)), []*component.Child(nil)
	for _, planned := range plan.Children {
		children[planned] = c.child(ctx, planned, children)
		ordered = append(ordered, children[planned])
	}
	if c.chart != nil && len(c.chart.hooks) > 0 {
		if ordered, err = c.withHooks(ctx, plan.Children, ordered); err != nil {
			return nil, err
		}
	}
	if err := c.component.Adopt(ctx, ordered); err != nil {
		return nil, err
	}
	resources := make([]*component.Child, len(plan.Resources))
	for i, planned := range plan.Resources {
		resources[i] = children[planned]
	}
	return c.component.Finish(ctx, resources)
}

func (c *construction) plan(ctx context.Context) (*manifest.Plan, error) {
	args, err := decodeArgs[commonArgs](c.inputs.Values)
	if err != nil {
		return nil, err
	}
	c.namespace = cmp.Or(args.Namespace, c.cluster.Namespace(), metav1.NamespaceDefault)
	if err := componentReaders[c.req.GetType()](c, ctx); err != nil {
		return nil, err
	}
	var scopeErr error
	plan, err := manifest.NewPlan(c.contents.objects, manifest.PlanOptions{
		Prefix: *cmp.Or(args.ResourcePrefix, &c.req.Name), Namespace: c.namespace, SkipAwait: args.SkipAwait,
		Scope: func(gvk schema.GroupVersionKind) (namespaced, known bool) {
			if scopeErr == nil {
				namespaced, known, scopeErr = c.certainScope(ctx, gvk)
			}
			return namespaced, known
		},
	})
	if err = cmp.Or(scopeErr, err); err != nil {
		return nil, err
	}
	for _, gvk := range plan.UnknownScope {
		report.Warnf(ctx, "nothing says yet whether a %s of %s has a namespace, so the names of such resources may change later; "+
			"set metadata.namespace, or name the resource that installs the CRD in dependsOn", gvk.Kind, gvk.GroupVersion())
	}
	return plan, nil
}

// certainScope tells a kind that the cluster lacks from a failure to ask, which
// would change the names of children.
func (c *construction) certainScope(ctx context.Context, gvk schema.GroupVersionKind) (namespaced, known bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, cluster.Patience)
	defer cancel()
	if namespaced, known = c.objects.Scope(ctx, gvk); known || c.opts.RenderYamlToDirectory != "" {
		return namespaced, known, nil
	}
	mapping, err := c.cluster.Map(ctx, gvk)
	if err != nil && !cluster.IsUnknownKind(err) {
		return false, false, fmt.Errorf("cannot tell whether a %s of %s has a namespace: %w", gvk.Kind, gvk.GroupVersion(), err)
	}
	return mapping.Namespaced, err == nil, nil
}

// child prepares an object's registration. earlier holds the children that it may follow.
func (c *construction) child(ctx context.Context, planned *manifest.Child, earlier map[*manifest.Child]*component.Child) *component.Child {
	obj := planned.Object
	dropNulls(obj)
	member := object.Member{Group: c.component.URN, Shared: c.chart != nil && c.chart.shared[kindAndNameOf(obj)]}
	if backend := planned.Backend; backend != nil {
		member.Backend.APIVersion, member.Backend.Kind, member.Backend.Name = backend.GetAPIVersion(), backend.GetKind(), backend.GetName()
	}
	note := c.objects.Expect(obj, member)
	child := &component.Child{
		Type:     string(object.TokenOf(obj)),
		Name:     planned.Name,
		Inputs:   func() *structpb.Struct { return c.contents.encode(obj, note) },
		Retained: member.Shared || (c.chart != nil && kept(ctx, obj)),
	}
	for _, other := range slices.Concat(planned.DependsOn, planned.After) {
		child.After = append(child.After, earlier[other])
	}
	return child
}

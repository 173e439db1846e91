// Package component registers a component and its children with the engine's
// resource monitor. It speaks the protocol itself, since the Pulumi SDK's runtime
// would weigh on every start of the plugin.
//
// A component's options are handed back to the engine as they came. The engine
// passes on to children what they inherit: aliases, transforms, retainOnDelete and deletedWith.
package component

import (
	"context"
	"fmt"
	"math"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/sig"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/protobuf/types/known/structpb"
)

const resourcesOutput = "resources"

// Component is a registered component, whose children are yet to come.
type Component struct {
	URN string

	req     *pulumirpc.ConstructRequest
	conn    *grpc.ClientConn
	monitor pulumirpc.ResourceMonitorClient
	// passedOver says that the engine has not acted on the registration.
	passedOver bool
}

// Register registers the component that req asks for. The caller closes it.
func Register(ctx context.Context, req *pulumirpc.ConstructRequest) (*Component, error) {
	conn, err := grpc.NewClient("passthrough:///"+req.GetMonitorEndpoint(), grpc.WithNoProxy(),
		grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(math.MaxInt32)))
	if err != nil {
		return nil, fmt.Errorf("connecting to the engine: %w", err)
	}
	c := &Component{req: req, conn: conn, monitor: pulumirpc.NewResourceMonitorClient(conn)}
	resp, err := c.register(ctx, ownRegistration(req))
	if err != nil {
		c.Close()
		return nil, err
	}
	c.URN, c.passedOver = resp.GetUrn(), resp.GetUnknown() || resp.GetResult() != pulumirpc.Result_SUCCESS
	return c, nil
}

// InputsInDoubt reports whether an update may have given the component the outputs of a
// resource that failed. Those are unknown in some languages, and null in others.
func (c *Component) InputsInDoubt(ctx context.Context) bool {
	fromOthers := false
	for _, input := range c.req.GetInputDependencies() {
		fromOthers = fromOthers || len(input.GetUrns()) > 0
	}
	if !c.passedOver || !fromOthers || c.req.GetDryRun() {
		return false
	}
	// The engine knows a new component that --target leaves out, but not one that follows a failure.
	_, err := c.monitor.Invoke(ctx, &pulumirpc.ResourceInvokeRequest{
		Tok:  "pulumi:pulumi:getResource",
		Args: &structpb.Struct{Fields: map[string]*structpb.Value{"urn": structpb.NewStringValue(c.URN)}},
	})
	return err != nil
}

// Close closes the connection to the engine.
func (c *Component) Close() { _ = c.conn.Close() }

func ownRegistration(req *pulumirpc.ConstructRequest) *pulumirpc.RegisterResourceRequest {
	hooks := req.GetResourceHooks()
	return &pulumirpc.RegisterResourceRequest{
		Type: req.GetType(), Name: req.GetName(), Parent: req.GetParent(),

		AdditionalSecretOutputs:    req.GetAdditionalSecretOutputs(),
		Aliases:                    req.GetAliases(),
		CustomTimeouts:             timeouts(req),
		DeleteBeforeReplace:        req.GetDeleteBeforeReplace(),
		DeleteBeforeReplaceDefined: req.DeleteBeforeReplace != nil,
		DeletedWith:                req.GetDeletedWith(),
		Dependencies:               req.GetDependencies(),
		IgnoreChanges:              req.GetIgnoreChanges(),
		Providers:                  req.GetProviders(),
		ReplaceOnChanges:           req.GetReplaceOnChanges(),
		ReplaceWith:                req.GetReplaceWith(),
		ReplacementTrigger:         req.GetReplacementTrigger(),
		RetainOnDelete:             req.RetainOnDelete,
		Hooks: &pulumirpc.RegisterResourceRequest_ResourceHooksBinding{
			BeforeCreate: hooks.GetBeforeCreate(), AfterCreate: hooks.GetAfterCreate(),
			BeforeUpdate: hooks.GetBeforeUpdate(), AfterUpdate: hooks.GetAfterUpdate(),
			BeforeDelete: hooks.GetBeforeDelete(), AfterDelete: hooks.GetAfterDelete(),
			OnError: hooks.GetOnError(),
		},
	}
}

func timeouts(req *pulumirpc.ConstructRequest) *pulumirpc.RegisterResourceRequest_CustomTimeouts {
	given := req.GetCustomTimeouts()
	return &pulumirpc.RegisterResourceRequest_CustomTimeouts{
		Create: given.GetCreate(), Update: given.GetUpdate(), Delete: given.GetDelete(), Read: given.GetRead(),
	}
}

// register adds what the component and its children have in common.
func (c *Component) register(ctx context.Context, req *pulumirpc.RegisterResourceRequest) (*pulumirpc.RegisterResourceResponse, error) {
	req.Protect = c.req.Protect
	req.ParentStackTraceHandle = c.req.GetStackTraceHandle()
	req.AliasSpecs, req.SupportsPartialValues, req.SupportsResultReporting = true, true, true
	req.AcceptSecrets, req.AcceptResources, req.AcceptsByteString = true, true, true
	resp, err := c.monitor.RegisterResource(ctx, req)
	if err != nil {
		return nil, fmt.Errorf("registering %q: %w", req.GetName(), err)
	}
	return resp, nil
}

// Finish ends the component, with children that it has adopted as its output.
func (c *Component) Finish(ctx context.Context, resources []*Child) (*pulumirpc.ConstructResponse, error) {
	references := make([]*structpb.Value, len(resources))
	for i, child := range resources {
		references[i] = structpb.NewStructValue(&structpb.Struct{Fields: map[string]*structpb.Value{
			sig.Key: structpb.NewStringValue(sig.ResourceReference),
			"urn":   structpb.NewStringValue(child.urn),
			"id":    structpb.NewStringValue(child.id), // empty means unknown
		}})
	}
	return c.finish(ctx, structpb.NewListValue(&structpb.ListValue{Values: references}), urns(resources))
}

// FinishUnknown ends a component whose children a preview cannot tell.
func (c *Component) FinishUnknown(ctx context.Context) (*pulumirpc.ConstructResponse, error) {
	return c.finish(ctx, structpb.NewStringValue(sig.UnknownStringValue), nil)
}

func (c *Component) finish(ctx context.Context, resources *structpb.Value, dependencies []string) (*pulumirpc.ConstructResponse, error) {
	// State keeps no outputs, as in stacks that exist. The call runs the component's "after" resource hooks.
	if _, err := c.monitor.RegisterResourceOutputs(ctx, &pulumirpc.RegisterResourceOutputsRequest{Urn: c.URN}); err != nil {
		return nil, fmt.Errorf("completing %q: %w", c.req.GetName(), err)
	}
	return &pulumirpc.ConstructResponse{
		Urn:               c.URN,
		State:             &structpb.Struct{Fields: map[string]*structpb.Value{resourcesOutput: resources}},
		StateDependencies: map[string]*pulumirpc.ConstructResponse_PropertyDependencies{resourcesOutput: {Urns: dependencies}},
	}, nil
}

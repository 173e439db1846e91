package component

import (
	"context"
	"slices"

	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/protobuf/types/known/structpb"
)

// previewWidth is how many children a preview, which waits for nothing, sends at once.
const previewWidth = 32

// Child is a resource of this provider that a component owns.
type Child struct {
	Type, Name string
	// Inputs is called once the children in After are done.
	Inputs func() *structpb.Struct
	// After gives order only: replacing one of them does not replace this child.
	After []*Child
	// Done, if set, receives the outputs. Those of a child that failed are empty.
	Done func(outputs *structpb.Struct)

	// Retained leaves the child in the cluster when it is deleted.
	Retained bool
	// DeletedWithComponent has the engine call Delete only if the component stays.
	DeletedWithComponent bool
	// Timed gives the child the component's customTimeouts.
	Timed bool

	urn, id string
}

// Adopt registers children, each of which must be listed after those in its After.
// If they can succeed one by one in this order, they do so at any --parallel.
//
// A child that fails is no error here. The engine reports it, and either ends
// the run or skips what follows the child, which must still be registered so as
// not to look deleted.
func (c *Component) Adopt(ctx context.Context, children []*Child) error {
	index := make(map[*Child]int, len(children))
	after := make([][]int, len(children))
	for i, child := range children {
		index[child] = i
		for _, earlier := range child.After {
			after[i] = append(after[i], index[earlier])
		}
	}
	slots := int(c.req.GetParallel())
	switch {
	case c.req.GetDryRun():
		slots = previewWidth
	case slots < 1:
		slots = len(children)
	}
	return schedule(ctx, after, slots, func(ctx context.Context, i int) error { return c.adopt(ctx, children[i]) })
}

func (c *Component) adopt(ctx context.Context, child *Child) error {
	req := &pulumirpc.RegisterResourceRequest{
		Type: child.Type, Name: child.Name, Parent: c.URN, Custom: true,
		Provider:     c.req.GetProviders()["kubernetes"],
		Object:       child.Inputs(),
		Dependencies: urns(child.After),
		// Left empty, this would make every property depend on all of them.
		PropertyDependencies: map[string]*pulumirpc.RegisterResourceRequest_PropertyDependencies{},
	}
	for key := range req.GetObject().GetFields() {
		req.PropertyDependencies[key] = &pulumirpc.RegisterResourceRequest_PropertyDependencies{}
	}
	if child.Retained {
		req.RetainOnDelete = new(true)
	}
	if child.DeletedWithComponent {
		req.DeletedWith = c.URN
	}
	if child.Timed {
		req.CustomTimeouts = timeouts(c.req)
	}
	resp, err := c.register(ctx, req)
	if err != nil {
		return err
	}
	child.urn, child.id = resp.GetUrn(), resp.GetId()
	if child.Done != nil {
		child.Done(resp.GetObject())
	}
	return nil
}

func urns(children []*Child) []string {
	all := make([]string, len(children))
	for i, child := range children {
		all[i] = child.urn
	}
	slices.Sort(all)
	return slices.Compact(all)
}

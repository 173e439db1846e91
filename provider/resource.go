package provider

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/urn"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/readywatch/pulumi-kubernetes/provider/internal/cluster"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/report"
)

// resourceHandler serves the life cycle of one family of resource types. What
// all families share, such as the options for an unreachable cluster, is in this file.
type resourceHandler interface {
	Check(context.Context, *pulumirpc.CheckRequest) (*pulumirpc.CheckResponse, error)
	Diff(context.Context, *pulumirpc.DiffRequest) (*pulumirpc.DiffResponse, error)
	Create(context.Context, *pulumirpc.CreateRequest) (*pulumirpc.CreateResponse, error)
	Read(context.Context, *pulumirpc.ReadRequest) (*pulumirpc.ReadResponse, error)
	Update(context.Context, *pulumirpc.UpdateRequest) (*pulumirpc.UpdateResponse, error)
	Delete(context.Context, *pulumirpc.DeleteRequest) error
}

// handlerFor chooses by the resource's type.
func (p *provider) handlerFor(name string) (*session, resourceHandler, error) {
	s, err := p.configured()
	if err != nil {
		return nil, nil, err
	}
	if !urn.URN(name).IsValid() {
		return nil, nil, fmt.Errorf("%q is not a URN", name)
	}
	switch urn.URN(name).Type() {
	case releaseToken:
		return s, newReleaseHandler(s), nil
	case hooksToken:
		return s, newHooksHandler(s), nil
	}
	return s, objectHandler{s}, nil
}

func (p *provider) Check(ctx context.Context, req *pulumirpc.CheckRequest) (*pulumirpc.CheckResponse, error) {
	s, handler, err := p.handlerFor(req.GetUrn())
	if err != nil {
		return nil, err
	}
	p.slots.Checked(urn.URN(req.GetUrn()))
	if s.opts.SkipUpdateUnreachable && len(req.GetOlds().GetFields()) > 0 && s.skipping(ctx) {
		return &pulumirpc.CheckResponse{Inputs: req.GetOlds()}, nil
	}
	return handler.Check(ctx, req)
}

// skipping reports whether skipUpdateUnreachable applies.
func (s *session) skipping(ctx context.Context) bool {
	if s.opts.RenderYamlToDirectory != "" {
		return false
	}
	err := s.cluster.Reach(ctx)
	if cluster.IsUnreachable(err) {
		report.Warnf(ctx, "left as it is, because of skipUpdateUnreachable: %v", err)
	}
	return cluster.IsUnreachable(err)
}

func (p *provider) Diff(ctx context.Context, req *pulumirpc.DiffRequest) (*pulumirpc.DiffResponse, error) {
	_, handler, err := p.handlerFor(req.GetUrn())
	if err != nil {
		return nil, err
	}
	resp, err := handler.Diff(ctx, req)
	if resp.GetChanges() == pulumirpc.DiffResponse_DIFF_NONE {
		p.slots.Unchanged(urn.URN(req.GetUrn()))
	}
	return resp, err
}

func (p *provider) Create(ctx context.Context, req *pulumirpc.CreateRequest) (*pulumirpc.CreateResponse, error) {
	_, handler, err := p.handlerFor(req.GetUrn())
	if err != nil {
		return nil, err
	}
	return handler.Create(ctx, req)
}

func (p *provider) Read(ctx context.Context, req *pulumirpc.ReadRequest) (*pulumirpc.ReadResponse, error) {
	s, handler, err := p.handlerFor(req.GetUrn())
	if err != nil {
		return nil, err
	}
	resp, err := handler.Read(ctx, req)
	stored := len(req.GetInputs().GetFields()) > 0 || req.GetProperties().GetFields()[inputsKey] != nil
	switch {
	case !cluster.IsUnreachable(err):
	case s.opts.DeleteUnreachable:
		report.Warnf(ctx, "dropped from state, because of deleteUnreachable: %v", err)
		return &pulumirpc.ReadResponse{}, nil
	case s.opts.SkipUpdateUnreachable && stored && s.skipping(ctx):
		return &pulumirpc.ReadResponse{Id: req.GetId(), Properties: req.GetProperties(), Inputs: req.GetInputs()}, nil
	}
	return resp, err
}

func (p *provider) Update(ctx context.Context, req *pulumirpc.UpdateRequest) (*pulumirpc.UpdateResponse, error) {
	_, handler, err := p.handlerFor(req.GetUrn())
	if err != nil {
		return nil, err
	}
	return handler.Update(ctx, req)
}

func (p *provider) Delete(ctx context.Context, req *pulumirpc.DeleteRequest) (*emptypb.Empty, error) {
	s, handler, err := p.handlerFor(req.GetUrn())
	if err != nil {
		return nil, err
	}
	if err = handler.Delete(ctx, req); cluster.IsUnreachable(err) && s.opts.DeleteUnreachable {
		report.Warnf(ctx, "dropped from state, because of deleteUnreachable: %v", err)
		err = nil
	}
	return &emptypb.Empty{}, err
}

// autoname names a resource by the engine's autonaming settings.
func autoname(req *pulumirpc.CheckRequest) (string, error) {
	switch settings := req.GetAutonaming(); {
	case settings == nil:
		return resource.NewUniqueName(req.GetRandomSeed(), urn.URN(req.GetUrn()).Name()+"-", 0, 0, nil)
	case settings.GetMode() == pulumirpc.CheckRequest_AutonamingOptions_DISABLE:
		return "", errors.New("autonaming is disabled, so give it one")
	default:
		return settings.GetProposedName(), nil
	}
}

func seconds(n float64) time.Duration { return time.Duration(n * float64(time.Second)) }

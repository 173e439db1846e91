// Package provider serves the Pulumi engine's gRPC calls. Its handlers decode a
// request, call a package under internal, and encode the result.
package provider

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/readywatch/pulumi-kubernetes/provider/internal/engine"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/redact"
	"github.com/readywatch/pulumi-kubernetes/schema"
	"github.com/readywatch/pulumi-kubernetes/schema/translate"
)

// provider is the plugin's gRPC service. The engine starts a process for each
// provider resource, so it has one configuration and one cluster.
type provider struct {
	pulumirpc.UnimplementedResourceProviderServer

	version string
	engine  atomic.Pointer[engine.Engine]
	session atomic.Pointer[session]
	secrets redact.Redactor
	slots   engine.Slots
	threads *threads
	// packages holds a crd.Package for each translate.Release that Parameterize has made.
	packages sync.Map
	// life ends when the process is to exit.
	life context.Context
}

// close ends the connections, and any credential plugin.
func (p *provider) close() {
	if s := p.session.Swap(nil); s != nil {
		s.close()
	}
	if e := p.engine.Swap(nil); e != nil {
		e.Close()
	}
}

func (p *provider) configured() (*session, error) {
	if s := p.session.Load(); s != nil {
		return s, nil
	}
	return nil, errors.New("the provider has not been configured")
}

func (p *provider) GetPluginInfo(context.Context, *emptypb.Empty) (*pulumirpc.PluginInfo, error) {
	return &pulumirpc.PluginInfo{Version: p.version}, nil
}

func (p *provider) GetSchema(_ context.Context, req *pulumirpc.GetSchemaRequest) (*pulumirpc.GetSchemaResponse, error) {
	if req.GetVersion() != 0 {
		return nil, fmt.Errorf("there is no version %d of the schema format", req.GetVersion())
	}
	if name := req.GetSubpackageName(); name != "" {
		text, err := p.packageSchema(translate.Release{Name: name, Version: req.GetSubpackageVersion()})
		return &pulumirpc.GetSchemaResponse{Schema: text}, err
	}
	text, err := schema.VersionedJSON(p.version)
	return &pulumirpc.GetSchemaResponse{Schema: text}, err
}

// GetMapping offers no help in converting programs from Terraform, or from anything else.
func (p *provider) GetMapping(context.Context, *pulumirpc.GetMappingRequest) (*pulumirpc.GetMappingResponse, error) {
	return &pulumirpc.GetMappingResponse{}, nil
}

func (p *provider) GetMappings(context.Context, *pulumirpc.GetMappingsRequest) (*pulumirpc.GetMappingsResponse, error) {
	return &pulumirpc.GetMappingsResponse{}, nil
}

// Attach serves a plugin that was started by hand, under PULUMI_DEBUG_PROVIDERS.
// It outlives the engine, and the next one configures it anew.
func (p *provider) Attach(_ context.Context, req *pulumirpc.PluginAttach) (*emptypb.Empty, error) {
	e, err := engine.Dial(req.GetAddress())
	if err != nil {
		return nil, err
	}
	if old := p.engine.Swap(e); old != nil {
		old.Close()
	}
	return &emptypb.Empty{}, nil
}

func (p *provider) Cancel(context.Context, *emptypb.Empty) (*emptypb.Empty, error) {
	if s := p.session.Load(); s != nil {
		s.cancel()
	}
	return &emptypb.Empty{}, nil
}

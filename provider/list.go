package provider

import (
	"context"
	"errors"
	"fmt"
	"path"
	"strings"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/readywatch/pulumi-kubernetes/provider/internal/cluster"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/object"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/value"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/wire"
	"github.com/readywatch/pulumi-kubernetes/schema/translate"
)

// listChunk is the most objects that one request asks for, whatever the page's size.
const listChunk = 500

type listStream = grpc.ServerStreamingServer[pulumirpc.ListResponse]

// List streams the IDs of a kind's objects. gRPC intercepts only unary calls for us.
func (p *provider) List(req *pulumirpc.ListRequest, stream listStream) error {
	_, err := p.intercept(stream.Context(), req, nil, func(ctx context.Context, _ any) (any, error) {
		s, err := p.configured()
		if err == nil {
			err = s.list(ctx, req, stream)
		}
		if err != nil {
			err = fmt.Errorf("cannot list %s: %w", req.GetToken(), err)
		}
		return nil, err
	})
	return err
}

func (s *session) list(ctx context.Context, req *pulumirpc.ListRequest, stream listStream) error {
	properties := wire.Decode(req.GetQuery(), nil)
	s.secrets.Learn(properties.SecretValues)
	if value.HasUnknown(properties.Values) {
		return stream.Send(&pulumirpc.ListResponse{Response: &pulumirpc.ListResponse_Computed_{Computed: &pulumirpc.ListResponse_Computed{}}})
	}
	query, err := parseListQuery(properties.Values)
	if err != nil {
		return err
	}
	at, err := openCursor(req.GetContinuationToken(), req.GetLimit())
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, time.Duration(s.opts.DefaultTimeoutSeconds)*time.Second)
	defer cancel()
	ref, err := s.collection(ctx, req.GetToken(), query.Namespace)
	if err != nil {
		return err
	}

	for room := unlessUnlimited(req.GetPageSize()); room > 0; {
		page, err := s.cluster.ListNames(ctx, ref, metav1.ListOptions{
			LabelSelector: query.LabelSelector, FieldSelector: query.FieldSelector,
			Continue: at.Continue, Limit: min(room, at.Remaining, listChunk),
		})
		if apierrors.IsResourceExpired(err) {
			return errors.New("the continuation token has expired; list again from the start")
		}
		if err != nil {
			return err
		}
		// An aggregated API may ignore the limit.
		page.Items = page.Items[:min(int64(len(page.Items)), at.Remaining)]
		if err := sendNames(stream, page); err != nil {
			return err
		}
		sent := int64(len(page.Items))
		room, at = room-sent, cursor{page.Continue, at.Remaining - sent}
		if at.Continue == "" || at.Remaining == 0 {
			return nil
		}
	}
	return stream.Send(&pulumirpc.ListResponse{Response: &pulumirpc.ListResponse_Continuation_{
		Continuation: &pulumirpc.ListResponse_Continuation{ContinuationToken: at.token()},
	}})
}

// collection finds where the objects of a resource type are. A Patch stands for its targets.
func (s *session) collection(ctx context.Context, token, namespace string) (cluster.Ref, error) {
	if s.opts.RenderYamlToDirectory != "" {
		return cluster.Ref{}, errors.New("a provider with renderYamlToDirectory has no cluster")
	}
	gvk := object.Token(token).Kind()
	if gvk.Kind == "" || tokens.Type(token) == releaseToken {
		return cluster.Ref{}, errors.New("it is not the type of a Kubernetes object, such as kubernetes:apps/v1:Deployment")
	}
	mapping, err := s.cluster.Map(ctx, gvk)
	if target, ok := strings.CutSuffix(gvk.Kind, translate.PatchSuffix); ok && cluster.IsUnknownKind(err) {
		mapping, err = s.cluster.Map(ctx, gvk.GroupVersion().WithKind(target))
	}
	if err == nil && namespace != "" && !mapping.Namespaced {
		err = errors.New("its objects have no namespace; remove that from the query")
	}
	return cluster.Ref{Resource: mapping.Resource, Namespace: namespace}, err
}

func sendNames(stream listStream, page *cluster.Names) error {
	for _, item := range page.Items {
		result := &pulumirpc.ListResponse_Result{Id: path.Join(item.Metadata.Namespace, item.Metadata.Name), Name: item.Metadata.Name}
		if err := stream.Send(&pulumirpc.ListResponse{Response: &pulumirpc.ListResponse_Result_{Result: result}}); err != nil {
			return err
		}
	}
	return nil
}

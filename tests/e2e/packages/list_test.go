package packages_test

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/sig"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/types/known/structpb"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/readywatch/pulumi-kubernetes/tests/faultproxy"
	"github.com/readywatch/pulumi-kubernetes/tests/plugin"
	"github.com/readywatch/pulumi-kubernetes/tests/pulumicli"
	tc "github.com/readywatch/pulumi-kubernetes/tests/testcluster"
)

const secrets = "kubernetes:core/v1:Secret"

// lister is a provider behind a proxy, and a namespace with Secrets s000, s001 and so on.
type lister struct {
	*testing.T
	*plugin.Plugin
	proxy     *faultproxy.Proxy
	namespace string
	ids       []string
}

func newLister(t *testing.T, count int, payload string) *lister {
	t.Helper()
	t.Parallel()
	proxy, err := faultproxy.Start(cluster.Config())
	require.NoError(t, err)
	t.Cleanup(proxy.Close)
	l := &lister{T: t, proxy: proxy, namespace: cluster.Namespace(t)}
	var writes errgroup.Group
	writes.SetLimit(16)
	for i := range count {
		secret := tc.Secret(l.namespace, fmt.Sprintf("s%03d", i), map[string]string{"key": payload}, tc.Label("parity", fmt.Sprint(i%2)))
		l.ids = append(l.ids, l.namespace+"/"+secret.GetName())
		writes.Go(func() error {
			_, err := cluster.For(secret).Create(t.Context(), secret, metav1.CreateOptions{})
			return err
		})
	}
	require.NoError(t, writes.Wait())
	l.Plugin = start(t, plugin.Map{"kubeconfig": tc.KubeconfigFor(proxy.Config())})
	return l
}

type page struct {
	ids      []string
	next     string
	computed bool
}

func (l *lister) list(req *pulumirpc.ListRequest, query plugin.Map) (p page, err error) {
	req.Token = cmp.Or(req.GetToken(), secrets)
	req.Query, err = structpb.NewStruct(query)
	require.NoError(l, err)
	stream, err := l.Raw.List(l.Context(), req)
	for err == nil {
		var resp *pulumirpc.ListResponse
		if resp, err = stream.Recv(); resp.GetResult() != nil {
			p.ids = append(p.ids, resp.GetResult().GetId())
		}
		p.next = cmp.Or(resp.GetContinuation().GetContinuationToken(), p.next)
		p.computed = p.computed || resp.GetComputed() != nil
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return p, err
}

func (l *lister) all(token string, query plugin.Map) []string {
	l.Helper()
	p, err := l.list(&pulumirpc.ListRequest{Token: token}, query)
	require.NoError(l, err)
	assert.Empty(l, p.next)
	return p.ids
}

func TestListQueries(t *testing.T) {
	payload := strings.Repeat("x", 100_000)
	l := newLister(t, 4, payload)
	here := func(key string, value any) plugin.Map { return plugin.Map{"namespace": l.namespace, key: value} }

	assert.Equal(t, l.ids, l.all(secrets, here("name", nil)))
	assert.Equal(t, l.ids, l.all(secrets+"Patch", here("name", "")))
	assert.Subset(t, l.all(secrets, nil), l.ids)
	assert.Equal(t, l.ids[2:3], l.all(secrets, here("name", "s002")))
	assert.Equal(t, []string{l.ids[1], l.ids[3]}, l.all(secrets, here("labelSelector", "parity in (1)")))
	assert.Equal(t, l.ids[1:], l.all(secrets, here("fieldSelector", "metadata.name!=s000")))
	assert.Empty(t, l.all(secrets, plugin.Map{"name": "s000", "fieldSelector": "type=other"}))
	assert.Empty(t, l.all(secrets, here("name", "s000,type=Opaque")), "a name became a selector")
	assert.Equal(t, []string{l.namespace}, l.all("kubernetes:core/v1:Namespace", plugin.Map{"name": l.namespace}))

	first := l.proxy.Requests(func(r faultproxy.Request) bool { return r.Verb == "list" })[0]
	assert.Less(t, first.Bytes, int64(len(payload)), "the Secrets' data was fetched")

	unknown, err := l.list(&pulumirpc.ListRequest{}, here("name", sig.UnknownStringValue))
	require.NoError(t, err)
	assert.Equal(t, page{computed: true}, unknown)
}

func TestListPages(t *testing.T) {
	const total = 520 // more than one request's worth
	l := newLister(t, total, "")
	query := plugin.Map{"namespace": l.namespace}
	assert.Equal(t, l.ids, l.all(secrets, query))

	random := rand.New(rand.NewPCG(1, 2))
	cases := [][2]int{{0, 260}, {510, 0}, {10, 5}, {1, 1}, {total + 1, 510}, {-1, -1}}
	for range 10 {
		cases = append(cases, [2]int{random.IntN(600), 40 + random.IntN(500)})
	}
	for _, c := range cases {
		limit, size := c[0], c[1]
		var got []string
		for next, more := "", true; more; more = next != "" {
			p, err := l.list(&pulumirpc.ListRequest{Limit: int64(limit), PageSize: int64(size), ContinuationToken: next}, query)
			require.NoError(t, err)
			assert.True(t, size < 1 || len(p.ids) <= size, "a page of %d, for %v", len(p.ids), c)
			got, next = append(got, p.ids...), p.next
		}
		want := l.ids
		if limit > 0 {
			want = want[:min(limit, total)]
		}
		assert.Equal(t, want, got, c)
	}
}

func TestListCustomKind(t *testing.T) {
	l := newLister(t, 0, "")
	group := l.namespace + ".example.test"
	_, err := l.Resource("crd").Up(tc.CRD(group, "Widget", false).Object)
	require.NoError(t, err)
	_, err = l.Resource("widget").Up(tc.New(group+"/v1", "Widget", l.namespace, "w").Object)
	require.NoError(t, err)
	for _, token := range []string{"kubernetes:%s/v1:Widget", "widgets:%s/v1:WidgetPatch"} {
		assert.Equal(t, []string{l.namespace + "/w"}, l.all(fmt.Sprintf(token, group), nil))
	}
}

func TestListRefusals(t *testing.T) {
	l := newLister(t, 0, "")
	for want, c := range map[string]struct {
		token, next string
		query       plugin.Map
	}{
		`has no "labels"; use fieldSelector`:  {query: plugin.Map{"labels": "a=b"}},
		"name must be a string":               {query: plugin.Map{"name": 1}},
		`"../x" is not the name of a names`:   {query: plugin.Map{"namespace": "../x"}},
		"labelSelector is wrong":              {query: plugin.Map{"labelSelector": "a in"}},
		"fieldSelector is wrong":              {query: plugin.Map{"fieldSelector": "a"}},
		"field label not supported":           {query: plugin.Map{"fieldSelector": "a=b"}},
		"have no namespace":                   {token: "kubernetes:core/v1:Node", query: plugin.Map{"namespace": "default"}},
		"does not serve Widget":               {token: "kubernetes:absent.example.test/v1:Widget"},
		"not the type of a Kubernetes object": {token: "Secret"},
		"not one that this provider gave":     {next: "nonsense"},
	} {
		_, err := l.list(&pulumirpc.ListRequest{Token: c.token, ContinuationToken: c.next}, c.query)
		assert.ErrorContains(t, err, want)
	}

	const password = "Hunter2-Hunter2"
	_, err := l.list(&pulumirpc.ListRequest{}, plugin.Map{"namespace": plugin.Map{sig.Key: sig.Secret, "value": password}})
	require.ErrorContains(t, err, "is not the name of a namespace")
	assert.NotContains(t, err.Error(), password)
}

func TestCancelEndsAList(t *testing.T) {
	l := newLister(t, 0, "")
	l.all(secrets, nil)
	l.proxy.Close() // an outage, which List would sit out
	ended := make(chan error)
	go func() {
		_, err := l.list(&pulumirpc.ListRequest{}, nil)
		ended <- err
	}()
	tc.Eventually(t, "a retry", func() bool { return strings.Contains(l.Logs().String(), "retrying") })
	require.NoError(t, l.Cancel())
	assert.ErrorContains(t, <-ended, "context canceled")
}

func TestListFromTheCLI(t *testing.T) {
	l := newLister(t, 3, "")
	stack := pulumicli.New(t, pulumicli.Options{Kubeconfig: cluster.Kubeconfig()})
	output := stack.Run("do", secrets, "list", "--count", "2", "--namespace", l.namespace).Succeeded().Output
	assert.Contains(t, output, l.ids[1])
	assert.NotContains(t, output, l.ids[2])
}

func TestNoConversionMappings(t *testing.T) {
	t.Parallel()
	p := start(t, nil)
	mappings, err := p.Raw.GetMappings(t.Context(), &pulumirpc.GetMappingsRequest{Key: "terraform"})
	require.NoError(t, err)
	assert.Empty(t, mappings.GetProviders())
	mapping, err := p.Raw.GetMapping(t.Context(), &pulumirpc.GetMappingRequest{Key: "terraform"})
	require.NoError(t, err)
	assert.Empty(t, mapping.GetData())
}

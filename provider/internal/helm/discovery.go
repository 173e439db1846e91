package helm

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	"helm.sh/helm/v4/pkg/action"
	"helm.sh/helm/v4/pkg/chart/common"
	"k8s.io/client-go/discovery"
)

// served is what a cluster says of itself.
type served struct {
	version common.KubeVersion
	apis    []string
	// probe repeats the request for the list of APIs, on condition that the list has
	// changed. It is nil if the server does not tag its replies.
	probe *http.Request
}

// features holds the last answer, and when it was last found true.
type features struct {
	turn    turn
	last    *served
	checked time.Time
}

// served downloads the list of APIs again only when it has changed. Whoever added
// a CRD, this run or an operator that it installed, the next render sees it.
func (c *Client) served(ctx context.Context) (*served, error) {
	ctx, cancel := c.withTimeout(ctx)
	defer cancel()
	called, f := time.Now(), &c.features
	if err := c.cluster.Reach(ctx); err != nil {
		return nil, err
	}
	if err := f.turn.take(ctx); err != nil {
		return nil, err
	}
	defer f.turn.pass()
	if f.checked.After(called) {
		return f.last, nil
	}
	asked := time.Now()
	if !c.isCurrent(ctx, f.last) {
		var fresh *served
		err := throughOutages(ctx, func() (err error) {
			fresh, err = c.discover(ctx)
			return err
		})
		if err != nil {
			return nil, err
		}
		f.last = fresh
	}
	f.checked = asked
	return f.last, nil
}

func (c *Client) isCurrent(ctx context.Context, last *served) bool {
	if last == nil || last.probe == nil {
		return false
	}
	response, err := c.cluster.Link().HTTPClient().Do(last.probe.Clone(ctx))
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.StatusCode == http.StatusNotModified
}

func (c *Client) discover(ctx context.Context) (*served, error) {
	config, err := c.restConfig(ctx)
	if err != nil {
		return nil, err
	}
	found, next := &served{}, config.Transport
	config.Transport = roundTripper(func(request *http.Request) (*http.Response, error) {
		response, err := next.RoundTrip(request)
		if err == nil && strings.HasSuffix(request.URL.Path, "/apis") && response.Header.Get("ETag") != "" {
			found.probe = request.Clone(context.Background())
			found.probe.Header.Set("If-None-Match", response.Header.Get("ETag"))
		}
		return response, err
	})
	client, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return nil, err
	}
	version, err := client.ServerVersion()
	if err != nil {
		return nil, err
	}
	found.version = common.KubeVersion{Version: version.GitVersion, Major: version.Major, Minor: version.Minor}
	if found.apis, err = action.GetVersionSet(client); err != nil {
		return nil, err
	}
	slices.Sort(found.apis)
	return found, nil
}

package provider

import (
	"context"
	"sync"

	"github.com/readywatch/pulumi-kubernetes/await"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/cluster"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/helm"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/object"
	"github.com/readywatch/pulumi-kubernetes/provider/internal/redact"
	"github.com/readywatch/pulumi-kubernetes/provider/options"
)

// session is what one configuration makes of the provider.
type session struct {
	opts    options.Options
	cluster *cluster.Cluster
	// waiter is nil when the options give no connection.
	waiter  *await.Waiter
	objects *object.Client
	helm    *helm.Client
	secrets *redact.Redactor
	// staying holds the URNs of the charts that this run has shown are not being uninstalled.
	staying sync.Map
	// releaseCharts carries each Release's chart from its Check to the calls that follow.
	releaseCharts sync.Map

	// work ends with Cancel.
	work   context.Context
	cancel context.CancelFunc
}

// newSession makes no request.
func (p *provider) newSession(opts options.Options) (*session, error) {
	s := &session{opts: opts, cluster: cluster.New(opts), secrets: &p.secrets}
	for _, credential := range s.cluster.Credentials() {
		p.secrets.Learn(credential)
	}
	if link := s.cluster.Link(); link != nil {
		var err error
		s.waiter, err = await.New(link, await.Options{
			Backlog:             &p.slots,
			SkipCustomResources: opts.SkipAwaitCustomResources,
			AllCustomResources:  opts.AwaitAll,
			HidePodLogs:         opts.HidePodLogs,
			Redact:              p.secrets.Mask,
		})
		if err != nil {
			return nil, err
		}
	}
	s.objects = object.NewClient(s.cluster, s.waiter, opts)
	s.helm = helm.NewClient(s.cluster, opts)
	s.work, s.cancel = context.WithCancel(p.life)
	return s, nil
}

func (s *session) close() {
	s.cancel()
	if s.waiter != nil {
		s.waiter.Close()
	}
	s.cluster.Close()
}

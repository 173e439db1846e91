// Package conformance judges how a Kubernetes provider for Pulumi waits.
//
// Each [Scenario] starts the provider's binary, drives it as the engine does,
// and reaches a test cluster through a fault-injecting proxy of its own.
// Scenarios judge outcomes and the facts that a message holds, never its
// wording, so any provider can be judged. Times are reported, not judged: a
// scenario fails only when a verdict is wrong, early, or not there after [Patience].
package conformance

import (
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/readywatch/pulumi-kubernetes/tests/testcluster"
)

const (
	// Patience is how long a provider has for a verdict that is due. It is far
	// below the default timeout, so a last look before timing out saves no stuck wait.
	Patience = time.Minute
	// DefaultParallel is how many scenarios two cores can carry, since they mostly wait.
	DefaultParallel = 24
)

// Scenario is one row of the table.
type Scenario struct {
	Name string
	// Target is the time to the verdict that Readywatch aims for. Zero means none.
	Target time.Duration

	// alone marks a scenario that disturbs the whole cluster.
	alone bool
	run   func(*trial)
}

// Scenarios returns the whole table, with the slowest groups first.
func Scenarios() []Scenario {
	return slices.Concat(
		faultScenarios(), group("fault", outages), group("fault", handicaps), group("fault", credentialScenarios),
		group("lost-reply", lostReplies),
		explanationScenarios(), group("explain", reports),
		group("timeout", timeouts), group("annotation", annotations), group("option", providerOptions),
		workloadScenarios(), group("deployment", deployments), group("statefulset", statefulSets),
		group("daemonset", daemonSets), group("job", jobs), group("pod", pods),
		group("service", services), group("ingress", ingresses), group("storage", storage),
		group("other", otherKinds), group("custom", customResources), group("gateway", gatewayAPI),
		group("delete", deletions), group("exit", exits),
	)
}

func group(prefix string, scenarios []Scenario) []Scenario {
	scenarios = slices.Clone(scenarios)
	for i := range scenarios {
		scenarios[i].Name = prefix + "/" + scenarios[i].Name
	}
	return scenarios
}

// Each calls do for every scenario, parallel at a time, and last and one by one
// for those that need the cluster to themselves.
func Each(scenarios []Scenario, parallel int, do func(index int, s Scenario)) {
	var running errgroup.Group
	running.SetLimit(parallel)
	for i, s := range scenarios {
		if !s.alone {
			running.Go(func() error { do(i, s); return nil })
		}
	}
	_ = running.Wait()
	for i, s := range scenarios {
		if s.alone {
			do(i, s)
		}
	}
}

// Suite runs scenarios against one provider. It is safe for concurrent use.
type Suite struct {
	cluster *testcluster.Cluster
	binary  string
}

// New installs the scenarios' custom kinds in cluster.
func New(ctx context.Context, cluster *testcluster.Cluster, binary string) (*Suite, error) {
	s := &Suite{cluster, binary}
	if result := s.Run(ctx, Scenario{run: installKinds}); result.Failure != "" {
		return nil, fmt.Errorf("installing custom kinds: %s", result.Failure)
	}
	return s, nil
}

// Result is how a scenario went.
type Result struct {
	Scenario

	// Failure is empty for a pass.
	Failure string
	// Time runs to the last verdict from the moment that it fell due: the cluster
	// became ready or hopeless, the fault ended, or else the operation began.
	Time time.Duration
	// Transcript holds a failed provider's messages, output and last requests.
	Transcript string
}

// Run runs one scenario in a fresh namespace.
func (s *Suite) Run(ctx context.Context, scenario Scenario) Result {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	t := &trial{Suite: s, ctx: ctx, result: Result{Scenario: scenario}}
	done := make(chan struct{})
	go func() { // a failure ends the goroutine, as in package testing
		defer close(done)
		defer t.cleanUp()
		t.setUp()
		scenario.run(t)
	}()
	<-done
	return t.result
}

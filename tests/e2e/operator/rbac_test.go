//go:build linux

package operator_test

import (
	"net/http"
	"path"
	"testing"

	"github.com/stretchr/testify/assert"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/readywatch/pulumi-kubernetes/tests/faultproxy"
	tc "github.com/readywatch/pulumi-kubernetes/tests/testcluster"
)

func TestDocumentedRoleIsEnoughAndHasNothingSpare(t *testing.T) {
	rules := documentedRules(t)
	p := newPod(t, rules)
	declare := p.application()
	declare(tc.ImageReady)
	assert.Empty(t, p.Up("--skip-preview=false").Succeeded().Warnings())

	declare(tc.ImageUnready)
	run := p.StartUp("--refresh")
	run.UntilSaid("Readiness probe failed") // from an Event
	cluster.Node().Treat(p.namespace, tc.ImageUnready, tc.ImageCrashing)
	run.UntilSaid(tc.CrashLog)
	cluster.Node().Treat(p.namespace, tc.ImageUnready, tc.ImageReady)
	run.Wait().Succeeded()
	assert.Empty(t, p.Destroy().Succeeded().Warnings())

	used := map[string]bool{}
	for _, request := range p.proxy.Requests(faultproxy.All) {
		assert.NotEqual(t, http.StatusForbidden, request.Status, "%s", request)
		used[request.Verb+" "+path.Join(request.Resource, request.Subresource)] = true
	}
	for _, rule := range rules {
		for _, resource := range rule.Resources {
			// Which of these two a wait comes to need depends on how long it takes.
			watched := used["list "+resource] || used["watch "+resource]
			for _, verb := range rule.Verbs {
				assert.True(t, used[verb+" "+resource] || (watched && (verb == "list" || verb == "watch")), "nothing needs to %s %s", verb, resource)
			}
		}
	}
}

func TestLeastRoleWorks(t *testing.T) {
	manage := []string{"get", "create", "patch", "delete"}
	p := newPod(t, []rbacv1.PolicyRule{
		{APIGroups: []string{""}, Resources: []string{"configmaps", "secrets", "services"}, Verbs: manage},
		{APIGroups: []string{"apps"}, Resources: []string{"deployments"}, Verbs: manage},
		{APIGroups: []string{""}, Resources: []string{"secrets"}, Verbs: []string{"list", "update"}},
		{APIGroups: []string{""}, Resources: []string{"endpoints"}, Verbs: []string{"get"}},
	})
	declare := p.application()
	declare(tc.ImageSlow)
	assert.Contains(t, p.Up().Succeeded().Warnings().String(), "Not permitted to watch")
	declare(tc.ImageReady)
	p.Up().Succeeded()
	p.Destroy().Succeeded()
	assert.Nil(t, cluster.Get(t, tc.Deployment(p.namespace, "web", "", 0)))
}

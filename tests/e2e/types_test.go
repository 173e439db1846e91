package e2e

import (
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/auto/optup"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readywatch/pulumi-kubernetes/tests/faultproxy"
	"github.com/readywatch/pulumi-kubernetes/tests/pulumicli"
	tc "github.com/readywatch/pulumi-kubernetes/tests/testcluster"
)

func TestYAMLProgramsAreTypeChecked(t *testing.T) {
	t.Parallel()
	stack, ns, proxy := newProxiedStack(t)
	object := tc.Deployment(ns, "web", tc.ImageReady, 2)
	web := pulumicli.Object(object)
	for want, program := range map[string]pulumicli.Program{
		"replikas":         {Resources: []pulumicli.Resource{pulumicli.Object(tc.With(object, tc.Set("spec.replikas", 1)))}},
		"Cannot assign":    {Resources: []pulumicli.Resource{pulumicli.Object(tc.With(object, tc.Set("spec.paused", []int{1})))}},
		"noSuchOutput":     {Resources: []pulumicli.Resource{web}, Outputs: pulumicli.Map{"n": web.Ref("status", "noSuchOutput")}},
		"apps/v1:Deployer": {Resources: []pulumicli.Resource{pulumicli.Object(tc.With(object, tc.Set("kind", "Deployer")))}},
	} {
		stack.Write(program)
		assert.Contains(t, stack.Preview().Failed().Output, want)
	}
	assert.Empty(t, proxy.Requests(faultproxy.All), "the language host let a mistake through")

	service := pulumicli.Object(tc.Service(ns, "web", tc.Set("spec.ports", []tc.Map{
		{"name": "by-number", "port": 80, "targetPort": 8080}, {"name": "by-name", "port": 81, "targetPort": "http"},
	})))
	stack.Write(pulumicli.Program{
		Resources: []pulumicli.Resource{web, service.After(web)},
		Outputs:   pulumicli.Map{"available": web.Ref("status", "availableReplicas"), "target": service.Ref("spec", "ports[1]", "targetPort")},
	})
	assert.Empty(t, stack.Up().Succeeded().Warnings())
	assert.Equal(t, pulumicli.Map{"available": 2.0, "target": "http"}, stack.State().Outputs())
}

// YAML's language host knows only the types in the schema, so there a custom resource goes in a ConfigGroup.
func TestCustomResourceFromYAML(t *testing.T) {
	t.Parallel()
	stack, ns := newStack(t)
	group := ns + ".example.test"
	definition := pulumicli.Object(tc.CRD(group, "Widget", false)).Named("definition")
	for _, size := range []int{1, 2} {
		widget := tc.New(group+"/v1", "Widget", ns, "first", tc.Set("spec.size", size))
		stack.Declare(definition, pulumicli.Resource{
			Name: "widgets", Type: "kubernetes:yaml/v2:ConfigGroup", Properties: pulumicli.Map{"objs": []tc.Map{widget.Object}},
		}.After(definition))
		stack.Up("--skip-preview=false").Succeeded()
		assert.Equal(t, widget.Object["spec"], cluster.Get(t, widget).Object["spec"])
	}
	stack.Up("--refresh", "--expect-no-changes").Succeeded()
	stack.Destroy().Succeeded()
	assert.Nil(t, cluster.Get(t, tc.CRD(group, "Widget", false)))
}

func TestCustomResourceByItsOwnType(t *testing.T) {
	t.Parallel()
	stack, ns := newStack(t)
	group := ns + ".example.test"
	widget := tc.New(group+"/v1", "Widget", ns, "first", tc.Set("spec.size", 1))
	automation := stack.Automation(func(ctx *pulumi.Context) error {
		definition, err := pulumicli.Register(ctx, tc.CRD(group, "Widget", false))
		if err == nil {
			_, err = pulumicli.Register(ctx, widget, pulumi.DependsOn([]pulumi.Resource{definition}))
		}
		return err
	})

	_, err := automation.Preview(t.Context())
	require.NoError(t, err, "the kind is not defined yet")
	_, err = automation.Up(t.Context())
	require.NoError(t, err)
	assert.Equal(t, widget.Object["spec"], cluster.Get(t, widget).Object["spec"])
	_, err = automation.Up(t.Context(), optup.Refresh(), optup.ExpectNoChanges())
	require.NoError(t, err)
}

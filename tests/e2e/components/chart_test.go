package components

import (
	"encoding/base64"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/readywatch/pulumi-kubernetes/tests/charttest"
	"github.com/readywatch/pulumi-kubernetes/tests/pulumicli"
	tc "github.com/readywatch/pulumi-kubernetes/tests/testcluster"
)

func TestSecretValuesStaySecret(t *testing.T) {
	stack, ns := newStack(t)
	const fromFile = "staple-from-a-file"
	rendered := tc.ConfigMap(ns, "settings", map[string]string{
		"url": "postgres://shop:{{ .Values.db.password }}@db", "encoded": "{{ .Values.db.password | b64enc }}",
		"upper": "{{ .Values.db.password | upper }}", "token": "{{ .Values.db.token }}", "motd": "{{ .Values.motd }}", "host": "{{ .Values.db.host }}",
	})
	env := tc.InContainer("env", []props{{"name": "PASSWORD", "value": "{{ .Values.db.password }}"}})
	writeChart(stack, documents(t, rendered, tc.Deployment("", "web", tc.ImageReady, 1, env), hook("migrate", "pre-install", env)))
	stack.WriteFile("motd.txt", "welcome")
	stack.WriteFile("values.yaml", "db: {host: plain-host, password: overridden}")
	shop := chart(ns, props{"db": props{"password": pulumicli.Secret(sensitive)}, "motd": props{"fn::fileAsset": "motd.txt"}})
	shop.Properties["valueYamlFiles"] = []props{{"fn::fileAsset": "values.yaml"}, pulumicli.Secret(props{"fn::stringAsset": "db: {token: " + fromFile + "}"})}
	stack.Declare(shop)

	shown := stack.Up(withPreview, "--diff").Succeeded().Output + stack.Refresh("--diff").Succeeded().Output + stack.Export()
	encoded := base64.StdEncoding.EncodeToString([]byte(sensitive))
	for _, form := range []string{sensitive, encoded, "CORRECT-HORSE", fromFile} {
		assert.NotContains(t, shown, form)
	}
	assert.Contains(t, shown, "plain-host")
	assert.Equal(t, props{
		"url": "postgres://shop:" + sensitive + "@db", "encoded": encoded, "upper": "CORRECT-HORSE-BATTERY",
		"token": fromFile, "motd": "welcome", "host": "plain-host",
	}, field(t, rendered, "data"))
}

func TestASecretGivenToAPostRendererStaysSecret(t *testing.T) {
	stack, ns := newStack(t)
	writeChart(stack, documents(t, settings("", "settings", "blank")))
	shop := chart(ns, nil)
	shop.Properties["postRenderer"] = props{"command": "sed", "args": []any{pulumicli.Secret("s/blank/" + sensitive + "/")}}
	stack.Declare(shop)
	assert.NotContains(t, stack.Up("--diff").Succeeded().Output+stack.Export(), sensitive)
	assert.Equal(t, sensitive, field(t, settings(ns, "settings", ""), "data", "level"))
}

func TestAValueThatBecomesSecretLeavesTheState(t *testing.T) {
	stack, ns := newStack(t)
	writeChart(stack, documents(t, settings("", "settings", "{{ .Values.password }}")))
	stack.Declare(chart(ns, props{"password": sensitive}))
	stack.Up().Succeeded()
	stack.Declare(chart(ns, props{"password": pulumicli.Secret(sensitive)}))
	stack.Up("--expect-no-changes").Succeeded()
	stack.Refresh().Succeeded()
	assert.NotContains(t, stack.Export(), sensitive)
}

func TestAChartFromARepositoryWithEveryInput(t *testing.T) {
	stack, ns := newStack(t)
	signer := charttest.NewSigner(t)
	published := func(version string) charttest.Chart {
		return charttest.New("shop", version).WithMetadata("deprecated: true").
			With("crds/widget.yaml", documents(t, tc.CRD(ns+".example.test", "Widget", false))).
			WithConfigMap("{{ .Release.Name }}", map[string]string{"level": "draft {{ .Chart.Version }}"})
	}
	repository := charttest.NewRepository(t, charttest.Options{Username: "reader", Password: sensitive, ClientCertificate: true, Signer: signer},
		published("1.0.0"), published("2.0.0"))
	file := func(name string, content []byte) props {
		return props{"fn::fileAsset": stack.WriteFile(name, string(content))}
	}
	stack.Declare(declare("shop", chartType, props{
		"chart": "shop", "version": "^1", "name": "given", "namespace": ns, "skipCrds": true,
		"verify": true, "keyring": file("keyring", signer.Keyring),
		"repositoryOpts": props{
			"repo": repository.URL, "username": "reader", "password": sensitive,
			"caFile": file("ca", repository.CA), "certFile": file("cert", repository.Cert), "keyFile": file("key", repository.Key),
		},
		"postRenderer": props{"command": "sed", "args": []string{"s/draft/final/"}},
	}))
	assert.Contains(t, stack.Up().Succeeded().Warnings().String(), "deprecated")
	assert.Equal(t, []string{"ConfigMap shop:" + ns + "/given"}, childrenOf(stack.State(), "shop"))
	assert.Equal(t, "final 1.0.0", field(t, settings(ns, "given", ""), "data", "level"))
}

func TestCRDsAndKeptObjectsOutliveTheChart(t *testing.T) {
	stack, ns := newStack(t)
	api := ns + ".example.test"
	fresh, existing := tc.CRD(api, "Widget", false), tc.CRD(api, "Gadget", false)
	cluster.Apply(t, tc.With(existing, tc.Label("version", "theirs")))
	ours, theirs := tc.New(api+"/v1", "Widget", ns, "ours"), tc.New(api+"/v1", "Widget", ns, "theirs")
	keep := settings(ns, "keep", "info", tc.Annotate("helm.sh/resource-policy", "keep"))
	writeChart(stack, documents(t, ours, keep))
	stack.WriteFile("chart/crds/all.yaml", documents(t, fresh, tc.With(existing, tc.Label("version", "ours"))))
	stack.Declare(chart(ns, nil))
	stack.Up(withPreview).Succeeded()
	assert.Len(t, childrenOf(stack.State(), "shop"), 4, "a chart without hooks has no other child")
	assert.Equal(t, "theirs", field(t, existing, "metadata", "labels", "version"))
	cluster.Apply(t, theirs)

	stack.Destroy().Succeeded()
	assert.Nil(t, cluster.Get(t, ours))
	for _, survivor := range []object{fresh, existing, theirs, keep} {
		assert.NotNil(t, cluster.Get(t, survivor), survivor.GetName())
	}
}

func TestAMisspeltFieldIsAWarningOnlyInAChart(t *testing.T) {
	stack, ns := newStack(t)
	web := tc.Deployment(ns, "web", tc.ImageReady, 1, tc.Set("spec.replcas", 3))
	stack.Declare(group(t, web))
	assert.Contains(t, stack.Up().Failed().Errors().String(), "spec.replcas")

	writeChart(stack, documents(t, web))
	stack.Declare(chart(ns, nil))
	assert.Contains(t, stack.Up().Succeeded().Warnings().String(), "spec.replcas")
	stack.Preview("--expect-no-changes").Succeeded()
}

func TestRenderingAChartRunsNoHooks(t *testing.T) {
	t.Parallel()
	stack := pulumicli.New(t, pulumicli.Options{})
	writeChart(stack, documents(t, settings("", "settings", "info"), hook("migrate", "pre-install"), hook("check", "test")))
	files := pulumicli.Provider("files", props{"renderYamlToDirectory": "out"})
	shop := declare("shop", chartType, props{"chart": "./chart"}).Using(files)
	stack.Declare(files, shop)
	assert.Contains(t, stack.Up().Succeeded().Warnings().String(), "includeHooks")

	shop.Properties["includeHooks"] = true
	stack.Declare(files, shop)
	stack.Up().Succeeded()
	assert.Equal(t, []string{"ConfigMap shop:default/settings", "Job shop:default/migrate"}, childrenOf(stack.State(), "shop"))
	written, err := os.ReadDir(filepath.Join(stack.Dir, "out", "1-manifest"))
	require.NoError(t, err)
	assert.Len(t, written, 2)
}

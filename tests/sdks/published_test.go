// Package sdks_test runs programs written with the published Node and Go SDKs,
// and with our own Go SDK. It is a module of its own because those are slow to compile.
package sdks_test

import (
	"encoding/base64"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/auto/optpreview"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/readywatch/pulumi-kubernetes/tests/pulumicli"
	tc "github.com/readywatch/pulumi-kubernetes/tests/testcluster"
	"github.com/readywatch/pulumi-kubernetes/tests/toolchain"
)

var cluster *tc.Cluster

func TestMain(m *testing.M) {
	// An inline Go program runs in this process, and its SDK would copy the user's settings into a provider.
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); name == "KUBECONFIG" || strings.HasPrefix(name, "PULUMI_") {
			if err := os.Unsetenv(name); err != nil {
				panic(err)
			}
		}
	}
	os.Exit(tc.Main(m, &cluster))
}

// settings are what a program is told. With a Kubeconfig it makes an explicit provider.
type settings struct {
	Kubeconfig  string `json:"kubeconfig"`
	Namespace   string `json:"namespace"`
	Testdata    string `json:"testdata"`
	Group       string `json:"group"`
	Image       string `json:"image"`
	Password    string `json:"password"`
	Greeting    string `json:"greeting"`
	Autoscaling string `json:"autoscaling"`
}

type command string

const (
	up        command = "up"
	preview   command = "preview"
	unchanged command = "unchanged"
)

// sdk runs its program inline, and returns what the CLI printed.
type sdk struct {
	version string
	run     func(*trial, command) (string, error)
}

var published = map[string]sdk{
	"go":   {"4.32.0", runGo},
	"node": {"4.34.2", runNode},
}

func runGo(t *trial, c command) (string, error) {
	stack := t.stack.Automation(t.goProgram)
	if c == up {
		result, err := stack.Up(t.Context())
		return result.StdOut, err
	}
	var options []optpreview.Option
	if c == unchanged {
		options = append(options, optpreview.ExpectNoChanges())
	}
	result, err := stack.Preview(t.Context(), options...)
	return result.StdOut, err
}

func runNode(t *trial, c command) (string, error) {
	nodeSDK(t.T)
	tools, err := toolchain.Pulumi(t.Context())
	require.NoError(t, err)
	encoded, err := json.Marshal(t.settings)
	require.NoError(t, err)
	cmd := exec.CommandContext(t.Context(), "node", filepath.Join(t.Testdata, "node", "run.js"),
		pulumicli.ProjectName, pulumicli.StackName, string(c), string(encoded))
	cmd.Dir, cmd.Env = t.stack.Dir, append(slices.Clone(t.stack.Env), "PATH="+tools+string(filepath.ListSeparator)+os.Getenv("PATH"))
	output, err := cmd.CombinedOutput()
	return string(output), err
}

func nodeSDK(t *testing.T) string {
	t.Helper()
	dir := filepath.Join("testdata", "node", "node_modules", "@pulumi", "kubernetes")
	require.DirExists(t, dir, "run make test-sdks, which installs it")
	return dir
}

// trial is one SDK's program, with a stack and a namespace.
type trial struct {
	*testing.T
	settings
	sdk   sdk
	stack *pulumicli.Stack
}

// newTrial gives both kinds of provider the same options. An explicit one has no ambient cluster to fall back on.
func newTrial(t *testing.T, s sdk, explicit bool) *trial {
	t.Helper()
	testdata, err := filepath.Abs("testdata")
	require.NoError(t, err)
	namespace := cluster.Namespace(t)
	r := &trial{T: t, sdk: s, settings: settings{
		Namespace: namespace, Testdata: testdata, Group: namespace + ".example.test",
		Image: tc.ImageReady, Password: "correct-horse", Greeting: "hello", Autoscaling: "v1",
	}}
	if explicit {
		r.Kubeconfig = cluster.Kubeconfig()
		r.stack = pulumicli.New(t, pulumicli.Options{PluginVersion: s.version})
		return r
	}
	r.stack = pulumicli.New(t, pulumicli.Options{PluginVersion: s.version, Kubeconfig: cluster.Kubeconfig()})
	r.stack.Run("config", "set-all", "--path", "--plaintext=kubernetes:namespace="+namespace,
		"--plaintext=kubernetes:enableConfigMapMutable=true", "--plaintext=kubernetes:helmReleaseSettings.driver=configmap").Succeeded()
	return r
}

func (t *trial) run(c command) {
	t.Helper()
	output, err := t.sdk.run(t, c)
	require.NoError(t, err, output)
	assert.NotContains(t, output, "warning")
}

func (t *trial) live(apiVersion, kind, name string) *unstructured.Unstructured {
	t.Helper()
	return cluster.Get(t.T, tc.New(apiVersion, kind, t.Namespace, name))
}

// greetings returns the greeting of each ConfigMap that has one, and the names of Helm's.
func (t *trial) greetings() (byName map[string]string, releases []string) {
	t.Helper()
	list, err := cluster.Client().CoreV1().ConfigMaps(t.Namespace).List(t.Context(), metav1.ListOptions{})
	require.NoError(t, err)
	byName = map[string]string{}
	for _, item := range list.Items {
		if greeting, ok := item.Data["greeting"]; ok {
			byName[item.Name] = greeting
		} else if strings.HasPrefix(item.Name, "sh.helm.release") {
			releases = append(releases, item.Name)
		}
	}
	return byName, releases
}

// deployed checks the cluster and the stack after an update, and returns the auto-named ConfigMap's name.
func (t *trial) deployed(revisions int) string {
	t.Helper()
	outputs := t.stack.State().Outputs()
	name, _ := outputs["settings"].(string)
	assert.Regexp(t, "^settings-[0-9a-f]{8}$", name)
	assert.Equal(t, pulumicli.Map{"settings": name, "ready": 1.0, "read": "someone", "child": "group", "release": "deployed"}, outputs)

	greetings, releases := t.greetings()
	assert.Equal(t, map[string]string{
		name: t.Greeting, "theirs": t.Greeting, "group": t.Greeting, "chart": t.Greeting, "release": t.Greeting,
		"file": "hello", "directory": "hello",
		"old-chart-transformed": t.Greeting, "file-transformed": "hello", "directory-transformed": "hello",
	}, greetings)
	assert.Len(t, releases, revisions, "helmReleaseSettings.driver")
	assert.Equal(t, tc.Map{"greeting": t.Greeting, "colour": "red"}, t.live(t.Group+"/v1", "Widget", "widget").Object["spec"])
	return name
}

func (t *trial) lifeCycle() {
	cluster.Apply(t.T, tc.ConfigMap(t.Namespace, "theirs", map[string]string{"owner": "someone"}))
	t.run(preview)
	t.run(up)
	name := t.deployed(1)
	checkpoint := t.stack.Export()
	for _, secret := range []string{t.Password, base64.StdEncoding.EncodeToString([]byte(t.Password)), "certificate-authority-data"} {
		assert.NotContains(t, checkpoint, secret)
	}
	t.run(unchanged)

	scaler := t.live("autoscaling/v2", "HorizontalPodAutoscaler", "scaler")
	t.Greeting, t.Autoscaling = "goodbye", "v2"
	t.run(up)
	assert.Equal(t, name, t.deployed(2), "enableConfigMapMutable")
	assert.Equal(t, scaler.GetUID(), t.live("autoscaling/v2", "HorizontalPodAutoscaler", "scaler").GetUID())
	assert.Equal(t, "autoscaling/v2", t.stack.State().Resource("scaler").Outputs["apiVersion"])

	t.stack.Destroy().Succeeded()
	greetings, releases := t.greetings()
	assert.Empty(t, greetings)
	assert.Empty(t, releases)
	assert.Equal(t, tc.Map{"owner": "someone"}, t.live("v1", "ConfigMap", "theirs").Object["data"])
}

func TestPublishedSDKs(t *testing.T) {
	t.Parallel()
	for language, s := range published {
		for provider, explicit := range map[string]bool{"default": false, "explicit": true} {
			t.Run(language+"/"+provider, func(t *testing.T) {
				t.Parallel()
				newTrial(t, s, explicit).lifeCycle()
			})
		}
	}
}

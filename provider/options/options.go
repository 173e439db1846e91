// Package options declares the provider's options. Each is one field of
// [Options], whose tags give its schema entry, its environment variable, its
// default and its row in the docs.
package options

// Options is the provider's configuration, with defaults and the environment applied.
type Options struct {
	Kubeconfig        string `name:"kubeconfig" secret:"true" doc:"A kubeconfig's contents, its path, or a list of paths as in KUBECONFIG. When it is given, no other is read. Otherwise the provider uses KUBECONFIG, then ~/.kube/config, then the pod's service account."`
	Context           string `name:"context" doc:"The kubeconfig context to use, instead of the current one."`
	Cluster           string `name:"cluster" doc:"The kubeconfig cluster entry to use, instead of the context's."`
	Namespace         string `name:"namespace" doc:"The namespace of objects that name none. Defaults to the context's, else to default."`
	ClusterIdentifier string `name:"clusterIdentifier" doc:"Any name for the cluster. While it stays the same, no change of connection replaces the provider and its resources; changing it always does."`

	EnableServerSideApply  bool `name:"enableServerSideApply" env:"PULUMI_K8S_ENABLE_SERVER_SIDE_APPLY" default:"true" doc:"Update objects by server-side apply. When false, updates are three-way merge patches."`
	EnablePatchForce       bool `name:"enablePatchForce" env:"PULUMI_K8S_ENABLE_PATCH_FORCE" doc:"Take fields over from other field managers instead of failing on a conflict."`
	UpsertExistingObjects  bool `name:"upsertExistingObjects" env:"PULUMI_K8S_UPSERT_EXISTING_OBJECTS" doc:"Create by server-side apply, so that an object that already exists is adopted, and later deleted with its resource."`
	EnableConfigMapMutable bool `name:"enableConfigMapMutable" env:"PULUMI_K8S_ENABLE_CONFIGMAP_MUTABLE" doc:"Update a ConfigMap's data in place instead of replacing the ConfigMap."`
	EnableSecretMutable    bool `name:"enableSecretMutable" env:"PULUMI_K8S_ENABLE_SECRET_MUTABLE" doc:"Update a Secret's data in place instead of replacing the Secret."`

	DeleteUnreachable     bool `name:"deleteUnreachable" env:"PULUMI_K8S_DELETE_UNREACHABLE" doc:"When the cluster has never answered, refresh and delete drop its resources from state."`
	SkipUpdateUnreachable bool `name:"skipUpdateUnreachable" env:"PULUMI_K8S_SKIP_UPDATE_UNREACHABLE" doc:"When the cluster has never answered, its existing resources are left as they are in state."`

	SkipAwait                bool `name:"skipAwait" env:"PULUMI_K8S_SKIP_AWAIT" doc:"Treat every object as if it had the pulumi.com/skipAwait annotation, unless it sets that to false or has pulumi.com/waitFor."`
	SkipAwaitCustomResources bool `name:"skipAwaitCustomResources" env:"PULUMI_K8S_SKIP_AWAIT_CUSTOM_RESOURCES" doc:"Wait for a custom resource only if it has the pulumi.com/waitFor annotation."`
	AwaitAll                 bool `name:"awaitAll" env:"PULUMI_K8S_AWAIT_ALL" doc:"Wait for every custom resource that can have a status, not only those whose schema declares status.conditions. skipAwaitCustomResources wins over it."`
	DefaultTimeoutSeconds    int  `name:"defaultTimeoutSeconds" env:"PULUMI_K8S_DEFAULT_TIMEOUT_SECONDS" default:"600" doc:"The time limit of an operation that has neither customTimeouts nor the pulumi.com/timeoutSeconds annotation."`
	HidePodLogs              bool `name:"hidePodLogs" env:"PULUMI_K8S_HIDE_POD_LOGS" doc:"Leave a crashing container's last log lines out of messages."`

	SuppressDeprecationWarnings bool   `name:"suppressDeprecationWarnings" env:"PULUMI_K8S_SUPPRESS_DEPRECATION_WARNINGS" doc:"Hide the server's warnings about deprecated APIs."`
	StrictMode                  bool   `name:"strictMode" doc:"Refuse default providers, and providers without both kubeconfig and context."`
	RejectUnknownResources      bool   `name:"rejectUnknownResources" doc:"Have the server read each object when its inputs are checked, and fail at once on an unknown field. It costs a request per resource."`
	ManagedByLabel              string `name:"managedByLabel" env:"PULUMI_KUBERNETES_MANAGED_BY_LABEL" default:"pulumi" doc:"The value of the app.kubernetes.io/managed-by label, which objects get when server-side apply is off."`

	RenderYamlToDirectory string `name:"renderYamlToDirectory" doc:"Write objects to YAML files under this directory instead of to a cluster. Secrets are written in plain text."`
	AlwaysRender          bool   `name:"alwaysRender" doc:"With renderYamlToDirectory, write every file on every update, changed or not."`

	KubeClientSettings KubeClientSettings `name:"kubeClientSettings" doc:"Limits on requests to the API server."`

	HelmReleaseSettings      HelmReleaseSettings `name:"helmReleaseSettings" doc:"Where Helm keeps releases, and finds its configuration."`
	SkipChartHooks           bool                `name:"skipChartHooks" env:"PULUMI_K8S_SKIP_CHART_HOOKS" doc:"Run no hooks of helm.sh/v4 Charts, as with Helm's --no-hooks."`
	SuppressHelmHookWarnings bool                `name:"suppressHelmHookWarnings" env:"PULUMI_K8S_SUPPRESS_HELM_HOOK_WARNINGS" doc:"Hide the warnings about chart hooks that are not run."`
	KustomizeHelm            bool                `name:"kustomizeHelm" env:"PULUMI_K8S_KUSTOMIZE_HELM" doc:"Let the SDKs' kustomize.Directory render helmCharts. kustomize/v2 Directory always does."`
}

// KubeClientSettings limits requests to the API server.
type KubeClientSettings struct {
	QPS     float64 `name:"qps" env:"PULUMI_K8S_CLIENT_QPS" doc:"Requests per second. Unlimited by default, which leaves fairness to the server; 50 if only burst is set."`
	Burst   int     `name:"burst" env:"PULUMI_K8S_CLIENT_BURST" doc:"Requests that may be sent at once before qps applies; 120 if only qps is set."`
	Timeout int     `name:"timeout" env:"PULUMI_K8S_CLIENT_TIMEOUT" doc:"Seconds after which a read or write is abandoned and tried again. It does not cut waits."`
}

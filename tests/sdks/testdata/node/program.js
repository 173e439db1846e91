// The twin of goProgram in ../../program_test.go.
const path = require("node:path");
const k8s = require("@pulumi/kubernetes");
const pulumi = require("@pulumi/pulumi");

function provider(s) {
  if (!s.kubeconfig) return undefined;
  return new k8s.Provider("explicit", {
    kubeconfig: pulumi.secret(s.kubeconfig),
    namespace: s.namespace,
    enableConfigMapMutable: true,
    kubeClientSettings: { qps: 100.5, burst: 200 },
    helmReleaseSettings: { driver: "configmap" },
  });
}

function objects(s, opts) {
  const labels = { app: "web" };
  const settings = new k8s.core.v1.ConfigMap("settings", { data: { greeting: s.greeting } }, opts);
  new k8s.core.v1.Secret("password", { stringData: { password: s.password } }, opts);
  const web = new k8s.apps.v1.Deployment("web", {
    spec: {
      selector: { matchLabels: labels },
      template: { metadata: { labels }, spec: { containers: [{ name: "app", image: s.image }] } },
    },
  }, opts);
  new k8s.autoscaling[s.autoscaling].HorizontalPodAutoscaler("scaler", {
    metadata: { name: "scaler" },
    spec: { maxReplicas: 2, scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name: web.metadata.name } },
  }, opts);
  new k8s.core.v1.ConfigMapPatch("patch", { metadata: { name: "theirs" }, data: { greeting: s.greeting } }, opts);
  return {
    settings: settings.metadata.name,
    ready: web.status.readyReplicas,
    read: k8s.core.v1.ConfigMap.get("read", `${s.namespace}/theirs`, opts).data.owner,
  };
}

function customResources(s, opts) {
  const type = { apiVersion: `${s.group}/v1`, kind: "Widget" };
  const crd = new k8s.apiextensions.v1.CustomResourceDefinition("crd", {
    metadata: { name: `widgets.${s.group}` },
    spec: {
      group: s.group,
      scope: "Namespaced",
      names: { kind: "Widget", plural: "widgets" },
      versions: [{
        name: "v1", served: true, storage: true,
        schema: { openAPIV3Schema: { type: "object", x_kubernetes_preserve_unknown_fields: true } },
      }],
    },
  }, opts);
  const metadata = { name: "widget" };
  const widget = new k8s.apiextensions.CustomResource("widget",
    { ...type, metadata, spec: { greeting: s.greeting } }, { ...opts, dependsOn: crd });
  new k8s.apiextensions.CustomResourcePatch("paint",
    { ...type, metadata, spec: { colour: "red" } }, { ...opts, dependsOn: widget });
}

function components(s, opts) {
  const chart = path.join(s.testdata, "chart");
  const values = { greeting: s.greeting };
  const group = new k8s.yaml.v2.ConfigGroup("group", {
    objs: [{ apiVersion: "v1", kind: "ConfigMap", metadata: { name: "group" }, data: values }],
  }, opts);
  new k8s.yaml.v2.ConfigFile("file", { file: path.join(s.testdata, "file.yaml") }, opts);
  new k8s.kustomize.v2.Directory("directory", { directory: path.join(s.testdata, "kustomization") }, opts);
  new k8s.helm.v4.Chart("chart", { chart, values }, opts);
  const release = new k8s.helm.v3.Release("release", { name: "release", chart, values }, opts);
  return { child: group.resources[0].metadata.name, release: release.status.status };
}

function sdkSideComponents(s, opts) {
  const transformations = [(obj) => {
    obj.metadata.name += "-transformed";
    obj.metadata.namespace = s.namespace;
  }];
  new k8s.yaml.ConfigFile("old-file", { file: path.join(s.testdata, "file.yaml"), transformations }, opts);
  new k8s.kustomize.Directory("old-directory", { directory: path.join(s.testdata, "kustomization"), transformations }, opts);
  new k8s.helm.v3.Chart("old-chart", { path: path.join(s.testdata, "chart"), values: { greeting: s.greeting }, transformations }, opts);
}

module.exports = async (s) => {
  const opts = { provider: provider(s) };
  customResources(s, opts);
  sdkSideComponents(s, opts);
  return { ...objects(s, opts), ...components(s, opts) };
};

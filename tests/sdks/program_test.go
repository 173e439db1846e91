package sdks_test

import (
	"errors"
	"path/filepath"

	"github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes"
	"github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/apiextensions"
	extensionsv1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/apiextensions/v1"
	appsv1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/apps/v1"
	autoscalingv1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/autoscaling/v1"
	autoscalingv2 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/autoscaling/v2"
	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	helmv3 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/helm/v3"
	helmv4 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/helm/v4"
	"github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/kustomize"
	kustomizev2 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/kustomize/v2"
	metav1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/meta/v1"
	"github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/yaml"
	yamlv2 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/yaml/v2"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

type text = pulumi.String

// goProgram is the twin of testdata/node/program.js.
type goProgram struct {
	settings
	ctx  *pulumi.Context
	opts []pulumi.ResourceOption
}

func (s settings) goProgram(ctx *pulumi.Context) error {
	p := goProgram{settings: s, ctx: ctx}
	if s.Kubeconfig != "" {
		provider, err := kubernetes.NewProvider(ctx, "explicit", &kubernetes.ProviderArgs{
			Kubeconfig:             pulumi.ToSecret(s.Kubeconfig).(pulumi.StringOutput),
			Namespace:              text(s.Namespace),
			EnableConfigMapMutable: pulumi.Bool(true),
			KubeClientSettings:     kubernetes.KubeClientSettingsArgs{Qps: pulumi.Float64(100.5), Burst: pulumi.Int(200)},
			HelmReleaseSettings:    kubernetes.HelmReleaseSettingsArgs{Driver: text("configmap")},
		})
		if err != nil {
			return err
		}
		p.opts = []pulumi.ResourceOption{pulumi.Provider(provider)}
	}
	return errors.Join(p.data(), p.workload(), p.customResources(), p.components(), p.sdkSideComponents())
}

func failure[R any](_ R, err error) error { return err }

func named(name string) metav1.ObjectMetaArgs { return metav1.ObjectMetaArgs{Name: text(name)} }

func (p goProgram) path(name string) text { return text(filepath.Join(p.Testdata, name)) }

func (p goProgram) after(resource pulumi.Resource) []pulumi.ResourceOption {
	return append([]pulumi.ResourceOption{pulumi.DependsOn([]pulumi.Resource{resource})}, p.opts...)
}

func (p goProgram) data() error {
	greeting := pulumi.StringMap{"greeting": text(p.Greeting)}
	own, err := corev1.NewConfigMap(p.ctx, "settings", &corev1.ConfigMapArgs{Data: greeting}, p.opts...)
	if err != nil {
		return err
	}
	theirs, err := corev1.GetConfigMap(p.ctx, "read", pulumi.ID(p.Namespace+"/theirs"), nil, p.opts...)
	if err != nil {
		return err
	}
	p.ctx.Export("settings", own.Metadata.Name())
	p.ctx.Export("read", theirs.Data.MapIndex(text("owner")))
	return errors.Join(
		failure(corev1.NewSecret(p.ctx, "password", &corev1.SecretArgs{StringData: pulumi.StringMap{"password": text(p.Password)}}, p.opts...)),
		failure(corev1.NewConfigMapPatch(p.ctx, "patch", &corev1.ConfigMapPatchArgs{
			Metadata: metav1.ObjectMetaPatchArgs{Name: text("theirs")}, Data: greeting,
		}, p.opts...)),
	)
}

func (p goProgram) workload() error {
	labels := pulumi.StringMap{"app": text("web")}
	web, err := appsv1.NewDeployment(p.ctx, "web", &appsv1.DeploymentArgs{Spec: appsv1.DeploymentSpecArgs{
		Selector: metav1.LabelSelectorArgs{MatchLabels: labels},
		Template: corev1.PodTemplateSpecArgs{
			Metadata: metav1.ObjectMetaArgs{Labels: labels},
			Spec:     corev1.PodSpecArgs{Containers: corev1.ContainerArray{corev1.ContainerArgs{Name: text("app"), Image: text(p.Image)}}},
		},
	}}, p.opts...)
	if err != nil {
		return err
	}
	p.ctx.Export("ready", web.Status.ReadyReplicas())
	target := autoscalingv1.CrossVersionObjectReferenceArgs{ApiVersion: text("apps/v1"), Kind: text("Deployment"), Name: web.Metadata.Name().Elem()}
	if p.Autoscaling == "v1" {
		return failure(autoscalingv1.NewHorizontalPodAutoscaler(p.ctx, "scaler", &autoscalingv1.HorizontalPodAutoscalerArgs{
			Metadata: named("scaler"), Spec: autoscalingv1.HorizontalPodAutoscalerSpecArgs{MaxReplicas: pulumi.Int(2), ScaleTargetRef: target},
		}, p.opts...))
	}
	return failure(autoscalingv2.NewHorizontalPodAutoscaler(p.ctx, "scaler", &autoscalingv2.HorizontalPodAutoscalerArgs{
		Metadata: named("scaler"),
		Spec:     autoscalingv2.HorizontalPodAutoscalerSpecArgs{MaxReplicas: pulumi.Int(2), ScaleTargetRef: autoscalingv2.CrossVersionObjectReferenceArgs(target)},
	}, p.opts...))
}

func (p goProgram) customResources() error {
	crd, err := extensionsv1.NewCustomResourceDefinition(p.ctx, "crd", &extensionsv1.CustomResourceDefinitionArgs{
		Metadata: named("widgets." + p.Group),
		Spec: extensionsv1.CustomResourceDefinitionSpecArgs{
			Group: text(p.Group), Scope: text("Namespaced"),
			Names: extensionsv1.CustomResourceDefinitionNamesArgs{Kind: text("Widget"), Plural: text("widgets")},
			Versions: extensionsv1.CustomResourceDefinitionVersionArray{extensionsv1.CustomResourceDefinitionVersionArgs{
				Name: text("v1"), Served: pulumi.Bool(true), Storage: pulumi.Bool(true),
				Schema: extensionsv1.CustomResourceValidationArgs{OpenAPIV3Schema: extensionsv1.JSONSchemaPropsArgs{
					Type: text("object"), X_kubernetes_preserve_unknown_fields: pulumi.Bool(true),
				}},
			}},
		},
	}, p.opts...)
	if err != nil {
		return err
	}
	widget, err := apiextensions.NewCustomResource(p.ctx, "widget", &apiextensions.CustomResourceArgs{
		ApiVersion: text(p.Group + "/v1"), Kind: text("Widget"), Metadata: named("widget"),
		OtherFields: kubernetes.UntypedArgs{"spec": map[string]string{"greeting": p.Greeting}},
	}, p.after(crd)...)
	if err != nil {
		return err
	}
	return failure(apiextensions.NewCustomResourcePatch(p.ctx, "paint", &apiextensions.CustomResourcePatchArgs{
		ApiVersion: text(p.Group + "/v1"), Kind: text("Widget"), Metadata: named("widget"),
		OtherFields: kubernetes.UntypedArgs{"spec": map[string]string{"colour": "red"}},
	}, p.after(widget)...))
}

func (p goProgram) components() error {
	values := pulumi.Map{"greeting": text(p.Greeting)}
	group, err := yamlv2.NewConfigGroup(p.ctx, "group", &yamlv2.ConfigGroupArgs{Objs: pulumi.Array{
		pulumi.Map{"apiVersion": text("v1"), "kind": text("ConfigMap"), "metadata": pulumi.Map{"name": text("group")}, "data": values},
	}}, p.opts...)
	if err != nil {
		return err
	}
	release, err := helmv3.NewRelease(p.ctx, "release", &helmv3.ReleaseArgs{Name: text("release"), Chart: p.path("chart"), Values: values}, p.opts...)
	if err != nil {
		return err
	}
	p.ctx.Export("release", release.Status.Status())
	p.ctx.Export("child", group.Resources.ApplyT(func(children []any) pulumi.StringPtrOutput {
		return children[0].(*corev1.ConfigMap).Metadata.Name()
	}))
	return errors.Join(
		failure(yamlv2.NewConfigFile(p.ctx, "file", &yamlv2.ConfigFileArgs{File: p.path("file.yaml")}, p.opts...)),
		failure(kustomizev2.NewDirectory(p.ctx, "directory", &kustomizev2.DirectoryArgs{Directory: p.path("kustomization")}, p.opts...)),
		failure(helmv4.NewChart(p.ctx, "chart", &helmv4.ChartArgs{Chart: p.path("chart"), Values: values}, p.opts...)),
	)
}

func (p goProgram) sdkSideComponents() error {
	rename := []yaml.Transformation{func(obj map[string]any, _ ...pulumi.ResourceOption) {
		metadata := obj["metadata"].(map[string]any)
		metadata["name"], metadata["namespace"] = metadata["name"].(string)+"-transformed", p.Namespace
	}}
	return errors.Join(
		failure(yaml.NewConfigFile(p.ctx, "old-file", &yaml.ConfigFileArgs{File: string(p.path("file.yaml")), Transformations: rename}, p.opts...)),
		failure(kustomize.NewDirectory(p.ctx, "old-directory", kustomize.DirectoryArgs{Directory: p.path("kustomization"), Transformations: rename}, p.opts...)),
		failure(helmv3.NewChart(p.ctx, "old-chart", helmv3.ChartArgs{
			Path: p.path("chart"), Values: pulumi.Map{"greeting": text(p.Greeting)}, Transformations: rename,
		}, p.opts...)),
	)
}

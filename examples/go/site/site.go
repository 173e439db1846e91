// Package site declares a web server and its Service.
package site

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/readywatch/pulumi-kubernetes/sdk/go/kubernetes"
	appsv1 "github.com/readywatch/pulumi-kubernetes/sdk/go/kubernetes/apps/v1"
	corev1 "github.com/readywatch/pulumi-kubernetes/sdk/go/kubernetes/core/v1"
	metav1 "github.com/readywatch/pulumi-kubernetes/sdk/go/kubernetes/meta/v1"
)

// Program ends once the Service has a ready pod behind it.
func Program(ctx *pulumi.Context) error {
	// Unlike the published SDKs, this one can pass Readywatch's own options.
	provider, err := kubernetes.NewProvider(ctx, "cluster", &kubernetes.ProviderArgs{DefaultTimeoutSeconds: pulumi.Int(300)})
	if err != nil {
		return err
	}

	labels := pulumi.StringMap{"app": pulumi.String("site")}
	web, err := appsv1.NewDeployment(ctx, "site", &appsv1.DeploymentArgs{
		Spec: appsv1.DeploymentSpecArgs{
			Replicas: pulumi.Int(2),
			Selector: metav1.LabelSelectorArgs{MatchLabels: labels},
			Template: corev1.PodTemplateSpecArgs{
				Metadata: metav1.ObjectMetaArgs{Labels: labels},
				Spec: corev1.PodSpecArgs{Containers: corev1.ContainerArray{
					corev1.ContainerArgs{Name: pulumi.String("nginx"), Image: pulumi.String("nginx:1.27")},
				}},
			},
		},
	}, pulumi.Provider(provider))
	if err != nil {
		return err
	}

	service, err := corev1.NewService(ctx, "site", &corev1.ServiceArgs{
		Spec: corev1.ServiceSpecArgs{
			Selector: labels,
			Ports:    corev1.ServicePortArray{corev1.ServicePortArgs{Port: pulumi.Int(80)}},
		},
	}, pulumi.Provider(provider))
	if err != nil {
		return err
	}

	ctx.Export("address", service.Spec.ClusterIP())
	ctx.Export("readyReplicas", web.Status.ReadyReplicas())
	return nil
}

package testcluster

import (
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Map is a JSON object.
type Map = map[string]any

// ContainerName is the name of the one container in the pods built here.
const ContainerName = "app"

// New builds an object of any kind. Like every builder here, it leaves out an
// empty namespace, and its Object field holds only what decoded JSON would, so
// it serves as a provider's inputs and as a Pulumi YAML resource's properties.
func New(apiVersion, kind, namespace, name string, edits ...Edit) *unstructured.Unstructured {
	object := &unstructured.Unstructured{Object: Map{"apiVersion": apiVersion, "kind": kind}}
	object.SetNamespace(namespace)
	object.SetName(name)
	return With(object, edits...)
}

// With returns an edited copy of an object.
func With(object *unstructured.Unstructured, edits ...Edit) *unstructured.Unstructured {
	object = object.DeepCopy()
	for _, edit := range edits {
		edit(object)
	}
	return object
}

// Pod builds a bare pod labelled app=name.
func Pod(namespace, name, image string, edits ...Edit) *unstructured.Unstructured {
	return With(New("v1", "Pod", namespace, name, Label("app", name), Set("spec", podSpec(image))), edits...)
}

// Deployment builds a Deployment whose pods are labelled app=name, as are those of the other workloads.
func Deployment(namespace, name, image string, replicas int, edits ...Edit) *unstructured.Unstructured {
	return With(workload("Deployment", namespace, name, image, Set("spec.replicas", replicas)), edits...)
}

// ReplicaSet builds a ReplicaSet.
func ReplicaSet(namespace, name, image string, replicas int, edits ...Edit) *unstructured.Unstructured {
	return With(workload("ReplicaSet", namespace, name, image, Set("spec.replicas", replicas)), edits...)
}

// StatefulSet builds a StatefulSet.
func StatefulSet(namespace, name, image string, replicas int, edits ...Edit) *unstructured.Unstructured {
	return With(workload("StatefulSet", namespace, name, image, Set("spec.replicas", replicas), Set("spec.serviceName", name)), edits...)
}

// DaemonSet builds a DaemonSet.
func DaemonSet(namespace, name, image string, edits ...Edit) *unstructured.Unstructured {
	return workload("DaemonSet", namespace, name, image, edits...)
}

// Job builds a Job that fails with its first failed pod.
func Job(namespace, name, image string, edits ...Edit) *unstructured.Unstructured {
	spec := Set("spec", Map{"backoffLimit": 0, "template": podTemplate(name, image)})
	return With(New("batch/v1", "Job", namespace, name, spec, InPod("restartPolicy", "Never")), edits...)
}

// Service builds a Service that selects the pods labelled app=name.
func Service(namespace, name string, edits ...Edit) *unstructured.Unstructured {
	spec := Set("spec", Map{"selector": Map{"app": name}, "ports": []Map{{"port": 80}}})
	return With(New("v1", "Service", namespace, name, spec), edits...)
}

// ConfigMap builds a ConfigMap.
func ConfigMap(namespace, name string, data map[string]string, edits ...Edit) *unstructured.Unstructured {
	return With(New("v1", configMapKind, namespace, name, Set("data", data)), edits...)
}

// Secret builds a Secret from plain text.
func Secret(namespace, name string, data map[string]string, edits ...Edit) *unstructured.Unstructured {
	return With(New("v1", secretKind, namespace, name, Set("stringData", data)), edits...)
}

// Claim builds a PersistentVolumeClaim for 1Gi, which stays unbound until a volume fits it.
func Claim(namespace, name string, edits ...Edit) *unstructured.Unstructured {
	spec := Set("spec", Map{"accessModes": []string{"ReadWriteOnce"}, "resources": Map{"requests": Map{"storage": "1Gi"}}})
	return With(New("v1", "PersistentVolumeClaim", namespace, name, spec), edits...)
}

// CRD defines a namespaced kind at version v1, whose plural is its name plus
// "s". Its spec is free-form. With conditions, its schema declares status.conditions.
func CRD(group, kind string, conditions bool, edits ...Edit) *unstructured.Unstructured {
	freeForm := func() Map { return Map{"type": "object", "x-kubernetes-preserve-unknown-fields": true} }
	status := freeForm()
	if conditions {
		status["properties"] = Map{"conditions": Map{"type": "array", "items": freeForm()}}
	}
	plural := strings.ToLower(kind) + "s"
	spec := Set("spec", Map{
		"group": group, "scope": "Namespaced", "names": Map{"kind": kind, "plural": plural},
		"versions": []Map{{
			"name": "v1", "served": true, "storage": true, "subresources": Map{"status": Map{}},
			"schema": Map{"openAPIV3Schema": Map{"type": "object", "properties": Map{"spec": freeForm(), "status": status}}},
		}},
	})
	return With(New("apiextensions.k8s.io/v1", "CustomResourceDefinition", "", plural+"."+group, spec), edits...)
}

func workload(kind, namespace, name, image string, edits ...Edit) *unstructured.Unstructured {
	spec := Set("spec", Map{"selector": Map{"matchLabels": Map{"app": name}}, "template": podTemplate(name, image)})
	return With(New("apps/v1", kind, namespace, name, spec), edits...)
}

func podTemplate(name, image string) Map {
	return Map{"metadata": Map{"labels": Map{"app": name}}, "spec": podSpec(image)}
}

func podSpec(image string) Map {
	return Map{"containers": []Map{{"name": ContainerName, "image": image}}}
}

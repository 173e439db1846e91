package object

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/readywatch/pulumi-kubernetes/provider/internal/value"
)

var identityFields = under(value.Path{"metadata"}, "name namespace")

const containerFields = `args command env image imagePullPolicy lifecycle livenessProbe ports readinessProbe resources
	securityContext stdin stdinOnce terminationMessagePath terminationMessagePolicy tty volumeDevices volumeMounts workingDir`

// replacingFields lists by kind the fields whose change takes a new object. Kinds
// are spelled Kind.group, with /version where the rule holds for that one only.
var replacingFields = map[string][]value.Path{
	"Secret":                                under(nil, "type"),
	"RoleBinding.rbac.authorization.k8s.io": under(nil, "roleRef"),
	"ClusterRoleBinding.rbac.authorization.k8s.io": under(nil, "roleRef"),
	"StorageClass.storage.k8s.io":                  under(nil, "parameters provisioner"),
	"PodDisruptionBudget.policy/v1beta1":           under(nil, "spec"),
	"Deployment.apps":                              inSpec("selector"),
	"DaemonSet.apps":                               inSpec("selector"),
	"StatefulSet.apps":                             inSpec("podManagementPolicy revisionHistoryLimit selector serviceName volumeClaimTemplates"),
	"Job.batch":                                    inSpec("completions parallelism selector template"),
	"Service":                                      inSpec("clusterIP"),
	"ResourceQuota":                                inSpec("scopes"),
	"PersistentVolumeClaim":                        inSpec("accessModes selector storageClassName volumeName"),
	"PersistentVolume": inSpec(`awsElasticBlockStore azureDisk azureFile cephfs cinder csi fc flexVolume flocker
		gcePersistentDisk glusterfs hostPath iscsi local nfs photonPersistentDisk portworxVolume quobyte rbd scaleIO
		storageos vsphereVolume`),
	"Pod": slices.Concat(
		inSpec(`affinity automountServiceAccountToken dnsConfig dnsPolicy enableServiceLinks hostAliases hostIPC
			hostNetwork hostPID hostname imagePullSecrets nodeName nodeSelector overhead preemptionPolicy priority
			priorityClassName readinessGates restartPolicy runtimeClassName schedulerName securityContext serviceAccount
			serviceAccountName shareProcessNamespace subdomain terminationGracePeriodSeconds volumes`),
		under(value.Path{"spec", "containers", "*"}, containerFields),
		under(value.Path{"spec", "initContainers", "*"}, containerFields)),
}

func inSpec(fields string) []value.Path { return under(value.Path{"spec"}, fields) }

func under(parent value.Path, fields string) []value.Path {
	var paths []value.Path
	for field := range strings.FieldsSeq(fields) {
		paths = append(paths, append(slices.Clone(parent), field))
	}
	return paths
}

// replacing lists the fields whose change replaces old with inputs.
func (c *Client) replacing(token Token, old, inputs *unstructured.Unstructured) []value.Path {
	paths, gvk := identityFields, inputs.GroupVersionKind()
	if token.generic() && gvk.GroupKind() != old.GroupVersionKind().GroupKind() {
		paths = slices.Concat(paths, under(nil, "apiVersion kind"))
	}
	if token.patches(inputs) {
		return paths
	}
	kind := gvk.GroupKind().String()
	paths = slices.Concat(paths, replacingFields[kind], replacingFields[kind+"/"+gvk.Version])
	mutable, hasData := map[string]bool{"ConfigMap": c.opts.EnableConfigMapMutable, "Secret": c.opts.EnableSecretMutable}[kind]
	if hasData && (!mutable || inputs.Object["immutable"] == true || old.Object["immutable"] == true) {
		paths = append(paths, under(nil, "data binaryData stringData")...)
	}
	return paths
}

// touches reports whether a change reaches the field at rule. Spelling out a
// value that the stored object already has changes nothing.
func touches(change value.Change, rule value.Path, stored map[string]any) bool {
	depth := min(len(rule), len(change.Path))
	if !rule[:depth].Contains(change.Path[:depth]) {
		return false
	}
	// A Job's completions has its default only while parallelism is unset.
	if change.Old == nil && rule[len(rule)-1] != "parallelism" {
		change.Old = value.Prune(value.At(stored, change.Path...), change.New)
	}
	if change.New == value.Unknown && depth < len(rule) {
		// The engine makes a property unknown when a resource that it names is deleted and
		// created again. Programs rely on this to restart a workload with its new ConfigMap.
		return true
	}
	return differsAt(change.Old, change.New, rule[depth:])
}

func differsAt(before, after any, path value.Path) bool {
	if len(path) == 0 {
		return len(value.Changes(before, after)) > 0
	}
	if path[0] != "*" {
		return differsAt(value.At(before, path[0]), value.At(after, path[0]), path[1:])
	}
	for i := 0; value.At(before, i) != nil || value.At(after, i) != nil; i++ {
		if differsAt(value.At(before, i), value.At(after, i), path[1:]) {
			return true
		}
	}
	return false
}

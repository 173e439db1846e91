package testcluster

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

const (
	secretKind    = "Secret"
	configMapKind = "ConfigMap"
)

// need is a pod's reference to a Secret or ConfigMap, or to one key of it.
type need struct {
	kind, name, key string
	optional        *bool
}

// lacks says why a pod's volumes cannot be mounted, and why each container's environment cannot be made.
type lacks struct {
	mount       string
	environment map[string]string
}

// findLacks asks the server, since a cache that lags would warn of a Secret made just before its pod.
func (n *Node) findLacks(ctx context.Context, pod *corev1.Pod) (lacks, error) {
	found := lacks{environment: map[string]string{}}
	if pod.Status.Phase != corev1.PodPending {
		return found, nil
	}
	for _, volume := range pod.Spec.Volumes {
		why, err := n.firstUnmet(ctx, pod.Namespace, volumeNeeds(volume))
		if err != nil {
			return found, err
		}
		if why != "" {
			found.mount = fmt.Sprintf("MountVolume.SetUp failed for volume %q : %s", volume.Name, why)
			return found, nil
		}
	}
	for _, container := range allContainers(pod) {
		why, err := n.firstUnmet(ctx, pod.Namespace, environmentNeeds(container))
		if err != nil {
			return found, err
		}
		found.environment[container.Name] = why
	}
	return found, nil
}

func volumeNeeds(volume corev1.Volume) (needs []need) {
	if s := volume.Secret; s != nil {
		needs = append(needs, need{secretKind, s.SecretName, "", s.Optional})
	}
	if c := volume.ConfigMap; c != nil {
		needs = append(needs, need{configMapKind, c.Name, "", c.Optional})
	}
	// Every pod has the API access volume, so checking it would cost a request each.
	if volume.Projected == nil || strings.HasPrefix(volume.Name, "kube-api-access-") {
		return needs
	}
	for _, source := range volume.Projected.Sources {
		if s := source.Secret; s != nil {
			needs = append(needs, need{secretKind, s.Name, "", s.Optional})
		}
		if c := source.ConfigMap; c != nil {
			needs = append(needs, need{configMapKind, c.Name, "", c.Optional})
		}
	}
	return needs
}

func environmentNeeds(container corev1.Container) (needs []need) {
	for _, from := range container.EnvFrom {
		if s := from.SecretRef; s != nil {
			needs = append(needs, need{secretKind, s.Name, "", s.Optional})
		}
		if c := from.ConfigMapRef; c != nil {
			needs = append(needs, need{configMapKind, c.Name, "", c.Optional})
		}
	}
	for _, variable := range container.Env {
		from := ptr.Deref(variable.ValueFrom, corev1.EnvVarSource{})
		if s := from.SecretKeyRef; s != nil {
			needs = append(needs, need{secretKind, s.Name, s.Key, s.Optional})
		}
		if c := from.ConfigMapKeyRef; c != nil {
			needs = append(needs, need{configMapKind, c.Name, c.Key, c.Optional})
		}
	}
	return needs
}

func (n *Node) firstUnmet(ctx context.Context, namespace string, needs []need) (string, error) {
	for _, need := range needs {
		if ptr.Deref(need.optional, false) {
			continue
		}
		hasKey, err := n.lookUp(ctx, namespace, need)
		switch {
		case apierrors.IsNotFound(err):
			return fmt.Sprintf("%s %q not found", strings.ToLower(need.kind), need.name), nil
		case err != nil:
			return "", err
		case need.key != "" && !hasKey:
			return fmt.Sprintf("couldn't find key %s in %s %s/%s", need.key, need.kind, namespace, need.name), nil
		}
	}
	return "", nil
}

func (n *Node) lookUp(ctx context.Context, namespace string, need need) (hasKey bool, err error) {
	if need.kind == secretKind {
		secret, err := n.client.CoreV1().Secrets(namespace).Get(ctx, need.name, metav1.GetOptions{})
		if err != nil {
			return false, err
		}
		_, hasKey = secret.Data[need.key]
		return hasKey, nil
	}
	configMap, err := n.client.CoreV1().ConfigMaps(namespace).Get(ctx, need.name, metav1.GetOptions{})
	if err != nil {
		return false, err
	}
	_, hasKey = configMap.Data[need.key]
	return hasKey, nil
}

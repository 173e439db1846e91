package cluster

import (
	"bytes"
	"context"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/readywatch/pulumi-kubernetes/provider/options"
)

// Differ reports whether two providers' kubeconfigs lead to different clusters.
// An ambient or unusable kubeconfig is not compared. A new address or authority
// is another cluster, unless both report the same UID for kube-system.
func Differ(ctx context.Context, before, after options.Options) bool {
	if before.Kubeconfig == "" || after.Kubeconfig == "" {
		return false
	}
	a, b := New(before), New(after)
	defer a.Close()
	defer b.Close()
	if a.config == nil || b.config == nil || sameEndpoint(a.config, b.config) {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, Patience)
	defer cancel()
	var uidA, uidB types.UID
	var both sync.WaitGroup
	both.Go(func() { uidA = a.uid(ctx) })
	both.Go(func() { uidB = b.uid(ctx) })
	both.Wait()
	return uidA == "" || uidA != uidB
}

func sameEndpoint(a, b *rest.Config) bool {
	return strings.TrimSuffix(a.Host, "/") == strings.TrimSuffix(b.Host, "/") && bytes.Equal(authority(a), authority(b))
}

// authority gives the same answer for a file and for its contents.
func authority(config *rest.Config) []byte {
	loaded := &rest.Config{TLSClientConfig: rest.TLSClientConfig{CAFile: config.CAFile, CAData: config.CAData}}
	_ = rest.LoadTLSFiles(loaded) // resolve has checked that the file opens
	return bytes.TrimSpace(loaded.CAData)
}

// uid is empty when the cluster does not tell.
func (c *Cluster) uid(ctx context.Context) types.UID {
	namespace, err := c.Get(ctx, Ref{Resource: corev1.SchemeGroupVersion.WithResource("namespaces"), Name: metav1.NamespaceSystem})
	if err != nil {
		return ""
	}
	return namespace.GetUID()
}

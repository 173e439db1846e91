package charttest

import (
	"net"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// DecoyNamespace is the namespace that a decoy's settings name.
const DecoyNamespace = "decoy-namespace"

// Decoy is a loopback server that accepts connections and never answers.
type Decoy struct {
	listener net.Listener
	mu       sync.Mutex
	accepted []net.Conn
}

// NewDecoy starts a decoy, which ends with the test.
func NewDecoy(t testing.TB) *Decoy {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	d := &Decoy{listener: listener}
	var accepting sync.WaitGroup
	accepting.Go(func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			d.mu.Lock()
			d.accepted = append(d.accepted, conn)
			d.mu.Unlock()
		}
	})
	t.Cleanup(func() {
		_ = listener.Close()
		accepting.Wait()
		for _, conn := range d.accepted {
			_ = conn.Close()
		}
	})
	return d
}

// URL is the decoy's address as an API server.
func (d *Decoy) URL() string { return "https://" + d.listener.Addr().String() }

// Connections counts those that it has accepted.
func (d *Decoy) Connections() int {
	d.mu.Lock()
	defer d.mu.Unlock()
	return len(d.accepted)
}

// Kubeconfig returns the contents of one that leads to the decoy.
func (d *Decoy) Kubeconfig(t testing.TB) []byte {
	t.Helper()
	data, err := clientcmd.Write(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{"decoy": {Server: d.URL(), InsecureSkipTLSVerify: true}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{"decoy": {Token: "decoy-token"}},
		Contexts:       map[string]*clientcmdapi.Context{"decoy": {Cluster: "decoy", AuthInfo: "decoy", Namespace: DecoyNamespace}},
		CurrentContext: "decoy",
	})
	require.NoError(t, err)
	return data
}

// Ambient returns NAME=value for a new home and every variable by which Helm or
// client-go finds a cluster, all leading to the decoy. The test fails if the decoy
// has had a connection when it ends.
func (d *Decoy) Ambient(t testing.TB) []string {
	t.Helper()
	t.Cleanup(func() { assert.Zero(t, d.Connections(), "connections to the ambient cluster") })
	home := t.TempDir()
	host, port, err := net.SplitHostPort(d.listener.Addr().String())
	require.NoError(t, err)
	WriteFile(t, filepath.Join(home, ".kube", "config"), d.Kubeconfig(t))
	return []string{
		"HOME=" + home,
		"KUBECONFIG=" + WriteFile(t, filepath.Join(home, "ambient"), d.Kubeconfig(t)),
		"KUBERNETES_MASTER=" + d.URL(),
		"KUBERNETES_SERVICE_HOST=" + host,
		"KUBERNETES_SERVICE_PORT=" + port,
		"POD_NAMESPACE=" + DecoyNamespace,
		"HELM_NAMESPACE=" + DecoyNamespace,
		"HELM_KUBEAPISERVER=" + d.URL(),
		"HELM_KUBECONTEXT=decoy",
		"HELM_KUBETOKEN=decoy-token",
		"HELM_KUBEASUSER=decoy-user",
		"HELM_KUBEASGROUPS=decoy-group",
		"HELM_KUBECAFILE=" + filepath.Join(home, "missing-ca"),
		"HELM_KUBETLS_SERVER_NAME=decoy",
		"HELM_KUBEINSECURE_SKIP_TLS_VERIFY=true",
		"HELM_DRIVER=memory",
	}
}

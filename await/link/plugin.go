package link

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clientauthv1 "k8s.io/client-go/pkg/apis/clientauthentication/v1"
	"k8s.io/client-go/rest"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/readywatch/pulumi-kubernetes/internal/child"
)

// pluginTimeout leaves room for a login in the browser.
const pluginTimeout = 90 * time.Second

// credentialPlugin runs a kubeconfig's exec entry. client-go's runner takes no
// context, so one plugin that hangs would block every request for good.
type credentialPlugin struct {
	config    *clientcmdapi.ExecConfig
	request   []byte
	reconnect func()

	lifetime context.Context
	stop     context.CancelFunc
	runs     singleflight.Group
	running  sync.Mutex
	current  atomic.Pointer[credential]
}

type credential struct {
	token   string
	cert    *tls.Certificate
	expiry  time.Time
	refused atomic.Bool
}

func (c *credential) usable() bool {
	return c != nil && !c.refused.Load() && (c.expiry.IsZero() || time.Now().Before(c.expiry))
}

// CredentialError reports that a credential plugin gave no credential.
type CredentialError struct {
	Command string
	Err     error
}

func (e *CredentialError) Error() string {
	return fmt.Sprintf("credential plugin %q: %v", e.Command, e.Err)
}

func (e *CredentialError) Unwrap() error { return e.Err }

func newCredentialPlugin(config *rest.Config, reconnect func()) (*credentialPlugin, error) {
	request, err := pluginRequest(config)
	if err != nil {
		return nil, &CredentialError{config.ExecProvider.Command, err}
	}
	p := &credentialPlugin{config: config.ExecProvider, request: request, reconnect: reconnect}
	p.lifetime, p.stop = context.WithCancel(context.Background())
	return p, nil
}

// pluginRequest builds KUBERNETES_EXEC_INFO. Both API versions have v1's shape.
func pluginRequest(config *rest.Config) ([]byte, error) {
	plugin := config.ExecProvider
	const stable, beta = "client.authentication.k8s.io/v1", "client.authentication.k8s.io/v1beta1"
	if plugin.APIVersion != stable && plugin.APIVersion != beta {
		return nil, fmt.Errorf("apiVersion %q is not supported; use %s", plugin.APIVersion, stable)
	}
	if plugin.InteractiveMode == clientcmdapi.AlwaysExecInteractiveMode {
		return nil, errors.New("it needs a terminal, and has none; log in first and set interactiveMode to IfAvailable")
	}
	request := clientauthv1.ExecCredential{TypeMeta: metav1.TypeMeta{APIVersion: plugin.APIVersion, Kind: "ExecCredential"}}
	if plugin.ProvideClusterInfo {
		cluster, err := rest.ConfigToExecCluster(config)
		if err != nil {
			return nil, err
		}
		request.Spec.Cluster = &clientauthv1.Cluster{}
		if err := clientauthv1.Convert_clientauthentication_Cluster_To_v1_Cluster(cluster, request.Spec.Cluster, nil); err != nil {
			return nil, err
		}
	}
	return json.Marshal(request)
}

// credential returns a current credential. Callers share one run of the plugin,
// which goes on when an impatient one leaves.
func (p *credentialPlugin) credential(ctx context.Context) (*credential, error) {
	if cred := p.current.Load(); cred.usable() {
		return cred, nil
	}
	select {
	case result := <-p.runs.DoChan("", func() (any, error) { return nil, p.renew() }):
		if result.Err != nil {
			return nil, &CredentialError{p.config.Command, result.Err}
		}
		return p.current.Load(), nil
	case <-ctx.Done():
		return nil, &CredentialError{p.config.Command, fmt.Errorf("no answer yet: %w", ctx.Err())}
	}
}

// certificate serves TLS handshakes, which only follow a call to credential.
func (p *credentialPlugin) certificate() (*tls.Certificate, error) {
	return p.current.Load().cert, nil
}

func (p *credentialPlugin) close() {
	p.stop()
	p.running.Lock() // held until the plugin is reaped
	defer p.running.Unlock()
}

func (p *credentialPlugin) renew() error {
	p.running.Lock()
	defer p.running.Unlock()
	if p.current.Load().usable() {
		return nil
	}
	output, err := p.run()
	if err != nil {
		return err
	}
	cred, err := parseCredential(output)
	if err != nil {
		return err
	}
	if old := p.current.Swap(cred); old != nil && old.cert != nil {
		p.reconnect() // a connection keeps the certificate that it was opened with
	}
	return nil
}

func (p *credentialPlugin) run() ([]byte, error) {
	ctx, cancel := context.WithTimeout(p.lifetime, pluginTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, p.config.Command, p.config.Args...)
	cmd.Env = cmd.Environ()
	for _, variable := range p.config.Env {
		cmd.Env = append(cmd.Env, variable.Name+"="+variable.Value)
	}
	cmd.Env = append(cmd.Env, "KUBERNETES_EXEC_INFO="+string(p.request))
	var stdout, stderr bytes.Buffer
	cmd.Stdout = &stdout
	cmd.Stderr = io.MultiWriter(&stderr, os.Stderr) // login prompts must show while it runs

	switch err := child.Run(ctx, cmd); {
	case err == nil:
		return stdout.Bytes(), nil
	case ctx.Err() != nil:
		return nil, fmt.Errorf("no answer within %s: %w", pluginTimeout, ctx.Err())
	case errors.Is(err, exec.ErrNotFound) || errors.Is(err, os.ErrNotExist):
		return nil, errors.New(strings.TrimSpace("it is not installed, or not on PATH. " + p.config.InstallHint))
	default:
		lines := strings.Split(strings.TrimSpace(stderr.String()), "\n")
		return nil, fmt.Errorf("%w, after printing %q", err, lines[len(lines)-1])
	}
}

// parseCredential never quotes output, which may hold a credential.
func parseCredential(output []byte) (*credential, error) {
	var reply clientauthv1.ExecCredential
	if err := json.Unmarshal(output, &reply); err != nil || reply.Status == nil {
		return nil, errors.New("its output is not an ExecCredential with a status")
	}
	status := reply.Status
	cred := &credential{token: status.Token}
	if status.ExpirationTimestamp != nil {
		cred.expiry = status.ExpirationTimestamp.Time
	}
	if status.ClientCertificateData == "" && status.ClientKeyData == "" {
		if cred.token == "" {
			return nil, errors.New("it returned neither a token nor a certificate")
		}
		return cred, nil
	}
	cert, err := tls.X509KeyPair([]byte(status.ClientCertificateData), []byte(status.ClientKeyData))
	if err != nil {
		return nil, fmt.Errorf("its certificate and key: %w", err)
	}
	cred.cert = &cert
	return cred, nil
}

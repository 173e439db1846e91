package conformance

import (
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	fp "github.com/readywatch/pulumi-kubernetes/tests/faultproxy"
	tc "github.com/readywatch/pulumi-kubernetes/tests/testcluster"
)

// credentialScript takes the scenario's directory. It prints the token there,
// or if told to, leaves its process id and hangs until the scenario is over.
const credentialScript = `
if [ -e "$0/hang" ]; then
	echo $$ > "$0/pid"
	while [ -d "$0" ]; do sleep 1; done
	exit 1
fi
printf '{"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": {"token": "%s"}}' "$(cat "$0/token")"
`

var credentialScenarios = []Scenario{
	{Name: "hung-credential-plugin/wait", run: func(t *trial) {
		t.connectByCredentialPlugin()
		t.timeout = limit
		t.up(t.deployment(tc.ImageHeld)).written().after(t.hangCredentialPlugin).timesOut().tracked()
	}},
	{Name: "hung-credential-plugin/write", run: func(t *trial) {
		t.connectByCredentialPlugin()
		t.hangCredentialPlugin()
		t.timeout = limit
		t.up(t.configMap(app)).timesOut(`credential|exec|auth`)
	}},
	{Name: "hung-credential-plugin/delete", run: func(t *trial) {
		t.connectByCredentialPlugin()
		o := t.ensure(t.configMap(app, pinned))
		t.timeout = limit
		t.destroy(o).written().after(t.hangCredentialPlugin).timesOut().tracked()
	}},
	{Name: "hung-credential-plugin/from-the-start", run: func(t *trial) {
		t.useCredentialPlugin()
		t.hangCredentialPlugin()
		t.timeout = limit
		t.up(t.configMap(app)).timesOut(`credential|exec|auth`)
	}},
}

func (t *trial) useCredentialPlugin() {
	t.writeFile("token", fp.Token)
	t.connection.BearerToken = ""
	t.connection.ExecProvider = &clientcmdapi.ExecConfig{
		APIVersion: "client.authentication.k8s.io/v1", InteractiveMode: clientcmdapi.NeverExecInteractiveMode,
		Command: "sh", Args: []string{"-c", credentialScript, t.dir},
	}
}

func (t *trial) connectByCredentialPlugin() {
	t.useCredentialPlugin()
	t.connect()
}

// expireToken has the server refuse the first token, and the plugin give another.
func (t *trial) expireToken() (lift func()) {
	t.writeFile("token", "renewed")
	defer t.proxy.EndWatches()
	return t.proxy.Inject(fp.Bearer(fp.Token), fp.Status(http.StatusUnauthorized))
}

func (t *trial) hangCredentialPlugin() {
	t.writeFile("hang", "")
	t.expireToken()
}

// hungCredentialPlugin waits for the plugin to hang, and returns its process.
func (t *trial) hungCredentialPlugin() *os.Process {
	var pid int
	t.eventually(func() bool {
		text, _ := os.ReadFile(filepath.Join(t.dir, "pid"))
		pid, _ = strconv.Atoi(strings.TrimSpace(string(text)))
		return pid > 0
	}, "the credential plugin has not been run")
	process, err := os.FindProcess(pid)
	t.must(err)
	return process
}

func (t *trial) writeFile(name, text string) {
	t.must(os.WriteFile(filepath.Join(t.dir, name), []byte(text), 0o600))
}

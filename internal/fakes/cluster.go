package fakes

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"k8s.io/client-go/rest"

	"github.com/cronbridge/cronbridge/internal/testenv"
	"github.com/cronbridge/cronbridge/providers"
	"github.com/cronbridge/cronbridge/providers/kubernetes"
)

// Cluster is a real Kubernetes control plane on loopback: etcd, the API server
// and the controller manager. It has no nodes, so Pods stay pending until
// [Cluster.RunPod] plays the kubelet.
type Cluster struct {
	// Provider is the real provider, under the Role in deploy/kubernetes.
	Provider providers.Provider

	// Flags and Env point the built binary at the cluster, under the same Role.
	Flags, Env []string

	kubectl, adminKubeconfig, cache string
}

// patience is how long a control plane or a server may take over anything on a busy machine.
const patience = 3 * time.Minute

// StartCluster runs a control plane until the test ends. It has the namespace
// and Role of deploy/kubernetes, and token in the Secret; its timers call url.
func StartCluster(t testing.TB, url, token string) *Cluster {
	t.Helper()
	kubectl, controllers := testenv.Tool(t, "kubectl"), testenv.Tool(t, "kube-controller-manager")
	dir := t.TempDir()
	admin := startAPIServer(t, dir)
	c := &Cluster{kubectl: kubectl, adminKubeconfig: writeKubeconfig(t, admin), cache: filepath.Join(dir, "cache")}
	startProgram(t, dir, nil, controllers, "--kubeconfig="+c.adminKubeconfig, "--leader-elect=false", "--secure-port=0",
		"--controllers=cronjob,job,serviceaccount,garbagecollector")

	_, here, _, _ := runtime.Caller(0)
	deploy := filepath.Join(filepath.Dir(here), "..", "..", "deploy", "kubernetes")
	c.Kubectl(t, "create", "--validate=false", "-f", filepath.Join(deploy, "namespace.yaml"), "-f", filepath.Join(deploy, "rbac.yaml"))
	c.Kubectl(t, "create", "secret", "generic", KubernetesSecret, "--from-literal=CRONBRIDGE_INVOKE_TOKEN="+token)

	server := rest.CopyConfig(admin)
	server.BearerToken = c.Kubectl(t, "create", "token", "cronbridge")
	provider, err := kubernetes.New(server, kubernetesConfig(url))
	if err != nil {
		t.Fatal(err)
	}
	testenv.Eventually(t, patience, "the Role takes effect", func() bool {
		_, err := provider.List(t.Context(), "")
		return err == nil
	})
	c.Provider, c.Flags, c.Env = provider, kubernetesFlags(url), []string{"KUBECONFIG=" + writeKubeconfig(t, server)}
	return c
}

// startAPIServer returns an administrator's settings, once the server is ready.
func startAPIServer(t testing.TB, dir string) *rest.Config {
	t.Helper()
	etcd, apiServer := testenv.Tool(t, "etcd"), testenv.Tool(t, "kube-apiserver")
	loopback := func() string { return fmt.Sprintf("http://127.0.0.1:%d", testenv.FreePort(t)) }
	clients, peers, port := loopback(), loopback(), testenv.FreePort(t)
	admin := &rest.Config{
		Host:            fmt.Sprintf("https://127.0.0.1:%d", port),
		BearerToken:     rand.Text(),
		TLSClientConfig: rest.TLSClientConfig{CAFile: filepath.Join(dir, "certs", "apiserver.crt")},
	}
	for name, content := range map[string][]byte{
		"tokens.csv":  []byte(admin.BearerToken + ",admin,admin,system:masters\n"),
		"signing.key": signingKey(t),
	} {
		if err := os.WriteFile(filepath.Join(dir, name), content, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	startProgram(t, dir, nil, etcd, "--data-dir=data", "--listen-client-urls="+clients, "--advertise-client-urls="+clients,
		"--listen-peer-urls="+peers, "--initial-advertise-peer-urls="+peers, "--initial-cluster=default="+peers)
	startProgram(t, dir, nil, apiServer, "--etcd-servers="+clients, "--bind-address=127.0.0.1", "--advertise-address=127.0.0.1",
		"--endpoint-reconciler-type=none", fmt.Sprint("--secure-port=", port), "--cert-dir=certs", "--token-auth-file=tokens.csv",
		"--authorization-mode=RBAC", "--service-account-issuer="+admin.Host, "--service-account-key-file=signing.key",
		"--service-account-signing-key-file=signing.key", "--service-cluster-ip-range=10.0.0.0/24")

	testenv.Eventually(t, patience, "the API server is ready", func() bool {
		client, err := rest.HTTPClientFor(admin) // fails until the server has written its certificate
		if err != nil {
			return false
		}
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, admin.Host+"/readyz", http.NoBody)
		response, err := client.Do(request)
		if err != nil {
			return false
		}
		_ = response.Body.Close()
		return response.StatusCode == http.StatusOK
	})
	return admin
}

func signingKey(t testing.TB) []byte {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		t.Fatal(err)
	}
	der, err := x509.MarshalECPrivateKey(key)
	if err != nil {
		t.Fatal(err)
	}
	return pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: der})
}

// Kubectl runs kubectl as an administrator in the namespace, and returns its
// output. A warning, such as Pod Security's, fails the test as an error does.
func (c *Cluster) Kubectl(t testing.TB, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), c.kubectl, append([]string{"--kubeconfig", c.adminKubeconfig, "--cache-dir", c.cache, "--warnings-as-errors"}, args...)...)
	var complaints bytes.Buffer
	cmd.Stderr = &complaints
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("kubectl %q: %v\n%s", args, err, &complaints)
	}
	return strings.TrimSpace(string(output))
}

// Backdate has the controller start a timer's latest tick of the past hour now,
// so that a test need not wait for the next.
func (c *Cluster) Backdate(t testing.TB, timer string) {
	t.Helper()
	patch := fmt.Sprintf(`{"status":{"lastScheduleTime":%q}}`, time.Now().Add(-time.Hour).UTC().Format(time.RFC3339))
	c.Kubectl(t, "patch", "cronjob", timer, "--subresource=status", "--type=merge", "--patch", patch)
}

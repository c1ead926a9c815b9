//go:build live

package providers_test

import (
	"cmp"
	"os"
	"testing"

	awsconfig "github.com/aws/aws-sdk-go-v2/config"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/cronbridge/cronbridge/providers/aws"
	"github.com/cronbridge/cronbridge/providers/gcp"
	"github.com/cronbridge/cronbridge/providers/kubernetes"
	"github.com/cronbridge/cronbridge/providers/providertest"
)

// These tests run the suite in your own account, with the server's variables and
// your credentials. Callbacks are left to cronbridge doctor.

func setting(name string) string {
	return os.Getenv("CRONBRIDGE_" + name)
}

func skipWithout(t *testing.T, name string) {
	t.Helper()
	if setting(name) == "" {
		t.Skipf("CRONBRIDGE_%s is not set", name)
	}
}

func TestLiveAWS(t *testing.T) {
	skipWithout(t, "AWS_TARGET_ARN")
	sdk, err := awsconfig.LoadDefaultConfig(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	provider, err := aws.New(sdk, aws.Config{
		TargetARN: setting("AWS_TARGET_ARN"), RoleARN: setting("AWS_ROLE_ARN"),
		Group: setting("AWS_GROUP"), DeadLetterARN: setting("AWS_DEAD_LETTER_ARN"),
	})
	if err != nil {
		t.Fatal(err)
	}
	providertest.Run(t, providertest.Subject{Provider: provider})
}

func TestLiveGCP(t *testing.T) {
	skipWithout(t, "GCP_PROJECT")
	provider, err := gcp.New(gcp.Config{
		Project: setting("GCP_PROJECT"), Location: setting("GCP_LOCATION"),
		ServiceAccount: setting("GCP_SERVICE_ACCOUNT"), URL: setting("PUBLIC_URL"),
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = provider.Close() })
	providertest.Run(t, providertest.Subject{Provider: provider})
}

func TestLiveKubernetes(t *testing.T) {
	skipWithout(t, "KUBERNETES_IMAGE")
	kubeconfig := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(clientcmd.NewDefaultClientConfigLoadingRules(), &clientcmd.ConfigOverrides{})
	cluster, err := kubeconfig.ClientConfig()
	if err != nil {
		t.Fatal(err)
	}
	namespace, _, err := kubeconfig.Namespace()
	if err != nil {
		t.Fatal(err)
	}
	provider, err := kubernetes.New(cluster, kubernetes.Config{
		Namespace: cmp.Or(setting("KUBERNETES_NAMESPACE"), namespace), Image: setting("KUBERNETES_IMAGE"),
		Secret: cmp.Or(setting("KUBERNETES_SECRET"), "cronbridge"), URL: cmp.Or(setting("KUBERNETES_URL"), setting("PUBLIC_URL")),
	})
	if err != nil {
		t.Fatal(err)
	}
	providertest.Run(t, providertest.Subject{Provider: provider})
}

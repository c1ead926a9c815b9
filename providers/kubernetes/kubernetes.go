// Package kubernetes keeps timers as CronJobs.
//
// A CronJob makes no request itself. Each one runs "cronbridge invoke", which
// reads the scheduled time from its Job's name and calls the invocation endpoint
// with the invoke token from a Secret. The Role in deploy/kubernetes has the
// rights that this package needs.
package kubernetes

import (
	"context"
	"fmt"
	"strings"
	"unicode"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	batchclient "k8s.io/client-go/kubernetes/typed/batch/v1"
	"k8s.io/client-go/rest"

	"github.com/cronbridge/cronbridge/providers"
	"github.com/cronbridge/cronbridge/providers/internal/wire"
	"github.com/cronbridge/cronbridge/translate"
)

// Config says where CronJobs are kept and what they run.
type Config struct {
	Namespace string // the Kubernetes namespace
	Image     string // an image whose entrypoint is cronbridge
	URL       string // the server's address, as Pods reach it
	Secret    string // a Secret in the namespace, with the key CRONBRIDGE_INVOKE_TOKEN
}

// Provider is the [providers.Provider] for Kubernetes.
type Provider struct {
	cronJobs batchclient.CronJobInterface
	config   Config
}

// New returns a provider without calling the cluster. A mistake in config gives
// a [providers.ConfigError].
func New(cluster *rest.Config, config Config) (*Provider, error) {
	if validation.IsDNS1123Label(config.Namespace) != nil {
		return nil, &providers.ConfigError{Field: "Namespace", Problem: "is not a namespace's name: use up to 63 lower-case letters, digits and hyphens"}
	}
	if config.Image == "" || strings.ContainsFunc(config.Image, unicode.IsSpace) || strings.Contains(config.Image, "://") {
		return nil, &providers.ConfigError{Field: "Image", Problem: "is not an image's name: write it like registry.example.com/cronbridge:1.0"}
	}
	if validation.IsDNS1123Subdomain(config.Secret) != nil {
		return nil, &providers.ConfigError{Field: "Secret", Problem: "is not a Secret's name: give the name, not the token"}
	}
	base, err := wire.BaseURL(config.URL)
	if err != nil {
		return nil, &providers.ConfigError{Field: "URL", Problem: err.Error()}
	}
	config.URL = base.String()

	cluster = rest.CopyConfig(cluster)
	cluster.Timeout = wire.Timeout
	cluster.QPS = -1 // the caller keeps to the rates in Info
	client, err := batchclient.NewForConfig(cluster)
	if err != nil {
		return nil, wire.Failure(err, fmt.Sprintf("the cluster's settings cannot be used (%v)", err), "correct the kubeconfig")
	}
	return &Provider{cronJobs: client.CronJobs(config.Namespace), config: config}, nil
}

// Info implements [providers.Provider].
func (p *Provider) Info() providers.Info {
	c := p.config
	return providers.Info{
		Backend: translate.Kubernetes,
		// The API server's address is left out: it differs inside and outside the cluster.
		Destination:     strings.Join([]string{c.Namespace, c.URL, c.Image, c.Secret}, " "),
		ReadsPerSecond:  20,
		WritesPerSecond: 10,
	}
}

// Create implements [providers.Provider].
func (p *Provider) Create(ctx context.Context, t providers.Timer) (string, error) {
	_, err := p.cronJobs.Create(ctx, p.cronJob(t), metav1.CreateOptions{FieldManager: "cronbridge"})
	if apierrors.IsAlreadyExists(err) {
		return "", providers.ErrExists
	}
	if err != nil {
		return "", p.explain("create", err)
	}
	return p.resource(t.Name), nil
}

// List implements [providers.Provider]. It goes by name, not by label, so that a
// CronJob whose labels were edited is still found.
func (p *Provider) List(ctx context.Context, prefix string) ([]string, error) {
	var names []string
	for options := (metav1.ListOptions{Limit: 500}); ; {
		page, err := p.cronJobs.List(ctx, options)
		if err != nil {
			return nil, p.explain("list", err)
		}
		for i := range page.Items {
			if name := page.Items[i].Name; strings.HasPrefix(name, prefix) {
				names = append(names, name)
			}
		}
		if options.Continue = page.Continue; options.Continue == "" {
			return names, nil
		}
	}
}

// Read implements [providers.Provider].
func (p *Provider) Read(ctx context.Context, t providers.Timer) (providers.Observed, error) {
	got, err := p.cronJobs.Get(ctx, t.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return providers.Observed{}, providers.ErrNotFound
	}
	if err != nil {
		return providers.Observed{}, p.explain("get", err)
	}
	return providers.Observed{Resource: p.resource(t.Name), Drift: drift(p.cronJob(t), got)}, nil
}

// Delete implements [providers.Provider]. The CronJob's Jobs and Pods go with it.
func (p *Provider) Delete(ctx context.Context, name string) error {
	err := p.cronJobs.Delete(ctx, name, metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground)})
	if err != nil && !apierrors.IsNotFound(err) {
		return p.explain("delete", err)
	}
	return nil
}

func (p *Provider) resource(name string) string {
	return "namespaces/" + p.config.Namespace + "/cronjobs/" + name
}

// explain words a failed call for the operator.
func (p *Provider) explain(verb string, err error) error {
	cure := "this is tried again; if it lasts, check that the API server is up and can be reached"
	switch {
	case apierrors.IsUnauthorized(err):
		cure = "give cronbridge valid credentials, through its ServiceAccount or KUBECONFIG"
	case apierrors.IsForbidden(err) && strings.Contains(err.Error(), "exceeded quota"):
		cure = "raise the namespace's ResourceQuota, or delete some CronJobs"
	case apierrors.IsForbidden(err):
		cure = fmt.Sprintf("bind the Role in deploy/kubernetes to cronbridge's account in the namespace %q", p.config.Namespace)
	case apierrors.IsNotFound(err):
		cure = fmt.Sprintf("create the namespace %q, or correct --kubernetes-namespace", p.config.Namespace)
	case apierrors.IsInvalid(err), apierrors.IsBadRequest(err):
		cure = "check the cluster's admission policies, and the timing with cronbridge validate --backend kubernetes"
	}
	return wire.Failure(err, fmt.Sprintf("Kubernetes did not %s CronJobs (%v)", verb, err), cure)
}

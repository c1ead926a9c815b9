package fakes

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/robfig/cron/v3"
	batchv1 "k8s.io/api/batch/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/utils/ptr"

	"github.com/cronbridge/cronbridge/providers"
	"github.com/cronbridge/cronbridge/providers/kubernetes"
)

// The resources of the Kubernetes fake and of the real cluster.
const (
	KubernetesNamespace = "cronbridge"
	KubernetesImage     = "cronbridge:test"
	KubernetesSecret    = "cronbridge"
)

func kubernetesConfig(url string) kubernetes.Config {
	return kubernetes.Config{Namespace: KubernetesNamespace, Image: KubernetesImage, Secret: KubernetesSecret, URL: url}
}

func kubernetesFlags(url string) []string {
	return []string{"--kubernetes-image", KubernetesImage, "--kubernetes-url", url}
}

// writeKubeconfig returns the path of a kubeconfig for one user in the namespace.
func writeKubeconfig(t testing.TB, cluster *rest.Config) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "kubeconfig")
	err := clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{"test": {Server: cluster.Host, CertificateAuthority: cluster.CAFile}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{"test": {Token: cluster.BearerToken}},
		Contexts:       map[string]*clientcmdapi.Context{"test": {Cluster: "test", AuthInfo: "test", Namespace: KubernetesNamespace}},
		CurrentContext: "test",
	}, path)
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// kubernetesService is the API server's CronJobs, in one namespace.
type kubernetesService struct{ *Cloud }

func startKubernetes(c *Cloud) (providers.Provider, error) {
	const cronJobs = "/apis/batch/v1/namespaces/" + KubernetesNamespace + "/cronjobs"
	s := kubernetesService{c}
	mux := http.NewServeMux()
	mux.HandleFunc("POST "+cronJobs, s.createCronJob)
	mux.HandleFunc("GET "+cronJobs, s.listCronJobs)
	mux.HandleFunc("GET "+cronJobs+"/{name}", s.getCronJob)
	mux.HandleFunc("DELETE "+cronJobs+"/{name}", s.deleteCronJob)
	server := httptest.NewServer(mux)
	c.t.Cleanup(server.Close)

	cluster := &rest.Config{Host: server.URL}
	c.Flags, c.Env = kubernetesFlags(c.options.URL), []string{"KUBECONFIG=" + writeKubeconfig(c.t, cluster)}
	c.plant = func(name string) timer {
		return &cronJob{object: &batchv1.CronJob{TypeMeta: batchKind("CronJob"), ObjectMeta: metav1.ObjectMeta{Name: name}}}
	}
	return kubernetes.New(cluster, kubernetesConfig(c.options.URL))
}

func batchKind(kind string) metav1.TypeMeta {
	return metav1.TypeMeta{APIVersion: "batch/v1", Kind: kind}
}

func (s kubernetesService) createCronJob(w http.ResponseWriter, r *http.Request) {
	job := &cronJob{object: &batchv1.CronJob{}}
	body, _ := io.ReadAll(r.Body)
	_, _, err := scheme.Codecs.UniversalDeserializer().Decode(body, nil, job.object)
	if err == nil {
		err = job.parse()
	}
	name := job.object.Name
	if err != nil {
		kind := batchv1.SchemeGroupVersion.WithKind("CronJob").GroupKind()
		writeStatus(w, apierrors.NewInvalid(kind, name, field.ErrorList{field.Invalid(field.NewPath("spec"), job.object.Spec.Schedule, err.Error())}))
		return
	}
	job.object.TypeMeta = batchKind("CronJob")
	created := job.object.DeepCopy()
	kubernetesAnswer(w, s.create(name, job), name, created)
}

func (s kubernetesService) getCronJob(w http.ResponseWriter, r *http.Request) {
	var object *batchv1.CronJob
	fault := s.read(r.PathValue("name"), func(t timer) { object = t.(*cronJob).object.DeepCopy() })
	kubernetesAnswer(w, fault, r.PathValue("name"), object)
}

func (s kubernetesService) deleteCronJob(w http.ResponseWriter, r *http.Request) {
	done := metav1.Status{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}, Status: metav1.StatusSuccess}
	kubernetesAnswer(w, s.delete(r.PathValue("name")), r.PathValue("name"), done)
}

func (s kubernetesService) listCronJobs(w http.ResponseWriter, r *http.Request) {
	page := &batchv1.CronJobList{TypeMeta: batchKind("CronJobList")}
	var fault Fault
	page.Continue, fault = s.list("", r.FormValue("continue"), func(t timer) {
		page.Items = append(page.Items, *t.(*cronJob).object.DeepCopy())
	})
	kubernetesAnswer(w, fault, "", page)
}

func kubernetesAnswer[T any](w http.ResponseWriter, fault Fault, name string, body T) {
	if fault == None {
		writeJSON(w, http.StatusOK, body)
		return
	}
	cronJobs := batchv1.Resource("cronjobs")
	writeStatus(w, map[Fault]*apierrors.StatusError{
		Unauthenticated: apierrors.NewUnauthorized("Unauthorized"),
		Denied:          apierrors.NewForbidden(cronJobs, name, errors.New("the user cannot use this resource in the namespace")),
		Quota:           apierrors.NewForbidden(cronJobs, name, errors.New("exceeded quota: objects, requested: count/cronjobs.batch=1")),
		Throttled:       apierrors.NewTooManyRequests("Too many requests, please try again later.", 0),
		Outage:          apierrors.NewServiceUnavailable("the server is currently unable to handle the request"),
		exists:          apierrors.NewAlreadyExists(cronJobs, name),
		missing:         apierrors.NewNotFound(cronJobs, name),
	}[fault])
}

func writeStatus(w http.ResponseWriter, err *apierrors.StatusError) {
	status := err.Status()
	status.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}
	writeJSON(w, int(status.Code), status)
}

// cronJob ticks by robfig/cron, as the real controller does.
type cronJob struct {
	object *batchv1.CronJob
	cron   cron.Schedule
	zone   *time.Location
}

func (j *cronJob) parse() (err error) {
	spec := j.object.Spec
	zone := ptr.Deref(spec.TimeZone, "Pacific/Chatham") // unset, it is the controller's own, which could be any
	switch {
	case len(j.object.Name) > 52 || validation.IsDNS1123Subdomain(j.object.Name) != nil:
		return errors.New("the name must be a DNS subdomain of at most 52 characters")
	case strings.Contains(spec.Schedule, "TZ"):
		return errors.New("cannot use TZ or CRON_TZ in schedule, use timeZone field instead")
	case zone == "" || zone == "Local":
		return errors.New("timeZone must be an explicit time zone")
	}
	if j.zone, err = time.LoadLocation(zone); err != nil {
		return err
	}
	j.cron, err = cron.ParseStandard(spec.Schedule)
	return err
}

func (j *cronJob) next(after time.Time) time.Time { return j.cron.Next(after.In(j.zone)) }
func (j *cronJob) enabled() bool                  { return !ptr.Deref(j.object.Spec.Suspend, false) }
func (j *cronJob) disable()                       { j.object.Spec.Suspend = new(true) }

func (j *cronJob) retime() {
	j.object.Spec.Schedule = "44 4 4 4 *"
	_ = j.parse()
}

// callback is what invoke sends, given the container's arguments and the Job's name.
func (j *cronJob) callback(tick time.Time, token string) *http.Request {
	containers := j.object.Spec.JobTemplate.Spec.Template.Spec.Containers
	if len(containers) == 0 {
		return nil
	}
	args := containers[0].Args
	flag := func(name string) string { return args[slices.Index(args, name)+1] }
	job := fmt.Sprintf("%s-%d", j.object.Name, tick.Unix()/60)
	request, _ := kubernetes.NewRequest(context.Background(), flag("--url"), token, flag("--timer"), job)
	return request
}

// retry is invoke's own, for as long as the Job may last. Any other failure ends
// the Pod, and the Job starts another until its backoff limit.
func (j *cronJob) retry(failed Delivery) (time.Duration, bool) {
	job := j.object.Spec.JobTemplate.Spec
	if status := failed.Status; status != 0 && status < 500 && status != http.StatusTooManyRequests {
		return doubling(failed.Attempt, 10*time.Second, 6*time.Minute), failed.Attempt <= int(ptr.Deref(job.BackoffLimit, 6))
	}
	pause := failed.RetryAfter
	if pause <= 0 {
		pause = doubling(failed.Attempt, time.Second, 15*time.Second)
	}
	return pause, int64(failed.At.Add(pause).Sub(failed.Time).Seconds()) < ptr.Deref(job.ActiveDeadlineSeconds, 3600)
}

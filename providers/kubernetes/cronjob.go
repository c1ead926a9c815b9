package kubernetes

import (
	"slices"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/cronbridge/cronbridge/providers"
	"github.com/cronbridge/cronbridge/providers/internal/wire"
)

// tokenKey is both the key in the Secret and the variable that invoke reads.
const tokenKey = "CRONBRIDGE_INVOKE_TOKEN"

// cronJob is what the cluster is asked to keep for t.
func (p *Provider) cronJob(t providers.Timer) *batchv1.CronJob {
	labels := map[string]string{
		"app.kubernetes.io/name":       "cronbridge",
		"app.kubernetes.io/component":  "timer",
		"app.kubernetes.io/managed-by": "cronbridge",
	}
	return &batchv1.CronJob{
		ObjectMeta: metav1.ObjectMeta{Name: t.Name, Labels: labels},
		Spec: batchv1.CronJobSpec{
			Schedule: t.Expression,
			TimeZone: &t.Timezone,
			// Under the other policies one stuck Pod would hold back, or be killed by, the next tick.
			ConcurrencyPolicy: batchv1.AllowConcurrent,
			// An hour is fewer than the 100 missed ticks after which older controllers give up for good.
			StartingDeadlineSeconds:    new(int64(3600)),
			SuccessfulJobsHistoryLimit: new(int32(1)),
			FailedJobsHistoryLimit:     new(int32(1)),
			JobTemplate: batchv1.JobTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{Labels: labels},
				Spec: batchv1.JobSpec{
					BackoffLimit:          new(int32(3)),
					ActiveDeadlineSeconds: new(int64(900)),
					Template:              corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: p.pod(t.Name)},
				},
			},
		},
	}
}

// pod runs invoke within the restricted Pod Security profile.
func (p *Provider) pod(timer string) corev1.PodSpec {
	return corev1.PodSpec{
		RestartPolicy:                corev1.RestartPolicyNever,
		AutomountServiceAccountToken: new(false),
		EnableServiceLinks:           new(false), // a Service named cronbridge would set CRONBRIDGE_ variables
		SecurityContext: &corev1.PodSecurityContext{
			RunAsNonRoot:   new(true),
			SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
		},
		Containers: []corev1.Container{{
			Name:  "invoke",
			Image: p.config.Image,
			// The kubelet expands $(NAME) in arguments, and reads $$ as $.
			Args: []string{"invoke", "--timer", timer, "--url", strings.ReplaceAll(p.config.URL, "$", "$$")},
			Env: []corev1.EnvVar{
				{Name: "CRONBRIDGE_JOB", ValueFrom: &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{
					APIVersion: "v1", FieldPath: "metadata.labels['" + batchv1.JobNameLabel + "']",
				}}},
				{Name: tokenKey, ValueFrom: &corev1.EnvVarSource{SecretKeyRef: &corev1.SecretKeySelector{
					LocalObjectReference: corev1.LocalObjectReference{Name: p.config.Secret}, Key: tokenKey,
				}}},
			},
			Resources: corev1.ResourceRequirements{
				Requests: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("10m"), corev1.ResourceMemory: resource.MustParse("32Mi")},
				Limits:   corev1.ResourceList{corev1.ResourceMemory: resource.MustParse("128Mi")},
			},
			TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError,
			SecurityContext: &corev1.SecurityContext{
				AllowPrivilegeEscalation: new(false),
				ReadOnlyRootFilesystem:   new(true),
				Capabilities:             &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
			},
		}},
	}
}

// drift compares all that decides when a CronJob ticks and whether the tick
// arrives. What admission controllers like to add, such as sidecars, variables
// and resources, is let be: making the CronJob again would not remove it.
func drift(want, got *batchv1.CronJob) string {
	job := got.Spec.JobTemplate.Spec
	wantInvoke := want.Spec.JobTemplate.Spec.Template.Spec.Containers[0]
	var gotInvoke corev1.Container
	for _, container := range job.Template.Spec.Containers {
		if container.Name == wantInvoke.Name {
			gotInvoke = container
		}
	}
	lacks := func(variable corev1.EnvVar) bool {
		return !slices.ContainsFunc(gotInvoke.Env, func(v corev1.EnvVar) bool { return equality.Semantic.DeepEqual(v, variable) })
	}

	var drift wire.Drift
	drift.Flag("disabled", ptr.Deref(got.Spec.Suspend, false) || ptr.Deref(job.Suspend, false) || ptr.Deref(job.Parallelism, 1) == 0)
	drift.Flag("being deleted", got.DeletionTimestamp != nil)
	drift.Expect("expression", got.Spec.Schedule == want.Spec.Schedule)
	drift.Expect("time zone", ptr.Equal(got.Spec.TimeZone, want.Spec.TimeZone))
	drift.Expect("concurrency policy", got.Spec.ConcurrencyPolicy == want.Spec.ConcurrencyPolicy)
	drift.Expect("deadline", ptr.Equal(got.Spec.StartingDeadlineSeconds, want.Spec.StartingDeadlineSeconds) &&
		ptr.Equal(job.ActiveDeadlineSeconds, want.Spec.JobTemplate.Spec.ActiveDeadlineSeconds))
	drift.Expect("image", gotInvoke.Image == wantInvoke.Image)
	drift.Expect("command", len(gotInvoke.Command) == 0 && slices.Equal(gotInvoke.Args, wantInvoke.Args))
	drift.Expect("environment", !slices.ContainsFunc(wantInvoke.Env, lacks))
	return drift.String()
}

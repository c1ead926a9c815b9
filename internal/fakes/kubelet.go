package fakes

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/cronbridge/cronbridge/internal/testenv"
)

// PodRun is how a timer's Pod went.
type PodRun struct {
	Job       string
	Scheduled time.Time // from the controller's annotation on the Job, which the Pod cannot see
	ExitCode  int
	Output    string
}

// RunPod plays the kubelet. It waits for a pending Pod of a timer, or of any if
// timer is empty, runs its container with binary as the image's entrypoint, and
// reports the result to the API server.
func (c *Cluster) RunPod(t testing.TB, binary, timer string) PodRun {
	t.Helper()
	var pod *corev1.Pod
	testenv.Eventually(t, patience, "the controller makes a Pod for "+timer, func() bool {
		pods := kubectlGet[corev1.PodList](t, c, "pods", "--field-selector=status.phase=Pending").Items
		for i := range pods {
			if job := pods[i].Labels[batchv1.JobNameLabel]; job != "" && strings.HasPrefix(job, timer) && pods[i].DeletionTimestamp == nil {
				pod = &pods[i]
				return true
			}
		}
		time.Sleep(250 * time.Millisecond) // each look starts a process
		return false
	})
	run := PodRun{Job: pod.Labels[batchv1.JobNameLabel]}
	job := kubectlGet[batchv1.Job](t, c, "job", run.Job)
	run.Scheduled, _ = time.Parse(time.RFC3339, job.Annotations[batchv1.CronJobScheduledTimestampAnnotation])

	container := pod.Spec.Containers[0]
	cmd := exec.CommandContext(t.Context(), binary)
	cmd.Env = []string{}
	references := []string{"$$", "$"}
	for _, variable := range container.Env {
		value := c.resolve(t, pod, variable)
		cmd.Env = append(cmd.Env, variable.Name+"="+value)
		references = append(references, "$("+variable.Name+")", value)
	}
	for _, arg := range container.Args {
		cmd.Args = append(cmd.Args, strings.NewReplacer(references...).Replace(arg))
	}
	output, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		t.Fatal(err)
	}
	run.ExitCode, run.Output = cmd.ProcessState.ExitCode(), string(output)

	phase := corev1.PodSucceeded
	if run.ExitCode != 0 {
		phase = corev1.PodFailed
	}
	// The tick may have led the server to delete the timer, and the Pod with it.
	_ = exec.CommandContext(t.Context(), c.kubectl, "--kubeconfig", c.adminKubeconfig, "--cache-dir", c.cache,
		"patch", "pod", pod.Name, "--subresource=status", "--type=merge", "--patch", fmt.Sprintf(`{"status":{"phase":%q}}`, phase)).Run()
	return run
}

// resolve finds a variable's value in the Pod's labels or in a Secret.
func (c *Cluster) resolve(t testing.TB, pod *corev1.Pod, variable corev1.EnvVar) string {
	t.Helper()
	from := variable.ValueFrom
	if from == nil {
		return variable.Value
	}
	if key := from.SecretKeyRef; key != nil {
		return string(kubectlGet[corev1.Secret](t, c, "secret", key.Name).Data[key.Key])
	}
	if from.FieldRef != nil {
		if label := regexp.MustCompile(`^metadata\.labels\['(.+)'\]$`).FindStringSubmatch(from.FieldRef.FieldPath); label != nil {
			return pod.Labels[label[1]]
		}
	}
	t.Fatalf("cannot resolve the variable %v", variable)
	return ""
}

func kubectlGet[T any](t testing.TB, c *Cluster, args ...string) T {
	t.Helper()
	var object T
	if err := json.Unmarshal([]byte(c.Kubectl(t, append([]string{"get", "--output=json"}, args...)...)), &object); err != nil {
		t.Fatal(err)
	}
	return object
}

package kubernetes_test

import (
	"errors"
	"io"
	"testing"

	"github.com/cronbridge/cronbridge/providers"
	"github.com/cronbridge/cronbridge/providers/kubernetes"
)

func TestTimeComesFromTheJobsName(t *testing.T) {
	for _, url := range []string{"http://cronbridge", " HTTP://Cronbridge:80/ ", "http://cronbridge/v1/invocations"} {
		request, err := kubernetes.NewRequest(t.Context(), url, "token", "tick", "tick-29970312")
		if err != nil {
			t.Fatal(err)
		}
		body, _ := io.ReadAll(request.Body)
		if got, want := request.URL.String()+" "+string(body), `http://cronbridge/v1/invocations {"timer":"tick","scheduled_time":"2026-12-25T17:12:00Z"}`; got != want {
			t.Errorf("%q gives %s, want %s", url, got, want)
		}
	}
	for _, job := range []string{"", "tick", "tick-1", "tick-manual-29970312", "other-29970312", "29970312", "tick-1798218720", "tick-+9970312"} {
		if _, err := kubernetes.NewRequest(t.Context(), "http://cronbridge", "token", "tick", job); !errors.Is(err, providers.ErrNoTime) {
			t.Errorf("the Job %q gives %v, want ErrNoTime", job, err)
		}
	}
}

package webhook_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"time"

	"github.com/cronbridge/cronbridge/webhook"
)

// A hub verifies the bytes that it received, and only then decodes them.
func Example() {
	secrets, err := webhook.ParseSecrets([]string{webhook.NewSecret()})
	if err != nil {
		log.Fatal(err)
	}
	hub := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var firing webhook.Firing
		body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, 1<<20))
		if err != nil || secrets.Verify(r.Header, body) != nil || json.Unmarshal(body, &firing) != nil {
			http.Error(w, "not a signed firing", http.StatusUnauthorized)
			return
		}
		fmt.Printf("run %s of %s: %s\n", firing.RunID, firing.ScheduleID, firing.Payload)
	}))
	defer hub.Close()

	sender := webhook.NewSender(hub.Client(), secrets, time.Now)
	reply := sender.Send(context.Background(), webhook.Target{URL: hub.URL}, webhook.Firing{
		RunID:      "14f1a9b9-c450-5b86-9194-8cd0ca6889a2",
		ScheduleID: "digest",
		Payload:    json.RawMessage(`{"account":9007199254740993}`),
	})
	fmt.Println(reply.Verdict)
	// Output:
	// run 14f1a9b9-c450-5b86-9194-8cd0ca6889a2 of digest: {"account":9007199254740993}
	// succeeded
}

func ExampleGuard_CheckURL() {
	guard, err := webhook.NewGuard([]string{"10.1.0.0/16"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(guard.CheckURL("http://10.1.2.3/hook"))
	fmt.Println(guard.CheckURL("http://10.2.0.1/hook"))
	// Output:
	// <nil>
	// the target's address 10.2.0.1 is private: to deliver there, add 10.2.0.1 to --allow-targets
}

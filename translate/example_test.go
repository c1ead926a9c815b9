package translate_test

import (
	"fmt"
	"time"

	"github.com/cronbridge/cronbridge/schedule"
	"github.com/cronbridge/cronbridge/translate"
)

func ExampleValidate() {
	timing := schedule.Timing{Expression: "0 9 L * *", Timezone: "Europe/Berlin"}
	now := time.Date(2027, time.January, 4, 0, 0, 0, 0, time.UTC)
	report := translate.Validate(timing, translate.AWS, schedule.Defaults{Now: now}, 1)

	fmt.Println(report.Description)
	fmt.Println(report.Next[0].Format(time.RFC3339))
	for _, b := range []translate.Backend{translate.AWS, translate.Kubernetes} {
		plan := report.Backends[b]
		fmt.Println(b, plan.Fidelity, plan.Timers[0].Expression)
	}
	// Output:
	// At 09:00 on the last day of the month
	// 2027-01-31T09:00:00+01:00
	// aws exact cron(0 9 L * ? *)
	// kubernetes gated 0 9 28-31 * *
}

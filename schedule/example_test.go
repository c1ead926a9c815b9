package schedule_test

import (
	"fmt"
	"time"

	"github.com/cronbridge/cronbridge/schedule"
)

func Example() {
	s, _ := schedule.Parse(schedule.Timing{Expression: "30 2 * * *", Timezone: "Europe/Berlin"}, schedule.Defaults{})
	fmt.Println(s.Describe())

	at := time.Date(2027, time.March, 27, 0, 0, 0, 0, time.UTC)
	for range 3 {
		at, _ = s.Next(at)
		fmt.Println(at.Format(time.RFC3339))
	}
	// Output:
	// At 02:30 every day
	// 2027-03-27T02:30:00+01:00
	// 2027-03-28T03:00:00+02:00
	// 2027-03-29T02:30:00+02:00
}

func ExampleParse_refusal() {
	_, errors := schedule.Parse(schedule.Timing{Expression: "cron(0 18 ? * 2-6 *)"}, schedule.Defaults{})
	fmt.Println(errors[0].Code, errors[0].Suggestion)
	// Output: foreign_dialect 0 18 * * MON-FRI
}

func ExampleSchedule_Advise() {
	s, _ := schedule.Parse(schedule.Timing{Expression: "*/45 * * * *"}, schedule.Defaults{})
	for _, d := range s.Advise(time.Date(2027, time.January, 4, 0, 0, 0, 0, time.UTC)) {
		fmt.Println(d.Message)
	}
	// Output: A step starts again each hour, so */45 does not mean every 45 minutes. For an even pace, use the interval 45m.
}

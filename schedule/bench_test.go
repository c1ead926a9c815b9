package schedule_test

import (
	"testing"
	"time"

	robfig "github.com/robfig/cron/v3"

	"github.com/cronbridge/cronbridge/schedule"
)

// BenchmarkNext reports how many times as fast as robfig/cron Next is, over the
// same expressions, zones and instants. The target is 3.
func BenchmarkNext(b *testing.B) {
	var ours []*schedule.Schedule
	var theirs []robfig.Schedule
	for _, zone := range []string{"UTC", "Europe/Berlin", "America/New_York", "Asia/Kolkata"} {
		for _, expression := range []string{"* * * * *", "*/5 * * * *", "0 * * * *", "0 9 * * 1-5", "30 2 * * *", "*/15 9-17 * * 1-5", "0 0 * * 0", "0 0 1 * *"} {
			peer, err := robfig.ParseStandard("CRON_TZ=" + zone + " " + expression)
			if err != nil {
				b.Fatal(err)
			}
			ours, theirs = append(ours, mustParse(b, cronIn(zone, expression))), append(theirs, peer)
		}
	}
	start := instant(today)
	after := func(i int) time.Time { return start.Add(time.Duration(i%997) * 31627 * time.Second) }

	b.ReportAllocs()
	n := 0
	for b.Loop() {
		ours[n%len(ours)].Next(after(n))
		n++
	}
	peerRuns, began := min(n, 200_000), time.Now()
	for i := range peerRuns {
		theirs[i%len(theirs)].Next(after(i))
	}
	peer := float64(time.Since(began)) / float64(peerRuns)
	b.ReportMetric(peer, "robfig-ns/op")
	b.ReportMetric(peer/(float64(b.Elapsed())/float64(n)), "times-robfig")
}

func BenchmarkParse(b *testing.B) {
	timing := cronIn("Europe/Berlin", "*/15 9-17 * * MON-FRI")
	b.ReportAllocs()
	for b.Loop() {
		schedule.Parse(timing, schedule.Defaults{})
	}
}

func BenchmarkCountAYearOfSeconds(b *testing.B) {
	s, start := mustParse(b, cronIn("Europe/Berlin", "* * * * * *")), instant(today)
	for b.Loop() {
		s.Count(start, start.AddDate(1, 0, 0))
	}
}

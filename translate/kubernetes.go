package translate

import (
	"time"

	"github.com/cronbridge/cronbridge/schedule"
)

// kubernetesTimers plans for CronJobs, which tick twice for a repeated local time.
func kubernetesTimers(s *schedule.Schedule, now time.Time) ([]Timer, bool) {
	return dialect{text: unixText, eitherDay: true, repeats: true, mayRepeat: true, stumbles: robfigStumbles}.timers(s, now)
}

// robfigStumbles reports whether a clock change upsets robfig/cron, which the
// CronJob controller uses. It searches by stepping from midnight to midnight and
// from hour to hour, so a change that touches midnight or is not from one whole
// hour to the next makes it lose ticks, sometimes weeks later.
func robfigStumbles(c schedule.ClockChange) bool {
	from := mod(c.At.Add(c.Before).Unix(), day)
	to := from + int64((c.After-c.Before)/time.Second)
	return from%hour != 0 || (c.After-c.Before).Abs() != time.Hour || min(from, to) <= 0 || max(from, to) >= day
}

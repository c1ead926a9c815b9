package translate_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cronbridge/cronbridge/schedule"
	"github.com/cronbridge/cronbridge/translate"
)

// BenchmarkValidate judges a timing for all five backends. The target is 1 ms
// for an ordinary expression, and 50 ms for the worst.
func BenchmarkValidate(b *testing.B) {
	// Every relative day that fits, at most minutes of the day, in a zone that
	// Kubernetes cannot be given, with both passes of its repeated hour to mend.
	longest := pairs(0, 59) + " * LW"
	for n := 1; len(longest) < schedule.MaxExpression-20; n++ {
		longest += fmt.Sprintf(",L-%d,%dW", n*2%30, n*3%30+1)
	}
	longest += " * 0L,0#1"
	longest += strings.Repeat(" ", schedule.MaxExpression-len(longest))
	window := &schedule.Window{Days: []string{"tue-sun"}, From: "09:17", To: "08:43"}

	for _, bc := range []struct {
		name   string
		timing schedule.Timing
	}{
		{"ordinary", schedule.Timing{Expression: "0 9 * * 1-5", Timezone: "Europe/Berlin"}},
		{"in a clock change", schedule.Timing{Expression: "30 2 * * *", Timezone: "Europe/Berlin"}},
		{"longest", schedule.Timing{Expression: longest, Timezone: "Pacific/Chatham", DST: &schedule.DST{Repeat: "twice"}, ActiveWindow: window}},
		{"longest refused", schedule.Timing{Expression: strings.Repeat("* ", schedule.MaxExpression/2)}},
		{"never in its window", schedule.Timing{Interval: "1d", Anchor: "2027-01-04T09:00:00Z", Timezone: "UTC", ActiveWindow: window}},
	} {
		b.Run(bc.name, func(b *testing.B) {
			d := defaults()
			if report := translate.Validate(bc.timing, translate.AWS, d, 5); bc.name == "longest" && !report.Valid {
				b.Fatal(report.Diagnostics)
			}
			for b.Loop() {
				translate.Validate(bc.timing, translate.AWS, d, 5)
			}
		})
	}
}

func BenchmarkCheck(b *testing.B) {
	timing, d := schedule.Timing{Expression: "0 9 * * 1-5", Timezone: "Europe/Berlin"}, defaults()
	b.ReportAllocs()
	for b.Loop() {
		translate.Check(timing, translate.AWS, d)
	}
}

package integration

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/cronbridge/cronbridge/client"
	"github.com/cronbridge/cronbridge/internal/servertest"
	"github.com/cronbridge/cronbridge/schedule"
)

// burst is a server on which every schedule comes due at the same instant, again and again.
type burst struct {
	*server
	first  time.Time
	period time.Duration
}

// newBurst leaves time to deploy, and for each burst to end before the next.
func newBurst(b *testing.B, database string, count int, url func(i int) string) *burst {
	period := (4*time.Second + time.Duration(count)*300*time.Microsecond).Truncate(time.Second)
	s := &burst{server: serve(b, database), first: time.Now().Add(period).Truncate(time.Second), period: period}
	timing := schedule.Timing{Interval: period.String(), Anchor: s.first.Format(time.RFC3339)}
	deployMany(b, s.server, count, func(i int) client.Spec {
		spec := benchSpec(timing, url(i), i)
		spec.Overlap = client.OverlapAllow // so that a target which hangs is sent every burst
		return spec
	})
	if time.Now().After(s.first) {
		b.Fatal("the deploy took so long that the first burst had begun")
	}
	return s
}

// median times three bursts, from the due instant until each sink has had its share.
func (s *burst) median(b *testing.B, share int, sinks ...*sink) time.Duration {
	return medianOfThree(func(round int) (slowest time.Duration) {
		due := s.first.Add(time.Duration(round) * s.period)
		for _, sink := range sinks {
			slowest = max(slowest, sink.await(b, (round+1)*share).Sub(due))
		}
		return slowest
	})
}

func timeBurst(b *testing.B, database string, count int) (took time.Duration, peakMB float64, receiver *sink) {
	receiver = newSink(b)
	s := newBurst(b, database, count, func(int) string { return receiver.url })
	defer s.kill()
	return s.median(b, count, receiver), megabytes(b, s.process, "VmHWM"), receiver
}

func BenchmarkBurstOf10000(b *testing.B) {
	onEachDatabase(b, func(b *testing.B, newDatabase func() string) {
		took, _, receiver := timeBurst(b, newDatabase(), 10_000)
		floor := receiver.floor(b, 10_000)
		b.ReportMetric(took.Seconds(), "s")
		b.ReportMetric(floor.Seconds(), "floor-s")
		b.ReportMetric(took.Seconds()/floor.Seconds(), "x-floor")
	})
}

func BenchmarkBurstOf100000(b *testing.B) {
	onEachDatabase(b, func(b *testing.B, newDatabase func() string) {
		small, _, _ := timeBurst(b, newDatabase(), 10_000)
		large, peakMB, _ := timeBurst(b, newDatabase(), 100_000)
		b.ReportMetric(large.Seconds(), "s")
		b.ReportMetric(large.Seconds()/small.Seconds(), "x-10000")
		b.ReportMetric(peakMB, "peak-MB")
	})
}

func BenchmarkBurstWithAHungTarget(b *testing.B) {
	const targets, share = 10, 1000
	hung := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	}))
	defer hung.Close()
	onEachDatabase(b, func(b *testing.B, newDatabase func() string) {
		timeNine := func(tenth string) time.Duration {
			nine := make([]*sink, targets-1)
			urls := []string{tenth}
			for i := range nine {
				nine[i] = newSink(b)
				urls = append(urls, nine[i].url)
			}
			s := newBurst(b, newDatabase(), targets*share, func(i int) string { return urls[i%targets] })
			defer s.kill()
			return s.median(b, share, nine...)
		}
		usual, beside := timeNine(newSink(b).url), timeNine(hung.URL)
		b.ReportMetric(beside.Seconds(), "s")
		b.ReportMetric(beside.Seconds()/usual.Seconds(), "x-usual")
	})
}

func BenchmarkLatenessOfEverySecondSchedules(b *testing.B) {
	const schedules, warmUp, span = 100, 3 * time.Second, 30 * time.Second
	onEachDatabase(b, func(b *testing.B, newDatabase func() string) {
		var mu sync.Mutex
		var bodies [][]byte
		var arrivals []time.Time
		receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			at := time.Now()
			mu.Lock()
			defer mu.Unlock()
			bodies, arrivals = append(bodies, body), append(arrivals, at)
		}))
		s := serve(b, newDatabase())
		deployMany(b, s, schedules, func(i int) client.Spec { return benchSpec(schedule.Timing{Expression: "* * * * * *"}, receiver.URL, i) })
		from := time.Now().Add(warmUp)
		time.Sleep(warmUp + span + time.Second)
		s.kill()
		receiver.Close()

		var lateness []time.Duration
		for i, body := range bodies {
			var firing client.Firing
			if err := json.Unmarshal(body, &firing); err == nil && firing.ScheduledTime.After(from) && firing.ScheduledTime.Before(from.Add(span)) {
				lateness = append(lateness, arrivals[i].Sub(firing.ScheduledTime))
			}
		}
		if want := schedules * int(span.Seconds()); len(lateness) != want {
			b.Fatalf("%d of %d webhooks came", len(lateness), want)
		}
		slices.Sort(lateness)
		b.ReportMetric(lateness[len(lateness)/2].Seconds()*1000, "p50-ms")
		b.ReportMetric(lateness[len(lateness)*99/100].Seconds()*1000, "p99-ms")
	})
}

func BenchmarkCreatingSchedules(b *testing.B) {
	const clients, count = 64, 10_000
	onEachDatabase(b, func(b *testing.B, newDatabase func() string) {
		s := serve(b, newDatabase())
		putter := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: clients}}
		defer putter.CloseIdleConnections()
		took := medianOfThree(func(round int) time.Duration {
			return timeConcurrently(b, clients, count, func(i int) error {
				body := fmt.Sprintf(`{"expression": "%d 9 1 1 *", "timezone": "Europe/Berlin", "target": {"url": "http://127.0.0.1:1/"}, "payload": {"account": %d}}`, i%60, i)
				request, _ := http.NewRequest(http.MethodPut, fmt.Sprintf("%s/v1/schedules/s-%d-%d", s.URL, round, i), strings.NewReader(body))
				request.Header.Set("Authorization", "Bearer "+servertest.APIToken)
				response, err := putter.Do(request)
				if err != nil {
					return err
				}
				defer response.Body.Close()
				if _, err = io.Copy(io.Discard, response.Body); response.StatusCode != http.StatusCreated {
					return fmt.Errorf("a PUT was answered %s", response.Status)
				}
				return err
			})
		})
		b.ReportMetric(count/took.Seconds(), "schedules/s")
	})
}

func BenchmarkAMillionIdleSchedules(b *testing.B) {
	const settle, span = 5 * time.Second, 30 * time.Second
	onEachDatabase(b, func(b *testing.B, newDatabase func() string) {
		s := serve(b, newDatabase())
		timing := schedule.Timing{Interval: "24h"}
		deployMany(b, s, 1_000_000, func(i int) client.Spec { return benchSpec(timing, "http://127.0.0.1:1/", i) })
		s.signal(syscall.SIGTERM)
		s.wait()

		began := time.Now()
		s.start(b)
		b.ReportMetric(time.Since(began).Seconds(), "ready-s")
		time.Sleep(settle)
		before := processorTime(b, s.process)
		time.Sleep(span)
		b.ReportMetric(100*(processorTime(b, s.process)-before).Seconds()/span.Seconds(), "%-core")
		b.ReportMetric(megabytes(b, s.process, "VmHWM"), "peak-MB")
	})
}

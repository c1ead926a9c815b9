package integration

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cronbridge/cronbridge/client"
	"github.com/cronbridge/cronbridge/internal/servertest"
	"github.com/cronbridge/cronbridge/internal/testenv"
	"github.com/cronbridge/cronbridge/schedule"
)

// onEachDatabase measures once on each database. newDatabase makes an empty one that syncs its commits.
func onEachDatabase(b *testing.B, measure func(b *testing.B, newDatabase func() string)) {
	b.Run("sqlite", func(b *testing.B) {
		measure(b, func() string { return filepath.Join(b.TempDir(), "cronbridge.db") })
		b.ReportMetric(0, "ns/op")
	})
	b.Run("postgres", func(b *testing.B) {
		measure(b, func() string { return testenv.StartPostgres(b).URL })
		b.ReportMetric(0, "ns/op")
	})
}

// sink is a receiver that does as little as it can: it counts requests, and keeps the last.
type sink struct {
	url   string
	count atomic.Int64
	last  atomic.Pointer[arrival]
}

type arrival struct {
	at   time.Time
	size int64
}

func newSink(b *testing.B) *sink {
	s := &sink{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		size, _ := io.Copy(io.Discard, r.Body)
		s.last.Store(&arrival{time.Now(), size})
		s.count.Add(1)
		w.WriteHeader(http.StatusNoContent)
	}))
	b.Cleanup(server.Close)
	s.url = server.URL
	return s
}

// await returns when the last of total requests arrived.
func (s *sink) await(b *testing.B, total int) time.Time {
	for deadline := time.Now().Add(5 * time.Minute); s.count.Load() < int64(total); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			b.Fatalf("%d of %d webhooks came", s.count.Load(), total)
		}
	}
	return s.last.Load().at
}

// floor times count POSTs of the size of the last webhook, from 256 keep-alive clients with no storage.
func (s *sink) floor(b *testing.B, count int) time.Duration {
	const clients = 256
	body := bytes.Repeat([]byte("x"), int(s.last.Load().size))
	transport := &http.Transport{MaxIdleConnsPerHost: clients}
	defer transport.CloseIdleConnections()
	poster := &http.Client{Transport: transport}
	return medianOfThree(func(int) time.Duration {
		return timeConcurrently(b, clients, count, func(int) error {
			response, err := poster.Post(s.url, "application/json", bytes.NewReader(body))
			if err != nil {
				return err
			}
			return response.Body.Close()
		})
	})
}

// timeConcurrently times count calls of work, shared among some goroutines.
func timeConcurrently(b *testing.B, goroutines, count int, work func(i int) error) time.Duration {
	var next atomic.Int64
	var workers sync.WaitGroup
	began := time.Now()
	for range goroutines {
		workers.Go(func() {
			for i := int(next.Add(1)); i <= count; i = int(next.Add(1)) {
				if err := work(i); err != nil {
					b.Error(err)
					return
				}
			}
		})
	}
	workers.Wait()
	return time.Since(began)
}

func medianOfThree(measure func(round int) time.Duration) time.Duration {
	times := []time.Duration{measure(0), measure(1), measure(2)}
	slices.Sort(times)
	return times[1]
}

// deployMany saves count schedules, in groups of up to 10,000.
func deployMany(b *testing.B, s *server, count int, spec func(i int) client.Spec) {
	const perGroup = 10_000
	for first := 0; first < count; first += perGroup {
		schedules := map[string]client.Spec{}
		for i := first; i < min(first+perGroup, count); i++ {
			schedules[fmt.Sprintf("schedule-%07d", i)] = spec(i)
		}
		servertest.Must(s.Client.Deploy(b.Context(), fmt.Sprint("group-", first), schedules, client.DeployOptions{}))(b)
	}
}

func benchSpec(timing schedule.Timing, url string, i int) client.Spec {
	return client.Spec{Timing: timing, Target: client.Target{URL: url}, Payload: json.RawMessage(fmt.Sprintf(`{"workflow":"digest","account":%d}`, i))}
}

// megabytes reads a figure such as VmHWM, a process's peak resident memory, from Linux.
func megabytes(b *testing.B, p *process, name string) float64 {
	_, rest, _ := strings.Cut(readProc(b, p, "status"), name+":")
	return servertest.Must(strconv.ParseFloat(strings.Fields(rest)[0], 64))(b) * 1024 / 1e6
}

// processorTime is how long a process has run for, in the hundredths of a second that Linux counts.
func processorTime(b *testing.B, p *process) time.Duration {
	const userTime, systemTime = 13, 14
	fields := strings.Fields(readProc(b, p, "stat"))
	ticks := servertest.Must(strconv.Atoi(fields[userTime]))(b) + servertest.Must(strconv.Atoi(fields[systemTime]))(b)
	return time.Duration(ticks) * 10 * time.Millisecond
}

func readProc(b *testing.B, p *process, file string) string {
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", p.cmd.Process.Pid, file))
	if err != nil {
		b.Skipf("this measurement needs Linux: %v", err)
	}
	return string(text)
}

package console_test

import (
	"encoding/json"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/cronbridge/cronbridge/client"
	"github.com/cronbridge/cronbridge/internal/store"
	"github.com/cronbridge/cronbridge/internal/testenv"
)

func TestSearchFollowsEveryChange(t *testing.T) {
	testenv.EachDatabase(t, func(t *testing.T, database string) {
		s := startSiteOn(t, database)
		other := s // a replica, where the database can be shared
		if store.IsPostgres(database) {
			other = startSiteOn(t, database)
		}
		random, live := rand.New(rand.NewPCG(1, 2)), map[string]bool{}
		word := func(length int) (text string) {
			for range length {
				text += string("abB%_"[random.IntN(5)])
			}
			return text
		}
		for range 120 {
			if id := word(3); live[id] {
				other.api(http.MethodDelete, "/v1/schedules/"+url.PathEscape(id), "")
				delete(live, id)
			} else {
				other.save(id, hourly)
				live[id] = true
			}
			part := word(1 + random.IntN(2))
			want := slices.DeleteFunc(slices.Sorted(maps.Keys(live)), func(id string) bool { return !strings.Contains(strings.ToLower(id), strings.ToLower(part)) })
			if got := s.search(part); !slices.Equal(got, want) {
				t.Fatalf("searching for %q found %q, want %q", part, got, want)
			}
		}
	})
}

// search reads small pages to the end.
func (s *site) search(part string) (ids []string) {
	for cursor := ""; ; {
		var page client.SchedulePage
		if err := json.Unmarshal([]byte(s.api(http.MethodGet, "/v1/schedules?limit=4&search="+url.QueryEscape(part)+"&cursor="+cursor, "")), &page); err != nil {
			s.t.Fatal(err)
		}
		for _, found := range page.Schedules {
			ids = append(ids, found.ID)
		}
		if cursor = page.NextCursor; cursor == "" {
			return ids
		}
	}
}

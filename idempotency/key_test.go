package idempotency_test

import (
	"strings"
	"testing"

	"github.com/cronbridge/cronbridge/idempotency"
)

func TestParseKey(t *testing.T) {
	t.Parallel()
	longest := strings.Repeat("k", 255)
	for header, want := range map[string]string{
		``: ``, " \t": ``,
		`abc-1`: `abc-1`, `"abc-1"`: `abc-1`, "\t\"abc-1\" ": `abc-1`, ` abc-1 `: `abc-1`,
		`two words`: `two words`, `'a'`: `'a'`,
		`a"b\c`: `a"b\c`, `"a\"b\\c"`: `a"b\c`,
		longest: longest, `"` + longest + `"`: longest,
	} {
		if got, err := idempotency.ParseKey(header); got != want || err != nil {
			t.Errorf("%q gave %q, %v, want %q", header, got, err, want)
		}
	}
	for header, want := range map[string]string{
		`"`: "badly quoted", `"abc`: "badly quoted", `"a", "b"`: "badly quoted", `"a\qb"`: "badly quoted",
		`""`:    "empty",
		`größe`: "printable ASCII", "a\x00b": "printable ASCII", "a\x7f": "printable ASCII", "\xff": "printable ASCII",
		`"a\nb"`:      "printable ASCII",
		longest + "k": "limit of 255",
	} {
		if got, err := idempotency.ParseKey(header); got != "" || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %q, %v, want an error that says %q", header, got, err, want)
		}
	}
}

func TestFingerprint(t *testing.T) {
	t.Parallel()
	type request struct{ method, path, body string }
	post := func(body string) request { return request{"POST", "/runs", body} }
	// The requests in a row are the same one, and differ from those in every other row.
	rows := [][]request{
		{post(`{"a":"é","b":[1,{"c":2,"d":3}]}`), post("{\r\n\t\"b\": [1, {\"d\": 3, \"c\": 2}], \"a\": \"\\u00e9\"\n}\n")},
		{post(`{"a":"é","b":[{"c":2,"d":3},1]}`)},
		{post(`{"n":9007199254740993}`)},
		{post(`{"n":9007199254740992}`)},
		{post(`{"n":"9007199254740992"}`)},
		{post(`{"s":"a b"}`)},
		{post(`{"s":"ab"}`)},
		{post(``), post(" \n")},
		{post(`{}`), post(`{ }`)},
		{post(`{} {}`)},
		{post(`{} []`)},
		{post(`{"broken`)},
		{post(`{"broken too`)},
		{{"PUT", "/runs", `{}`}},
		{{"POST", "/runs/2", `{}`}},
		{{"POST", "/runs{}", ``}},
		{{"POST/runs", "", `{}`}},
	}
	for i, row := range rows {
		for j, otherRow := range rows {
			for _, a := range row {
				for _, b := range otherRow {
					same := idempotency.Fingerprint(a.method, a.path, []byte(a.body)) == idempotency.Fingerprint(b.method, b.path, []byte(b.body))
					if same != (i == j) {
						t.Errorf("%q and %q: same fingerprint is %v", a, b, same)
					}
				}
			}
		}
	}
}

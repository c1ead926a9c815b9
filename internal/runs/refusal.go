package runs

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cronbridge/cronbridge/client"
	"github.com/cronbridge/cronbridge/schedule"
)

// Refusal is a request that was understood and turned down. Nothing was changed.
type Refusal struct {
	client.Problem

	// Wait is how long to wait before asking again, if that could help.
	Wait time.Duration
}

// Refuse returns a refusal. Its words should name the cause and the cure.
func Refuse(code client.Code, format string, args ...any) *Refusal {
	return &Refusal{Problem: client.Problem{Code: code, Detail: fmt.Sprintf(format, args...)}}
}

// RefuseFields returns a refusal that lists what is wrong, field by field.
func RefuseFields(code client.Code, diagnostics ...schedule.Diagnostic) *Refusal {
	r := Refuse(code, "%s", summarize(diagnostics))
	r.Diagnostics = diagnostics
	return r
}

// RefuseField returns a refusal of one field of a request.
func RefuseField(code schedule.Code, field, format string, args ...any) *Refusal {
	var f findings
	f.refuse(code, field, format, args...)
	return RefuseFields(client.CodeInvalidRequest, f...)
}

// After says when to ask again.
func (r *Refusal) After(wait time.Duration) *Refusal {
	r.Wait = wait
	return r
}

func noSchedule(id string) *Refusal {
	return Refuse(client.CodeNotFound, "there is no schedule %q: check the id, or save it first", id)
}

func noRun(id string) *Refusal {
	return Refuse(client.CodeNotFound, "there is no run %q: check the id; finished runs are kept only until retention ends", id)
}

// The codes of diagnostics about the parts of a request that are not timing.
const (
	CodeRequired      schedule.Code = "required"
	CodeUnknownField  schedule.Code = "unknown_field"
	CodeInvalidValue  schedule.Code = "invalid_value"
	CodeReadOnly      schedule.Code = "read_only"
	codeNotConfigured schedule.Code = "backend_not_configured"
	codeTargetRefused schedule.Code = "target_refused"
	codeReservedKey   schedule.Code = "reserved_key"
	codeOtherGroup    schedule.Code = "other_group"
)

// findings gathers all that is wrong with a request, so that one answer can list it.
type findings []schedule.Diagnostic

func (f *findings) refuse(code schedule.Code, field, format string, args ...any) {
	*f = append(*f, schedule.Diagnostic{Severity: schedule.Error, Code: code, Field: field, Message: fmt.Sprintf(format, args...)})
}

func (f *findings) warn(code schedule.Code, field, format string, args ...any) {
	*f = append(*f, schedule.Diagnostic{Severity: schedule.Warning, Code: code, Field: field, Message: fmt.Sprintf(format, args...)})
}

func (f *findings) refused() bool {
	return slices.ContainsFunc(*f, func(d schedule.Diagnostic) bool { return d.Severity == schedule.Error })
}

// summarize puts the first few errors on one line.
func summarize(diagnostics []schedule.Diagnostic) string {
	const most = 3
	var lines []string
	for _, d := range diagnostics {
		if d.Severity == schedule.Error && len(lines) < most {
			lines = append(lines, strings.TrimPrefix(d.Field+": "+d.Message, ": "))
		}
	}
	return strings.Join(lines, "; ")
}

package store

import (
	"context"

	"github.com/cronbridge/cronbridge/client"
)

// Cohort is the schedules that have one state and, if they are active, one timing.
type Cohort struct {
	State  client.State
	Timing string
	Size   int64
}

func (c *Cohort) fields() fields {
	return fields{text("state", (*string)(&c.State)), text("shared", &c.Timing), number("count(*)", &c.Size)}
}

// Census sorts every schedule into its cohort. It reads the whole table.
func (r Reader) Census(ctx context.Context) ([]Cohort, error) {
	return selectRows[Cohort](ctx, r, `FROM (
		SELECT state, CASE WHEN state = 'active' THEN timing ELSE '' END AS shared FROM schedules WHERE state <> 'deleted'
	) AS s GROUP BY state, shared`)
}

-- +goose Up

-- An alarm in a remote scheduler. Its row is written before it is created, and
-- removed after it is deleted.
CREATE TABLE timers (
    name       sorted_text PRIMARY KEY,
    backend    sorted_text NOT NULL,
    expression text        NOT NULL,
    timezone   text        NOT NULL,
    start_at   bigint      NOT NULL,
    state      sorted_text NOT NULL,
    version    bigint      NOT NULL,
    resource   text        NOT NULL,
    error      text        NOT NULL,
    failures   bigint      NOT NULL,
    due_at     bigint      NOT NULL,
    fired_at   bigint      NOT NULL
);
CREATE INDEX timers_due ON timers (backend, due_at) WHERE due_at > 0;

CREATE TABLE subscriptions (
    timer       sorted_text NOT NULL,
    schedule_id sorted_text NOT NULL,
    waiting     bigint      NOT NULL,
    PRIMARY KEY (timer, schedule_id)
);
CREATE INDEX subscriptions_by_schedule ON subscriptions (schedule_id);
CREATE INDEX subscriptions_waiting     ON subscriptions (timer) WHERE waiting = 1;

CREATE TABLE ticks (
    timer        sorted_text NOT NULL,
    scheduled_at bigint      NOT NULL,
    source       text        NOT NULL,
    job_id       bigint      NOT NULL,
    reached      sorted_text NOT NULL,
    PRIMARY KEY (timer, scheduled_at)
);
CREATE INDEX ticks_by_time    ON ticks (scheduled_at);
CREATE INDEX ticks_dispatched ON ticks (job_id) WHERE job_id > 0;

-- The reconciler's lease, and the settings that the schedules were placed under.
CREATE TABLE reconciler (
    name       sorted_text PRIMARY KEY,
    value      text        NOT NULL,
    expires_at bigint      NOT NULL
);

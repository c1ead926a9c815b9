-- +goose Up

CREATE TABLE devices (
    id             sorted_text PRIMARY KEY,
    token_hash     sorted_text NOT NULL UNIQUE,
    instance       text        NOT NULL,
    features       text        NOT NULL,
    access_until   bigint      NOT NULL,
    terms          text        NOT NULL,
    terms_held     text        NOT NULL,
    stops_at       bigint      NOT NULL,
    seen_at        bigint      NOT NULL,
    clock_ahead_ms bigint      NOT NULL,
    created_at     bigint      NOT NULL
);

-- A row outlives its assignment, for the runs that are reported late.
CREATE TABLE assignments (
    id           sorted_text PRIMARY KEY,
    schedule_id  sorted_text NOT NULL,
    device_id    sorted_text NOT NULL,
    state        sorted_text NOT NULL,
    revision     bigint      NOT NULL,
    paused       bigint      NOT NULL,
    one_time     bigint      NOT NULL,
    version      bigint      NOT NULL,
    version_held bigint      NOT NULL,
    problem      text        NOT NULL,
    device_from  bigint      NOT NULL,
    device_until bigint      NOT NULL,
    assigned_at  bigint      NOT NULL,
    ended_at     bigint      NOT NULL
);
CREATE INDEX assignments_by_schedule ON assignments (schedule_id, device_from);
CREATE INDEX assignments_by_device   ON assignments (device_id, schedule_id) WHERE ended_at = 0;
CREATE INDEX assignments_by_age      ON assignments (ended_at)               WHERE ended_at > 0;

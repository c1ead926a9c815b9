-- Both databases run this file as it stands. sorted_text is text that sorts by
-- its bytes. Times are Unix milliseconds, and no column is null: 0 and '' are unset.

-- +goose Up

-- The narrow row that every tick and outcome locks and writes.
CREATE TABLE schedules (
    id                sorted_text PRIMARY KEY,
    revision          bigint      NOT NULL,
    group_name        sorted_text NOT NULL,
    state             sorted_text NOT NULL,
    disabled_reason   text        NOT NULL,
    timing            text        NOT NULL,
    zone_defaulted    bigint      NOT NULL,
    seconds_collapsed bigint      NOT NULL,
    policy            text        NOT NULL,
    origin            text        NOT NULL,
    home              text        NOT NULL,
    lane              sorted_text NOT NULL,
    plan_at           bigint      NOT NULL,
    placement_error   text        NOT NULL,
    backstop_at       bigint      NOT NULL,
    active_since      bigint      NOT NULL,
    settled_until     bigint      NOT NULL,
    next_at           bigint      NOT NULL,
    device_id         text        NOT NULL,
    server_until      bigint      NOT NULL,
    going             bigint      NOT NULL,
    queued            bigint      NOT NULL,
    leader            text        NOT NULL,
    failures          bigint      NOT NULL,
    last_succeeded_at bigint      NOT NULL,
    created_at        bigint      NOT NULL,
    updated_at        bigint      NOT NULL
);
CREATE INDEX schedules_due      ON schedules (lane, next_at)  WHERE next_at > 0;
CREATE INDEX schedules_planned  ON schedules (plan_at)        WHERE plan_at > 0;
CREATE INDEX schedules_grouped  ON schedules (group_name, id) WHERE group_name <> '';
CREATE INDEX schedules_inactive ON schedules (state, id)      WHERE state <> 'active';

-- Each revision of a schedule, kept for as long as a run may refer to it.
CREATE TABLE definitions (
    schedule_id sorted_text NOT NULL,
    revision    bigint      NOT NULL,
    timing      text        NOT NULL,
    policy      text        NOT NULL,
    target      text        NOT NULL,
    payload     text        NOT NULL,
    saved_at    bigint      NOT NULL,
    PRIMARY KEY (schedule_id, revision)
);

CREATE TABLE runs (
    id                sorted_text PRIMARY KEY,
    schedule_id       sorted_text NOT NULL,
    revision          bigint      NOT NULL,
    group_name        sorted_text NOT NULL,
    listed_at         bigint      NOT NULL,
    source            sorted_text NOT NULL,
    detail            text        NOT NULL,
    origin            text        NOT NULL,
    state             sorted_text NOT NULL,
    reason            text        NOT NULL,
    message           text        NOT NULL,
    job_id            bigint      NOT NULL,
    waiting_for       sorted_text NOT NULL,
    wake_at           bigint      NOT NULL,
    attempts          bigint      NOT NULL,
    postponed         bigint      NOT NULL,
    history           text        NOT NULL,
    last_succeeded_at bigint      NOT NULL,
    fired_at          bigint      NOT NULL,
    finished_at       bigint      NOT NULL
);
CREATE INDEX runs_by_schedule ON runs (schedule_id, listed_at);
CREATE INDEX runs_by_time     ON runs (listed_at, schedule_id);

-- The rest are partial, so that the usual run, which succeeds at once, pays for few of them.
CREATE INDEX runs_dispatched   ON runs (job_id)                              WHERE job_id > 0;
CREATE INDEX runs_asleep       ON runs (wake_at)                             WHERE wake_at > 0;
CREATE INDEX runs_waiting      ON runs (schedule_id, waiting_for, listed_at) WHERE waiting_for <> '';
CREATE INDEX runs_unsuccessful ON runs (state, listed_at, schedule_id)       WHERE reason <> '';
CREATE INDEX runs_by_source    ON runs (source, listed_at, schedule_id)      WHERE source <> 'builtin';
CREATE INDEX runs_by_outcome   ON runs (state, source, listed_at, schedule_id) WHERE reason <> '';
CREATE INDEX runs_by_group     ON runs (group_name, listed_at, schedule_id)  WHERE group_name <> '';

CREATE TABLE idempotency_keys (
    name        sorted_text PRIMARY KEY,
    fingerprint text        NOT NULL,
    nonce       text        NOT NULL,
    held_until  bigint      NOT NULL,
    status      bigint      NOT NULL,
    answer      text        NOT NULL,
    expires_at  bigint      NOT NULL
);
CREATE INDEX idempotency_keys_by_expiry ON idempotency_keys (expires_at);

-- The ids that each recent transaction added to schedules, by which servers keep their searches current.
CREATE TABLE arrivals (
    number bigint PRIMARY KEY,
    ids    text   NOT NULL
);

-- Totals of finished runs by the half hour, for the console's overview.
CREATE TABLE periods (
    start_at      bigint PRIMARY KEY,
    succeeded     bigint NOT NULL,
    failed        bigint NOT NULL,
    skipped       bigint NOT NULL,
    late_ms       bigint NOT NULL,
    worst_late_ms bigint NOT NULL
);

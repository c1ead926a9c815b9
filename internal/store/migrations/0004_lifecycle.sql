-- +goose Up

-- The states that a schedule has left, around each pause, disable and delete.
CREATE TABLE past_states (
    schedule_id sorted_text NOT NULL,
    ended_at    bigint      NOT NULL,
    state       text        NOT NULL,
    reason      text        NOT NULL,
    PRIMARY KEY (schedule_id, ended_at)
);
CREATE INDEX past_states_by_age ON past_states (ended_at);

-- The definitions that are no longer current, so that pruning reads no others.
CREATE TABLE replaced_definitions (
    schedule_id sorted_text NOT NULL,
    revision    bigint      NOT NULL,
    replaced_at bigint      NOT NULL,
    PRIMARY KEY (schedule_id, revision)
);
CREATE INDEX replaced_definitions_by_age ON replaced_definitions (replaced_at);

CREATE INDEX schedules_deleted ON schedules (updated_at) WHERE state = 'deleted';

-- One row: history from before this instant may have been pruned.
CREATE TABLE horizon (pruned_before bigint NOT NULL);
INSERT INTO horizon VALUES (0);

-- Transactions only insert here, so none waits for another to raise a notice.
CREATE TABLE raised_notices (
    id     sorted_text PRIMARY KEY,
    kind   text        NOT NULL,
    digest text        NOT NULL
);

-- One row for each kind of notice, into which the raised ones are gathered.
CREATE TABLE notice_channels (
    kind        sorted_text PRIMARY KEY,
    gathered    text        NOT NULL,
    message_id  text        NOT NULL,
    message     text        NOT NULL,
    composed_at bigint      NOT NULL,
    attempts    bigint      NOT NULL,
    pause_ms    bigint      NOT NULL,
    quiet_until bigint      NOT NULL
);

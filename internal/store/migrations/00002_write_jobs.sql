-- +goose Up

-- One task list worked onto one branch. Its tasks are the jobs that name it.
CREATE TABLE lists (
    id             BIGINT PRIMARY KEY,
    project_id     BIGINT NOT NULL REFERENCES projects,
    name           TEXT NOT NULL,
    file           TEXT NOT NULL, -- empty for the fix of a finding
    finding        TEXT NOT NULL,
    branch         TEXT NOT NULL,
    base           TEXT NOT NULL,
    head           TEXT NOT NULL,
    options        TEXT NOT NULL,
    started_at     BIGINT NOT NULL,
    stop_requested BOOLEAN NOT NULL DEFAULT FALSE,
    driver_machine TEXT NOT NULL DEFAULT '',
    driver_pid     BIGINT NOT NULL DEFAULT 0,
    driver_started TEXT NOT NULL DEFAULT ''
);

ALTER TABLE jobs ADD COLUMN list_id BIGINT NOT NULL DEFAULT 0;
CREATE INDEX jobs_by_list ON jobs (list_id);

CREATE TABLE list_events (
    id      BIGINT PRIMARY KEY,
    list_id BIGINT NOT NULL REFERENCES lists,
    at      BIGINT NOT NULL,
    kind    TEXT NOT NULL,
    detail  TEXT NOT NULL
);
CREATE INDEX list_events_by_list ON list_events (list_id, id);

-- What a write job has made and shown so far, as an evidence.Record.
CREATE TABLE evidence (
    job_id BIGINT PRIMARY KEY REFERENCES jobs,
    record TEXT NOT NULL
);

CREATE TABLE asks (
    id       BIGINT PRIMARY KEY,
    job_id   BIGINT NOT NULL REFERENCES jobs,
    kind     TEXT NOT NULL,
    question TEXT NOT NULL,
    asked_at BIGINT NOT NULL,
    decision TEXT NOT NULL DEFAULT '',
    answer   TEXT NOT NULL DEFAULT ''
);
CREATE INDEX asks_by_decision ON asks (decision);

-- The trees that have passed a check.
CREATE TABLE passes (
    project_id BIGINT NOT NULL REFERENCES projects,
    tree       TEXT NOT NULL,
    policy     TEXT NOT NULL,
    PRIMARY KEY (project_id, tree, policy)
);

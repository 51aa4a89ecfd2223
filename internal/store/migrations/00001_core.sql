-- One schema for SQLite and PostgreSQL. Times are Unix milliseconds, and 0 is "never".

-- +goose Up

-- Ids come from here, so that they mean the same on both databases.
CREATE TABLE counters (
    name  TEXT PRIMARY KEY,
    value BIGINT NOT NULL
);

CREATE TABLE projects (
    id         BIGINT PRIMARY KEY,
    path       BYTEA NOT NULL UNIQUE, -- a folder's name need not be UTF-8
    name       TEXT NOT NULL,
    configured BOOLEAN NOT NULL
);

CREATE TABLE jobs (
    id               BIGINT PRIMARY KEY,
    kind             TEXT NOT NULL,
    project_id       BIGINT NOT NULL REFERENCES projects,
    title            TEXT NOT NULL,
    args             TEXT NOT NULL,
    scheduled        BOOLEAN NOT NULL,
    attempt          BIGINT NOT NULL,
    state            TEXT NOT NULL,
    cause            TEXT NOT NULL DEFAULT '',
    reason           TEXT NOT NULL DEFAULT '',
    result           TEXT NOT NULL DEFAULT '',
    created_at       BIGINT NOT NULL,
    started_at       BIGINT NOT NULL DEFAULT 0,
    ended_at         BIGINT NOT NULL DEFAULT 0,
    wake_at          BIGINT NOT NULL DEFAULT 0,
    cancel_requested BOOLEAN NOT NULL DEFAULT FALSE,
    fence            BIGINT NOT NULL DEFAULT 0,
    owner_machine    TEXT NOT NULL DEFAULT '',
    owner_pid        BIGINT NOT NULL DEFAULT 0,
    owner_started    TEXT NOT NULL DEFAULT '',
    lease_until      BIGINT NOT NULL DEFAULT 0
);
CREATE INDEX jobs_by_end ON jobs (ended_at, id);

CREATE TABLE steps (
    job_id BIGINT NOT NULL REFERENCES jobs,
    name   TEXT NOT NULL,
    result TEXT NOT NULL,
    PRIMARY KEY (job_id, name)
);

-- The ledger: a row is written before its turn starts.
CREATE TABLE turns (
    id            BIGINT PRIMARY KEY,
    job_id        BIGINT NOT NULL REFERENCES jobs,
    agent         TEXT NOT NULL,
    subject       TEXT NOT NULL,
    is_run        BOOLEAN NOT NULL,
    charged_at    BIGINT NOT NULL,
    launches      BIGINT NOT NULL DEFAULT 0,
    live_on       TEXT NOT NULL DEFAULT '',
    input_tokens  BIGINT NOT NULL DEFAULT 0,
    cached_tokens BIGINT NOT NULL DEFAULT 0,
    output_tokens BIGINT NOT NULL DEFAULT 0,
    cost_usd      DOUBLE PRECISION NOT NULL DEFAULT 0
);
CREATE INDEX turns_by_job ON turns (job_id);
CREATE INDEX turns_by_time ON turns (charged_at);
CREATE INDEX turns_live ON turns (live_on) WHERE live_on <> '';

CREATE TABLE outages (
    agent   TEXT PRIMARY KEY,
    cause   TEXT NOT NULL,
    reason  TEXT NOT NULL,
    since   BIGINT NOT NULL,
    ends_at BIGINT NOT NULL
);

CREATE TABLE quota_windows (
    agent        TEXT NOT NULL,
    length_s     BIGINT NOT NULL,
    used_percent DOUBLE PRECISION NOT NULL,
    resets_at    BIGINT NOT NULL,
    PRIMARY KEY (agent, length_s)
);

CREATE TABLE findings (
    id               BIGINT PRIMARY KEY,
    project_id       BIGINT NOT NULL REFERENCES projects,
    tasks            TEXT NOT NULL, -- separated by spaces; the first found it
    state            TEXT NOT NULL,
    severity         BIGINT NOT NULL,
    file             TEXT NOT NULL,
    file_hash        TEXT NOT NULL,
    line             BIGINT NOT NULL,
    summary          TEXT NOT NULL,
    detail           TEXT NOT NULL,
    fix              TEXT NOT NULL,
    verified         BOOLEAN NOT NULL,
    code_first_line  BIGINT NOT NULL,
    code             TEXT NOT NULL,
    challenge        TEXT NOT NULL,
    challenge_reason TEXT NOT NULL,
    first_seen       BIGINT NOT NULL,
    last_seen        BIGINT NOT NULL,
    raised_at        BIGINT NOT NULL,
    closed_at        BIGINT NOT NULL
);
CREATE INDEX findings_by_project ON findings (project_id);
CREATE INDEX findings_by_state ON findings (state, closed_at);

-- The version of each file that a task compares it with, and that version's text.
CREATE TABLE baselines (
    project_id BIGINT NOT NULL REFERENCES projects,
    task       TEXT NOT NULL,
    path       TEXT NOT NULL,
    hash       TEXT NOT NULL,
    unread     BOOLEAN NOT NULL, -- the text was only seen: no agent has read it through
    PRIMARY KEY (project_id, task, path)
);
CREATE INDEX baselines_by_hash ON baselines (hash);

CREATE TABLE baseline_texts (
    hash    TEXT PRIMARY KEY,
    content BYTEA NOT NULL
);

CREATE TABLE coverage (
    project_id    BIGINT NOT NULL REFERENCES projects,
    task          TEXT NOT NULL,
    recipe        TEXT NOT NULL DEFAULT '',
    snapshot      TEXT NOT NULL DEFAULT '',
    files         BIGINT NOT NULL DEFAULT 0,
    changed       BIGINT NOT NULL DEFAULT 0,
    unread        BIGINT NOT NULL DEFAULT 0,
    watched_since BIGINT NOT NULL DEFAULT 0,
    served_at     BIGINT NOT NULL DEFAULT 0,
    served_job    BIGINT NOT NULL DEFAULT 0,
    PRIMARY KEY (project_id, task)
);

-- Each call by the timer, so that a night with none can be told from a quiet one.
CREATE TABLE ticks (
    at     BIGINT NOT NULL,
    gate   TEXT NOT NULL,
    reason TEXT NOT NULL
);
CREATE INDEX ticks_by_time ON ticks (at);

CREATE TABLE digests (
    day       TEXT PRIMARY KEY,
    starts_at BIGINT NOT NULL,
    ends_at   BIGINT NOT NULL
);

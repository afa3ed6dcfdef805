CREATE TABLE outbox.idempotency_keys (
    -- A digest of the key and its key space.
    key         uuid PRIMARY KEY,
    -- A digest of the request's method, path and body.
    fingerprint uuid NOT NULL,
    created_at  timestamptz NOT NULL DEFAULT now(),
    status      smallint NOT NULL,
    body        bytea NOT NULL
);
CREATE INDEX idempotency_keys_by_age ON outbox.idempotency_keys (created_at);

CREATE TYPE outbox.role AS ENUM ('storefront', 'backend', 'operator', 'admin');

CREATE TABLE outbox.api_keys (
    id         uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    name       text NOT NULL,
    role       outbox.role NOT NULL,
    token_hash bytea NOT NULL UNIQUE,
    created_at timestamptz NOT NULL DEFAULT now(),
    revoked_at timestamptz
);

CREATE TABLE outbox.console_sessions (
    token_hash bytea PRIMARY KEY,
    api_key    uuid NOT NULL REFERENCES outbox.api_keys,
    expires_at timestamptz NOT NULL
);

CREATE TABLE outbox.audit (
    id     bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    at     timestamptz NOT NULL DEFAULT now(),
    actor  text NOT NULL,
    action text NOT NULL,
    target text NOT NULL,
    detail jsonb NOT NULL
);

CREATE TABLE outbox.workers (
    id         uuid PRIMARY KEY,
    name       text NOT NULL,
    version    text NOT NULL,
    -- The kinds of destination that it is set up to send to.
    kinds      text[] NOT NULL,
    started_at timestamptz NOT NULL DEFAULT now(),
    seen_at    timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE outbox.jobs (
    name        text PRIMARY KEY,
    last_run_at timestamptz NOT NULL
);
INSERT INTO outbox.jobs VALUES ('cleanup', 'epoch');

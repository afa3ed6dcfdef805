-- A replay of delivered events that is under way: the delivered events of each key that come after its number
-- in `afters` have yet to be queued again. Whoever changes a row holds the destination's gate.
CREATE TABLE outbox.replays (
    destination int PRIMARY KEY REFERENCES outbox.destinations,
    keys        text[] NOT NULL,
    afters      bigint[] NOT NULL
);

-- How far the clean-up has come, in one row. Each event with a key that it has removed had a number up to
-- `last_seq`, and had finished before `cutoff`.
CREATE TABLE outbox.cleaned (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    cutoff   timestamptz NOT NULL,
    last_seq bigint NOT NULL
);
-- 0.1.0 kept no such record, so any event so far may have been removed. The next clean-up gives the cutoff.
INSERT INTO outbox.cleaned (cutoff, last_seq) SELECT 'epoch', last_value - 1 + is_called::int FROM outbox.events_seq_seq;

-- The stored answer that shows a secret is written by the same transaction, and so has the same `created_at`.
ALTER TABLE outbox.signing_secrets ADD created_at timestamptz NOT NULL DEFAULT now();

-- 0.1.0 left every secret in its stored answer, as the last member. Only those that are current may stay.
WITH shown AS MATERIALIZED (
    SELECT key, created_at, substr(ending, 12, 50) AS secret
    FROM outbox.idempotency_keys, encode(substr(body, greatest(length(body) - 62, 1)), 'escape') ending
    WHERE ending ~ '^,"secret":"whsec_[A-Za-z0-9+/]{43}="\}$'
), current AS (
    UPDATE outbox.signing_secrets s SET created_at = shown.created_at FROM shown
    WHERE s.secret = shown.secret AND s.expires_at IS NULL
    RETURNING shown.key
)
UPDATE outbox.idempotency_keys SET body = substr(body, 1, length(body) - 63) || '}'::bytea
WHERE key = ANY (ARRAY(SELECT key FROM shown EXCEPT SELECT key FROM current));

-- It also kept a deleted destination's address and templates.
UPDATE outbox.destinations
SET definition = definition - '{url,headers,method,body,success_statuses,from,to,subject,text,html}'::text[]
WHERE deleted_at IS NOT NULL;

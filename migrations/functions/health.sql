-- A destination's state, as users see it.
CREATE OR REPLACE FUNCTION outbox.health(gate outbox.gates, deleted_at timestamptz) RETURNS text LANGUAGE sql IMMUTABLE AS $$
    SELECT CASE WHEN deleted_at IS NOT NULL THEN 'deleted'
                WHEN gate.paused_at IS NOT NULL THEN 'paused'
                WHEN gate.down_since IS NOT NULL THEN 'down'
                ELSE 'healthy' END
$$;

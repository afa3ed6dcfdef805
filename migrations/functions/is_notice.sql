-- Whether an event is one of outboxd's own. A notice that fails raises no notice, or two broken alert
-- destinations would feed each other.
CREATE OR REPLACE FUNCTION outbox.is_notice(event_seq bigint) RETURNS boolean LANGUAGE sql STABLE AS $$
    SELECT starts_with(type, 'outboxd.') FROM outbox.events WHERE seq = event_seq
$$;

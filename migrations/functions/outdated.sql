-- Those of these finished deliveries that must not be sent again, because the clean-up may have removed a later
-- event of their key, and the receiver would end on an old one. A key's deliveries finish in order, so that can
-- be true only of one that finished before the cutoff itself.
CREATE OR REPLACE FUNCTION outbox.outdated(target int, seqs bigint[]) RETURNS bigint[] LANGUAGE plpgsql STABLE AS $$
DECLARE
    cleaned outbox.cleaned;
BEGIN
    SELECT * INTO cleaned FROM outbox.cleaned WHERE only_row;
    RETURN ARRAY(
        SELECT wanted FROM unnest(seqs) wanted
        WHERE wanted < cleaned.last_seq
          AND (SELECT ordered FROM outbox.destinations WHERE number = target)
          AND (SELECT finished_at < cleaned.cutoff FROM outbox.history WHERE destination = target AND event_seq = wanted)
          AND (SELECT key IS NOT NULL FROM outbox.events WHERE seq = wanted));
END $$;

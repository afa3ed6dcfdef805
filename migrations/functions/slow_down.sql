-- The receiver has throttled these events, in attempts of which the latest began at `began`. One message by
-- itself says nothing of the destination, so its rate is lowered only when another was throttled with it, or
-- shortly before. `slowed_rate` raises the rate again. The caller holds the gate.
CREATE OR REPLACE FUNCTION outbox.slow_down(gate outbox.gates, throttled bigint[], began timestamptz, rate_limit float8)
RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    slowest CONSTANT float8 := 0.3;
    moment timestamptz := clock_timestamp();
    rate   float8 := outbox.slowed_rate(gate, moment);
BEGIN
    UPDATE outbox.gates SET throttled_seq = throttled[1], delivered_since = 0 WHERE destination = gate.destination;
    IF cardinality(throttled) = 1 AND coalesce(gate.throttled_seq, throttled[1]) = throttled[1] THEN
        RETURN;
    END IF;

    IF rate IS NULL THEN
        -- Start from what the receiver has lately been taking.
        SELECT greatest(2, sum(succeeded) / greatest(date_part('epoch', moment - min(first_at)), 1)) INTO rate
        FROM outbox.activity
        WHERE destination = gate.destination AND minute = ANY (ARRAY[date_trunc('minute', moment), date_trunc('minute', moment) - interval '1 min']);
    ELSIF began > gate.slowed_at + interval '200 ms' THEN
        -- The sooner this follows the last slowing, the further the rate is from the receiver's limit.
        rate := least(rate, rate_limit) * least(0.9, 0.7 + 0.07 * date_part('epoch', moment - gate.slowed_at));
    ELSE
        -- Those attempts were given their times under an earlier rate.
        RETURN;
    END IF;

    rate := greatest(rate, slowest);
    UPDATE outbox.gates
    SET slowed_to = rate, slowed_at = moment,
        -- At a low rate the throttled attempt was most likely just too early, so its turn is not wholly lost.
        next_send_at = CASE WHEN rate < 2.5 AND rate_limit IS NULL AND down_since IS NULL
                            THEN least(next_send_at, moment + interval '250 ms' / rate) ELSE next_send_at END
    WHERE destination = gate.destination;
END $$;

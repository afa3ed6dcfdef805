-- Tells the other destinations what happened to this one. All notices have the same fields, so that one
-- template serves them all.
CREATE OR REPLACE FUNCTION outbox.announce(about int, type text, summary text, count int DEFAULT NULL)
RETURNS void LANGUAGE sql AS $$
    SELECT outbox.append(ARRAY[type], ARRAY[d.id::text], ARRAY[json_build_object(
               'destination_id', d.id, 'destination', d.name, 'summary', d.name || ' ' || summary, 'count', count)], about)
    FROM outbox.destinations d WHERE d.number = about
$$;

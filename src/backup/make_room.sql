-- Leaves outboxd's two schemas empty, or raises if that would lose anything.
DO $$
DECLARE
    own    CONSTANT name[] := '{outbox, outbox_shop}';
    others CONSTANT text := $count$
        SELECT count(*) FROM (
            SELECT relnamespace FROM pg_class JOIN pg_attribute ON attrelid = oid AND NOT attisdropped
            WHERE relpersistence <> 't' AND relkind IN ('r', 'p', 'v', 'm')
            UNION ALL SELECT pronamespace FROM pg_proc
            UNION ALL SELECT connamespace FROM pg_constraint
            UNION ALL SELECT relnamespace FROM pg_trigger JOIN pg_class c ON c.oid = tgrelid
        ) object(namespace) JOIN pg_namespace n ON n.oid = namespace WHERE nspname <> ALL ($1) $count$;
    locking    boolean;
    each_table text;
    has_rows   boolean;
    before     bigint;
    after      bigint;
BEGIN
    -- The first look takes no lock, so that a restore aimed at a live database by mistake stalls nothing.
    FOREACH locking IN ARRAY '{false, true}'::boolean[] LOOP
        FOR each_table IN
            SELECT format('%I.%I', schemaname, tablename) FROM pg_tables
            WHERE schemaname = ANY (own) AND tablename NOT IN ('migrations', 'jobs', 'cleaned', 'workers')
        LOOP
            IF locking THEN
                EXECUTE format('LOCK %s IN SHARE MODE', each_table);
            END IF;
            EXECUTE format('SELECT EXISTS (SELECT FROM %s)', each_table) INTO has_rows;
            IF has_rows THEN
                RAISE 'the database already holds outboxd data: restore into a new database or, with no DATABASE_URL, a new --data-dir';
            END IF;
        END LOOP;
    END LOOP;

    EXECUTE others INTO before USING own;
    DROP SCHEMA IF EXISTS outbox, outbox_shop CASCADE;
    EXECUTE others INTO after USING own;
    IF after < before THEN
        RAISE 'other objects in the database depend on outboxd''s schemas: drop them, or restore into a new database';
    END IF;
    CREATE SCHEMA outbox;
    CREATE SCHEMA outbox_shop;
END $$;

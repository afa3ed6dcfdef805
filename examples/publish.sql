-- The role and the table that publish.py and publish.rs use. Run it as an administrator, after `outboxd migrate`.
CREATE ROLE billing LOGIN;

CREATE SCHEMA AUTHORIZATION billing
    CREATE TABLE payments (invoice bigint PRIMARY KEY, amount bigint NOT NULL);

-- All that it gets of outboxd.
GRANT USAGE ON SCHEMA outbox TO billing;
GRANT EXECUTE ON FUNCTION outbox.publish TO billing;

//! Making one write fail, vanish or wait. `write` reads like `INSERT ON outbox.events`.

use sqlx::PgConnection;

use crate::database::Database;

impl Database {
    /// Runs PL/pgSQL before each row is written: `RAISE 'no'` fails it, `RETURN NULL` skips it.
    pub async fn intercept(&self, write: &str, statements: &str) {
        self.execute(&format!(
            "CREATE FUNCTION public.intercept() RETURNS trigger LANGUAGE plpgsql SET lock_timeout = 0
             AS $$ BEGIN {statements}; RETURN coalesce(NEW, OLD); END $$;
             CREATE TRIGGER intercept BEFORE {write} FOR EACH ROW EXECUTE FUNCTION public.intercept()"
        ))
        .await;
    }

    /// Lets every write succeed, and then fails the COMMIT of the transactions that made this one.
    pub async fn fail_commits_after(&self, write: &str) {
        self.execute(&format!(
            "CREATE FUNCTION public.intercept() RETURNS trigger LANGUAGE plpgsql
             AS $$ BEGIN RAISE 'the commit fails'; END $$;
             CREATE CONSTRAINT TRIGGER intercept AFTER {write} INITIALLY DEFERRED
             FOR EACH ROW EXECUTE FUNCTION public.intercept()"
        ))
        .await;
    }

    /// Makes the write wait until the result is dropped. See [`Database::wait_for_blocked`].
    pub async fn suspend(&self, write: &str) -> PgConnection {
        self.intercept(write, "PERFORM pg_advisory_xact_lock_shared(7, 7)").await;
        self.hold("SELECT pg_advisory_xact_lock(7, 7)").await
    }

    pub async fn stop_intercepting(&self) {
        self.execute("DROP FUNCTION public.intercept CASCADE").await;
    }
}

//! The grants in a backup. They name roles, which the new server may not have, so they are kept out of the
//! script. Only the right to publish is given back, since other programs stop working without it.

use sqlx::{AssertSqlSafe, Connection, PgConnection};

const UNDEFINED_OBJECT: &str = "42704";

#[derive(Default)]
pub(super) struct Grants {
    in_entry_of_grants: bool,
    /// Each role as SQL spells it, with the statement that lets it publish.
    publishers: Vec<(String, String)>,
}

impl Grants {
    /// Is shown each line of the script, and returns whether it takes that line out.
    pub fn take(&mut self, line: &str) -> bool {
        // `pg_restore` starts each entry with a comment that has its type: here `ACL` or `DEFAULT ACL`.
        if line.starts_with("-- Name: ") || line.starts_with("-- Data for Name: ") {
            self.in_entry_of_grants = line.contains(" ACL; Schema: ");
        }
        if self.in_entry_of_grants
            && let Some(rest) = line.strip_prefix("GRANT ALL ON FUNCTION outbox.publish(")
            && let Some((_, role)) = rest.trim_end().trim_end_matches(';').split_once(") TO ")
        {
            self.publishers.push((role.trim_end_matches(" WITH GRANT OPTION").into(), line.into()));
        }
        self.in_entry_of_grants
    }

    /// Returns the roles that this server does not have.
    pub async fn restore(self, transaction: &mut PgConnection) -> sqlx::Result<Vec<String>> {
        let mut missing = Vec::new();
        for (role, grant) in self.publishers {
            let mut savepoint = transaction.begin().await?;
            let grants = format!("GRANT USAGE ON SCHEMA outbox TO {role}; {grant}");
            match sqlx::raw_sql(AssertSqlSafe(grants)).execute(&mut *savepoint).await {
                Ok(_) => savepoint.commit().await?,
                Err(sqlx::Error::Database(error))
                    if error.code().as_deref() == Some(UNDEFINED_OBJECT) =>
                {
                    savepoint.rollback().await?;
                    missing.push(role);
                }
                Err(error) => return Err(error),
            }
        }
        Ok(missing)
    }
}

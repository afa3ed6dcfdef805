//! Several writes, sent as one statement. sqlx cannot pipeline, and a round trip costs more than a write.

use std::fmt::Write;

use sqlx::postgres::PgArguments;
use sqlx::{Arguments, AssertSqlSafe, Encode, PgTransaction, Postgres, Type};

use crate::{Error, Result};

/// The writes run in the order in which they were added, and do not see each other's rows.
#[derive(Default)]
pub struct Writes {
    /// Each write as a common table expression, named for its table.
    expressions: String,
    arguments: PgArguments,
    /// Each table, and how many of its rows must be written.
    expected: Vec<(&'static str, usize)>,
}

/// Adds a statement that must write this many rows of this table, and return a row for each.
/// Statement and arguments are those of `sqlx::query!`.
#[macro_export]
macro_rules! add_write {
    ($writes:expr, $table:literal, $rows:expr, $sql:literal, $($argument:expr),+ $(,)?) => {
        // The first branch never runs. It is there to be checked against the schema.
        if false {
            let _ = sqlx::query_scalar!($sql, $($argument),+);
        } else if $rows > 0 {
            $writes.add($table, $rows, $sql)$(.bind($argument))+;
        }
    };
}

impl Writes {
    pub fn add(&mut self, table: &'static str, rows: usize, sql: &'static str) -> &mut Self {
        let opening = if self.expected.is_empty() { "WITH" } else { "," };
        let sql = renumber(sql, self.arguments.len());
        let _ = write!(self.expressions, "{opening} {table} AS ({sql})");
        self.expected.push((table, rows));
        self
    }

    pub fn bind<'a>(&mut self, value: impl Encode<'a, Postgres> + Type<Postgres>) -> &mut Self {
        self.arguments.add(value).expect("a batch is far below the 2 GB that an argument may have");
        self
    }

    /// Fails unless each write touched the rows that it was meant to.
    pub(crate) async fn send(self, transaction: &mut PgTransaction<'_>) -> Result<()> {
        if self.expected.is_empty() {
            return Ok(());
        }
        let count = |(table, _): &(&str, _)| format!("(SELECT count(*) FROM {table})");
        let counts: Vec<_> = self.expected.iter().map(count).collect();
        let sql = format!("{} SELECT ARRAY[{}]", self.expressions, counts.join(", "));
        let query = sqlx::query_scalar_with(AssertSqlSafe(sql), self.arguments);
        let touched: Vec<i64> = query.fetch_one(&mut **transaction).await?;
        for ((table, meant), touched) in self.expected.into_iter().zip(touched) {
            if touched as usize != meant {
                return Err(Error::Inconsistent(format!(
                    "a write to {table} touched {touched} rows instead of {meant}"
                )));
            }
        }
        Ok(())
    }
}

/// Moves `$1`, `$2` and so on past the arguments of earlier writes.
fn renumber(sql: &str, earlier: usize) -> String {
    let mut pieces = sql.split('$');
    let mut renumbered = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let rest = piece.trim_start_matches(|character: char| character.is_ascii_digit());
        let number: usize =
            piece[..piece.len() - rest.len()].parse().expect("each $ in a write is an argument");
        let _ = write!(renumbered, "${}{rest}", number + earlier);
    }
    renumbered
}

#[cfg(test)]
mod tests {
    #[test]
    fn arguments_keep_their_places_after_those_of_earlier_writes() {
        assert_eq!(super::renumber("f($1::int[], $12) + $1", 9), "f($10::int[], $21) + $10");
    }
}

//! Output for people, and questions to them.

use std::fmt::Display;
use std::io::{self, ErrorKind, IsTerminal, Write};

use anyhow::{Context, ensure};
use chrono::{DateTime, Utc};
use comfy_table::{Table, presets};

/// What a shell reports for a program that SIGPIPE ended.
const CLOSED_PIPE: i32 = 141;

/// Writes a line to standard output. When its reader has left, as `head` does, the process ends quietly.
pub fn print(text: impl Display) -> anyhow::Result<()> {
    match writeln!(io::stdout(), "{text}") {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => std::process::exit(CLOSED_PIPE),
        written => written.context("cannot write the output"),
    }
}

/// Writes a line that is not part of the result to standard error.
pub fn note(text: impl Display) {
    _ = writeln!(io::stderr(), "{}", plain(&text.to_string()));
}

/// Fails unless the person at the terminal agrees.
pub fn confirm(question: &str) -> anyhow::Result<()> {
    let question = plain(question);
    ensure!(io::stdin().is_terminal(), "{question} There is no terminal to ask on: add --yes");
    write!(io::stderr(), "{question} [y/N] ")?;
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    ensure!(matches!(&*answer.trim().to_lowercase(), "y" | "yes"), "nothing was changed");
    Ok(())
}

/// Whether a character can move the cursor, start a line or reorder what is shown.
pub fn is_active(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Text with its active characters spelled out.
pub fn plain(text: &str) -> String {
    text.chars()
        .map(|character| {
            if is_active(character) {
                character.escape_default().to_string()
            } else {
                character.into()
            }
        })
        .collect()
}

/// [`plain`], for text whose lines are to stay lines. The indent keeps them from passing for ours.
pub fn indented(text: &str) -> String {
    let lines = text.lines().map(|line| format!("  {}", plain(&line.replace('\t', "  "))));
    lines.collect::<Vec<_>>().join("\n")
}

pub fn time(time: DateTime<Utc>) -> String {
    time.format("%F %TZ").to_string()
}

/// The two largest units: `6h 2m`.
pub fn span(seconds: i64) -> String {
    match seconds.max(0) {
        seconds @ ..60 => format!("{seconds}s"),
        60..3600 => format!("{}m {}s", seconds / 60, seconds % 60),
        3600..86_400 => format!("{}h {}m", seconds / 3600, seconds % 3600 / 60),
        _ => format!("{}d {}h", seconds / 86_400, seconds % 86_400 / 3600),
    }
}

pub fn or_dash(value: Option<impl Display>) -> String {
    value.map_or("-".into(), |value| value.to_string())
}

pub fn table<const COLUMNS: usize>(
    header: [&str; COLUMNS],
    rows: impl IntoIterator<Item = [String; COLUMNS]>,
) -> String {
    columns([header.map(String::from)].into_iter().chain(rows))
}

/// A table with no header.
pub fn columns<const COLUMNS: usize>(rows: impl IntoIterator<Item = [String; COLUMNS]>) -> String {
    let mut table = Table::new();
    table.load_style(presets::NOTHING);
    table.add_rows(rows.into_iter().map(|row| row.map(|cell| plain(&cell))));
    table.column_iter_mut().for_each(|column| _ = column.set_padding((0, 2)));
    table.trim_fmt()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_and_reordering_marks_are_spelled_out() {
        assert_eq!(plain("é\u{1b}[2J\r\n\u{9b}\u{202e}"), r"é\u{1b}[2J\r\n\u{9b}\u{202e}");
    }

    #[test]
    fn a_span_shows_its_two_largest_units() {
        let spans = [-1, 59, 60, 3599, 21_725, 90_000].map(span);
        assert_eq!(spans, ["0s", "59s", "1m 0s", "59m 59s", "6h 2m", "1d 1h"]);
    }
}

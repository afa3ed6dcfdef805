//! A command's result: as text for people, or as the JSON that the HTTP API gives.

use std::io::{IsTerminal, stdout};

use outboxd_shared::page::{Page, PageRequest};
use serde::Serialize;

use crate::terminal;

#[derive(clap::Args)]
pub struct Format {
    /// Print JSON, as the HTTP API does
    #[arg(long)]
    pub json: bool,
}

impl Format {
    pub fn print<T: Serialize>(
        &self,
        value: &T,
        for_people: impl FnOnce(&T) -> String,
    ) -> anyhow::Result<()> {
        if self.json {
            print_json(&serde_json::to_string_pretty(value)?)
        } else {
            terminal::print(for_people(value))
        }
    }
}

#[derive(clap::Args)]
pub struct Listing {
    /// Rows to show, up to 1000
    #[arg(long, value_name = "ROWS", default_value = "100", value_parser = clap::value_parser!(u16).range(1..=1000))]
    limit: u16,
    /// Go on from where an earlier page ended
    #[arg(long, allow_hyphen_values = true)]
    cursor: Option<String>,
    #[command(flatten)]
    format: Format,
}

impl Listing {
    pub fn page(&self) -> PageRequest {
        PageRequest::new(self.limit, self.cursor.clone())
    }

    pub fn print<T: Serialize, const COLUMNS: usize>(
        &self,
        page: &Page<T>,
        header: [&str; COLUMNS],
        row: impl Fn(&T) -> [String; COLUMNS],
    ) -> anyhow::Result<()> {
        let table = |page: &Page<T>| terminal::table(header, page.data.iter().map(row));
        self.print_page(page, page.next_cursor.as_deref(), table)
    }

    pub fn print_page<T: Serialize>(
        &self,
        page: &T,
        next_cursor: Option<&str>,
        for_people: impl FnOnce(&T) -> String,
    ) -> anyhow::Result<()> {
        self.format.print(page, for_people)?;
        if let Some(cursor) = next_cursor.filter(|_| !self.format.json) {
            terminal::note(format!("There are more: add --cursor {}", quoted(cursor)));
        }
        Ok(())
    }
}

/// A payload is kept as it was published, line breaks included. In JSON those are only ever spacing.
pub fn print_json_lines(values: &[impl Serialize]) -> anyhow::Result<()> {
    let mut lines = Vec::new();
    for value in values {
        let start = lines.len();
        serde_json::to_writer(&mut lines, value)?;
        for byte in &mut lines[start..] {
            *byte = if matches!(byte, b'\n' | b'\r') { b' ' } else { *byte };
        }
        lines.push(b'\n');
    }
    if lines.pop().is_none() {
        return Ok(());
    }
    print_json(&String::from_utf8(lines)?)
}

fn print_json(json: &str) -> anyhow::Result<()> {
    if stdout().is_terminal() { terminal::print(inert(json)) } else { terminal::print(json) }
}

/// The same JSON, with escapes for the characters that JSON allows in a string and a terminal acts on.
fn inert(json: &str) -> String {
    let escape = |character| match character {
        '\r' => String::new(),
        '\n' | '\t' => character.into(),
        _ if terminal::is_active(character) => format!("\\u{:04x}", u32::from(character)),
        _ => character.into(),
    };
    json.chars().map(escape).collect()
}

/// One word for a shell, in a command that is offered for pasting.
pub fn quoted(word: &str) -> String {
    let is_bare = |character: char| character.is_alphanumeric() || "-_.".contains(character);
    if word.chars().all(is_bare) {
        word.to_owned()
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn json_for_a_terminal_has_the_same_value_and_no_active_character() {
        let json = "{\r\n\"a\": \"\u{9b}2J\u{7f}\u{202e}é\"}";
        assert_eq!(inert(json), "{\n\"a\": \"\\u009b2J\\u007f\\u202eé\"}");
    }

    #[test]
    fn a_word_is_quoted_when_a_shell_would_act_on_it() {
        assert_eq!(quoted("dlv_4_1"), "dlv_4_1");
        assert_eq!(quoted("it's $(x)"), r"'it'\''s $(x)'");
    }
}

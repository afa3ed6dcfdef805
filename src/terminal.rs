//! Output for people.

use chrono::{DateTime, Utc};
use comfy_table::{Table, presets};

/// Text in which nothing can move the cursor, start a line or reorder what is shown.
pub fn plain(text: &str) -> String {
    let is_active = |character: char| {
        character.is_control()
            || matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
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

pub fn time(time: DateTime<Utc>) -> String {
    time.format("%F %TZ").to_string()
}

pub fn table<const COLUMNS: usize>(
    header: [&str; COLUMNS],
    rows: impl IntoIterator<Item = [String; COLUMNS]>,
) -> String {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_header(header);
    table.add_rows(rows.into_iter().map(|row| row.map(|cell| plain(&cell))));
    table.column_iter_mut().for_each(|column| _ = column.set_padding((0, 2)));
    table.trim_fmt()
}

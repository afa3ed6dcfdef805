//! A destination's definition, or a change to it, from flags and a JSON file.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use outboxd_shared::input::{Document, setting};
use serde_json::{Map, Value, json};

/// As over HTTP.
const MAX_BYTES: u64 = 1024 * 1024;

#[derive(clap::Args)]
#[command(next_help_heading = "Definition")]
pub struct Fields {
    /// Any fields as JSON, as the HTTP API takes them; - for standard input. Flags override it
    #[arg(long, short)]
    file: Option<PathBuf>,
    /// Unique, whatever the letter case
    #[arg(long)]
    name: Option<String>,
    /// Where the webhook goes
    #[arg(long)]
    url: Option<String>,
    /// Comma-separated, such as 'order.*,invoice.paid'
    #[arg(long, value_name = "TYPES", value_delimiter = ',')]
    event_types: Option<Vec<String>>,
    /// 'Name: value', and may be repeated. Put a secret one in --file, where `ps` cannot see it
    #[arg(long)]
    header: Vec<String>,
    /// A header to stop sending
    #[arg(long, value_name = "NAME")]
    remove_header: Vec<String>,
    /// How long one attempt may take, such as 15s
    #[arg(long, value_name = "DURATION", value_parser = milliseconds)]
    timeout: Option<Value>,
    /// Attempts at once, for each worker
    #[arg(long, value_name = "COUNT")]
    max_in_flight: Option<i64>,
    /// Across all workers, or off
    #[arg(long, value_name = "RATE", value_parser = number_or_off)]
    rate_per_second: Option<Value>,
    /// Attempts that must fail in a row before it counts as down, or off
    #[arg(long, value_name = "COUNT", value_parser = number_or_off)]
    breaker_threshold: Option<Value>,
    /// Attempts before a delivery fails
    #[arg(long, value_name = "COUNT")]
    max_attempts: Option<i64>,
    /// The wait before the first retry, such as 1s
    #[arg(long, value_name = "DURATION", value_parser = milliseconds)]
    first_delay: Option<Value>,
    /// The longest wait between attempts, such as 6h
    #[arg(long, value_name = "DURATION", value_parser = milliseconds)]
    max_delay: Option<Value>,
    /// Send the events of one key without waiting for each other. It cannot be changed later
    #[arg(long)]
    unordered: bool,
}

impl Fields {
    pub fn read(self) -> anyhow::Result<Map<String, Value>> {
        let mut fields = self.file.as_deref().map(read_object).transpose()?.unwrap_or_default();
        fields.extend(given([
            ("name", self.name.map(Value::from)),
            ("url", self.url.map(Value::from)),
            ("event_types", self.event_types.map(Value::from)),
            ("timeout_ms", self.timeout),
            ("max_in_flight", self.max_in_flight.map(Value::from)),
            ("rate_per_second", self.rate_per_second),
            ("breaker_threshold", self.breaker_threshold),
            ("ordered", self.unordered.then_some(json!(false))),
        ]));
        let retry = given([
            ("max_attempts", self.max_attempts.map(Value::from)),
            ("first_delay_ms", self.first_delay),
            ("max_delay_ms", self.max_delay),
        ]);
        let mut headers: Vec<_> =
            self.remove_header.into_iter().map(|name| (name, Value::Null)).collect();
        for header in &self.header {
            let (name, value) = header.split_once(':').context("--header must be 'Name: value'")?;
            headers.push((name.trim().into(), value.into()));
        }
        set_members(&mut fields, "retry", retry)?;
        set_members(&mut fields, "headers", headers)?;
        ensure!(
            !fields.is_empty(),
            "no field was given: use flags such as --url, or JSON in --file"
        );
        Ok(fields)
    }
}

fn given<const COUNT: usize>(flags: [(&str, Option<Value>); COUNT]) -> Vec<(String, Value)> {
    flags.into_iter().filter_map(|(name, value)| Some((name.into(), value?))).collect()
}

fn set_members(
    fields: &mut Map<String, Value>,
    object: &str,
    members: Vec<(String, Value)>,
) -> anyhow::Result<()> {
    for (name, value) in members {
        let field = fields.entry(object).or_insert(Value::Null);
        match field {
            Value::Object(current) => current.retain(|other, _| !other.eq_ignore_ascii_case(&name)),
            Value::Null => {}
            _ => bail!("{object}: must be an object"),
        }
        field[name] = value;
    }
    Ok(())
}

fn read_object(path: &Path) -> anyhow::Result<Map<String, Value>> {
    let is_stdin = path == Path::new("-");
    let read = || {
        let source: Box<dyn Read> =
            if is_stdin { Box::new(io::stdin()) } else { Box::new(File::open(path)?) };
        let mut bytes = Vec::new();
        source.take(MAX_BYTES + 1).read_to_end(&mut bytes)?;
        ensure!(bytes.len() as u64 <= MAX_BYTES, "it is larger than {MAX_BYTES} bytes");
        Ok(Document::parse(&bytes)?.read()?)
    };
    let name = if is_stdin { Path::new("standard input") } else { path };
    read().with_context(|| format!("cannot read {}", name.display()))
}

fn milliseconds(text: &str) -> Result<Value, String> {
    setting::duration(text).map(|duration| json!(duration.as_millis() as u64))
}

fn number_or_off(text: &str) -> Result<Value, &'static str> {
    if text.trim().eq_ignore_ascii_case("off") {
        return Ok(Value::Null);
    }
    text.trim().parse().map(Value::Number).or(Err("expected a number, or off"))
}

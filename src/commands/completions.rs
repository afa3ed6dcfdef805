use clap::CommandFactory;
use clap_complete::Shell;

use super::Cli;
use crate::terminal;

pub fn run(shell: Shell) -> anyhow::Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "outboxd", &mut script);
    terminal::print(String::from_utf8(script)?.trim_end())
}

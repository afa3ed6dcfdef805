//! A renderer: it answers each line of standard input with a line of JSON, and exits if one template takes
//! too much time or memory.

use std::borrow::Cow;
use std::collections::HashMap;
use std::io::{self, Write};
use std::process::exit;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use nix::sys::resource::{Resource, UsageWho, getrusage, setrlimit};
use nix::sys::time::TimeValLike;
use serde::{Deserialize, Serialize};

use super::Texts;
use super::engine::Engine;

pub(super) const ARGUMENT: &str = "render-templates";
/// Exit codes.
pub(super) const OUT_OF_TIME: i32 = 70;
pub(super) const OUT_OF_MEMORY: i32 = 71;
pub(super) const PANICKED: i32 = 101;

/// Time on a processor and not on the clock, so that a busy or frozen machine fails no delivery.
const MAX_TIME: Duration = Duration::from_millis(500);
const MAX_MEMORY_BYTES: i64 = 128 * 1024 * 1024;
/// The compiler recurses as deep as an expression is long. Pages that are never reached cost no memory.
const STACK_BYTES: usize = 64 * 1024 * 1024;
const CHECK_EVERY: Duration = Duration::from_millis(10);
/// After this long, the rest of a batch is left for the destination's next turn.
const TURN: Duration = Duration::from_millis(10);
const KEPT_ENGINES: usize = 256;
const KEPT_SOURCE_BYTES: usize = 1024 * 1024;

/// Goes up when a piece of work begins and when it ends, so it is odd during one.
static PROGRESS: AtomicU64 = AtomicU64::new(0);

#[derive(Serialize, Deserialize)]
pub(super) enum Request<'a> {
    Check { field: String, source: String },
    Render { sources: Cow<'a, Texts>, events: Vec<Cow<'a, str>> },
}

/// To be called first in `main`. In a process that was started as a renderer, it does not return.
pub fn run_if_renderer() {
    if std::env::args_os().nth(1).is_none_or(|argument| argument != ARGUMENT) {
        return;
    }
    // A template that overflows the stack must leave no core file.
    setrlimit(Resource::RLIMIT_CORE, 0, 0).ok();
    let (watcher, (_, memory_at_start)) = (thread::current(), usage());
    let serve = move || match std::panic::catch_unwind(|| serve(&watcher)) {
        Ok(served) => exit(served.is_err().into()),
        Err(_) => exit(PANICKED),
    };
    if thread::Builder::new().stack_size(STACK_BYTES).spawn(serve).is_err() {
        exit(1);
    }
    watch(memory_at_start + MAX_MEMORY_BYTES)
}

fn serve(watcher: &Thread) -> io::Result<()> {
    let mut engines = HashMap::new();
    for line in io::stdin().lines() {
        let mut answer = match serde_json::from_str(&line?)? {
            Request::Check { field, source } => {
                serde_json::to_vec(&watched(watcher, || Engine::check(field, source)))?
            }
            Request::Render { sources, events } => {
                let engine = watched(watcher, || compiled(&mut engines, sources.into_owned()));
                let answers = engine.as_ref().map(|engine| take_turn(watcher, engine, &events));
                serde_json::to_vec(&answers)?
            }
        };
        answer.push(b'\n');
        io::stdout().write_all(&answer)?;
    }
    Ok(())
}

fn take_turn(watcher: &Thread, engine: &Engine, events: &[Cow<str>]) -> Vec<Result<Texts, String>> {
    let (began, mut answers) = (Instant::now(), Vec::new());
    for event in events {
        answers.push(watched(watcher, || engine.render(event)));
        if began.elapsed() > TURN {
            break;
        }
    }
    answers
}

type Compiled = Result<Engine, String>;

fn compiled(kept: &mut HashMap<Texts, Compiled>, sources: Texts) -> &Compiled {
    if !kept.contains_key(&sources) {
        let bytes: usize = kept.keys().flat_map(Texts::values).map(String::len).sum();
        if kept.len() >= KEPT_ENGINES || bytes > KEPT_SOURCE_BYTES {
            kept.clear();
        }
    }
    kept.entry(sources).or_insert_with_key(Engine::compile)
}

fn watched<T>(watcher: &Thread, work: impl FnOnce() -> T) -> T {
    PROGRESS.fetch_add(1, Relaxed);
    watcher.unpark();
    let done = work();
    PROGRESS.fetch_add(1, Relaxed);
    done
}

/// Ends the process when a piece of work passes a limit. Sleeps while there is none.
fn watch(max_memory: i64) -> ! {
    loop {
        thread::park();
        let (piece, (began, _)) = (PROGRESS.load(Relaxed), usage());
        loop {
            thread::sleep(CHECK_EVERY);
            let (time, memory) = usage();
            if piece % 2 == 0 || PROGRESS.load(Relaxed) != piece {
                break;
            } else if memory > max_memory {
                exit(OUT_OF_MEMORY);
            } else if time.saturating_sub(began) > MAX_TIME {
                exit(OUT_OF_TIME);
            }
        }
    }
}

/// This process's time on a processor, and its peak memory in bytes.
fn usage() -> (Duration, i64) {
    let usage = getrusage(UsageWho::RUSAGE_SELF).expect("a process may ask about itself");
    let time = (usage.user_time() + usage.system_time()).num_microseconds();
    let unit = if cfg!(target_os = "macos") { 1 } else { 1024 };
    (Duration::from_micros(time.unsigned_abs()), usage.max_rss() as i64 * unit)
}

//! Users' templates.
//!
//! They are compiled and rendered in child processes, called renderers. minijinja's own limit counts
//! instructions, but one instruction can take any amount of time, memory or stack: `tojson(1000000000)`, comparing
//! two long lists, printing a list that holds itself. Only a process can be stopped in the middle of one.
//!
//! `queue` and `renderer` run in the parent. `child`, and all that it calls, run in the renderer.

mod child;
mod context;
mod engine;
mod inspect;
mod json_body;
mod queue;
mod renderer;
mod rewrite;

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use outboxd_outbox::{Message, Outcome};
use outboxd_shared::{Error, Problem, checked_text};

pub use self::child::run_if_renderer;
use self::queue::Queue;
use self::renderer::Failure;
use crate::envelope::envelope;

checked_text! {
    /// A minijinja template. It sees the event's `id`, `type`, `timestamp`, `key` and `data`.
    Template: 100_000, |text| Ok(text.to_owned())
}

/// A text for each field: its template, or what that rendered to.
pub(crate) type Texts = BTreeMap<String, String>;

/// The templates of one destination, named for their fields: `html` escapes HTML and `body` is JSON.
pub(crate) struct Templates {
    sources: Arc<Texts>,
    queue: OnceLock<Queue>,
}

impl Templates {
    pub fn new<'a>(sources: impl IntoIterator<Item = (&'a str, Option<&'a str>)>) -> Self {
        let given =
            sources.into_iter().filter_map(|(field, text)| Some((field.into(), text?.into())));
        Self { sources: Arc::new(given.collect()), queue: OnceLock::new() }
    }

    /// Renders every field. The thread's other work goes on meanwhile.
    pub async fn render(&self, message: &Message) -> Result<Texts, Outcome> {
        let queue = self.queue.get_or_init(|| Queue::start(self.sources.clone()));
        queue.render(envelope(message)).await.map_err(|failure| match failure {
            Failure::Syntax(_) => Outcome::unanswered("connect", &failure.to_string()),
            Failure::Template(reason) => Outcome::unrenderable(&reason),
            Failure::Renderer(reason) => Outcome::local(&reason),
        })
    }

    /// The same for a single preview, which blocks the thread.
    pub fn preview(&self, message: &Message) -> Result<Texts, String> {
        let answers = renderer::render(&self.sources, &[&envelope(message)]);
        answers.map_err(|failure| failure.to_string())?.remove(0)
    }
}

/// Refuses a template that does not parse, or names a filter, test or function that does not exist.
///
/// Returns outlines of what it prints: its own text along each of its branches, with `x` for a value, or `x@x` for
/// one whose name ends in "email".
pub(crate) fn check(field: &str, source: &str) -> Result<Vec<String>, Error> {
    renderer::check(field, source).map_err(|failure| match failure {
        Failure::Syntax(reason) | Failure::Template(reason) => {
            Problem::invalid(field, format!("is not a valid template: {reason}")).into()
        }
        Failure::Renderer(reason) => Error::Inconsistent(reason),
    })
}

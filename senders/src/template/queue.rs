//! One destination's events on their way to a renderer. They go in batches, which spreads the cost of the
//! round trip, and destinations take turns, so that a costly one cannot hold up the others.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::sync::{Semaphore, mpsc, oneshot};

use super::Texts;
use super::renderer::{self, Failure};

const BATCH_BYTES: usize = 64 * 1024;
/// A destination whose last turn took longer is costly.
const COSTLY: Duration = Duration::from_millis(100);

/// How many renderers work at once, and how many of them for costly destinations.
static TURNS: Semaphore = Semaphore::const_new(4);
static COSTLY_TURNS: Semaphore = Semaphore::const_new(2);

struct Job {
    event: String,
    answer: oneshot::Sender<Result<Texts, Failure>>,
}

pub(super) struct Queue(mpsc::UnboundedSender<Job>);

impl Queue {
    pub fn start(sources: Arc<Texts>) -> Self {
        let (sender, receiver) = mpsc::unbounded_channel();
        tokio::spawn(serve(sources, receiver));
        Self(sender)
    }

    pub async fn render(&self, event: String) -> Result<Texts, Failure> {
        let (answer, answered) = oneshot::channel();
        self.0.send(Job { event, answer }).ok();
        answered.await.unwrap_or_else(|_| Err(Failure::Renderer("rendering was cut short".into())))
    }
}

async fn serve(sources: Arc<Texts>, mut arrivals: mpsc::UnboundedReceiver<Job>) {
    let (mut waiting, mut is_costly) = (VecDeque::new(), false);
    while let Some(first) = arrivals.recv().await {
        waiting.push_back(first);
        waiting.extend(std::iter::from_fn(|| arrivals.try_recv().ok()));
        // A renderer that dies does not say on which event of a batch, so the rest then go one by one.
        let mut singly = false;
        while !waiting.is_empty() {
            let _costly_turn = if is_costly { Some(COSTLY_TURNS.acquire().await) } else { None };
            let _turn = TURNS.acquire().await;
            waiting.retain(|job| !job.answer.is_closed());
            let batch = next_batch(&mut waiting, if singly { 0 } else { BATCH_BYTES });
            let sources = sources.clone();
            let turn = tokio::task::spawn_blocking(move || {
                let began = Instant::now();
                let events: Vec<_> = batch.iter().map(|job| &*job.event).collect();
                (renderer::render(&sources, &events), began.elapsed(), batch)
            });
            let Ok((answers, took, batch)) = turn.await else { return };
            is_costly = took > COSTLY;
            let answers = match answers {
                Ok(each) => each.into_iter().map(|one| one.map_err(Failure::Template)).collect(),
                Err(failure) if batch.len() <= 1 => vec![Err(failure)],
                Err(_) => {
                    singly = true;
                    Vec::new()
                }
            };
            let mut batch = batch.into_iter();
            for (answer, job) in answers.into_iter().zip(&mut batch) {
                job.answer.send(answer).ok();
            }
            batch.rev().for_each(|unanswered| waiting.push_front(unanswered));
        }
    }
}

/// The first job, and as many more as fit in `bytes`.
fn next_batch(waiting: &mut VecDeque<Job>, bytes: usize) -> Vec<Job> {
    let mut total = 0;
    let fitting = waiting.iter().take_while(|job| {
        total += job.event.len();
        total <= bytes
    });
    let count = fitting.count().max(1).min(waiting.len());
    waiting.drain(..count).collect()
}

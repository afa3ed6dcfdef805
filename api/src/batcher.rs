//! Gives a transaction whatever requests queued up while the last one ran. No timer starts a
//! batch: when the API is idle, a batch is one request.

use std::cell::Cell;
use std::marker::PhantomData;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use actix_rt::Arbiter;
use futures_util::future::join_all;
use outboxd_shared::db::WRITING;
use outboxd_shared::idempotency::{Answer, Keyed, Outcome};
use outboxd_shared::shop::Locking;
use outboxd_shared::{Code, Db, Error, Result};
use sqlx::PgConnection;
use tokio::sync::{Notify, Semaphore, mpsc, oneshot};
use tokio::task::spawn_local;
use tokio::time::{Instant, timeout};

use crate::patience::WaitingRoom;

const MAX_QUEUED: usize = 4096;
/// Each key in a batch takes a slot in the server's lock table, which has 64 for each allowed connection.
const MAX_BATCH: usize = 200;
/// A batch that takes longer than this no longer holds back the next.
const SLOW: Duration = Duration::from_millis(250);
const MAX_RUNNING: usize = 3;
/// See `Committer::answer`.
const ANSWER_WITHIN: Duration = Duration::from_millis(2);
/// After meeting a lock that is held for long, batches pass over locked products for this long.
const WARY_FOR: Duration = Duration::from_secs(1);

type Verdict = Result<Outcome, Arc<Error>>;
/// The request comes back with its verdict, in case it must go again.
type Reply<T> = oneshot::Sender<(Keyed<T>, Verdict)>;
type Job<T> = (Keyed<T>, Reply<T>);

pub struct Batcher<T>(mpsc::Sender<Job<T>>);

struct Committer<T, F> {
    db: Db,
    transaction: F,
    wary_until: Cell<Instant>,
    writing: Arc<Notify>,
    requests: PhantomData<T>,
}

impl<T: Send + 'static> Batcher<T> {
    /// `thread` must not be one that serves HTTP: there, each round trip of a transaction would wait
    /// behind every ready connection, and under overload no batch would ever end.
    pub fn start<F>(thread: &Arbiter, db: &Db, transaction: F) -> Self
    where
        F: AsyncFn(&mut PgConnection, &[Keyed<T>], Locking) -> Result<Vec<Outcome>>,
        F: Send + 'static,
    {
        let (wary_until, writing) = (Instant::now().into(), Arc::default());
        let committer =
            Committer { db: db.clone(), transaction, wary_until, writing, requests: PhantomData };
        let (sender, queue) = mpsc::channel(MAX_QUEUED);
        thread.spawn_fn(move || drop(spawn_local(Rc::new(committer).serve(queue))));
        Self(sender)
    }

    /// Answers only after the commit.
    pub async fn submit(&self, waiting_room: &WaitingRoom, request: Keyed<T>) -> Result<Answer> {
        let mut request = Some(request);
        waiting_room
            .until_answered(async || {
                let (reply, replied) = oneshot::channel();
                let job = (request.take().expect("each try hands the request back"), reply);
                self.0.try_send(job).map_err(|_| {
                    Code::Overloaded
                        .because("Too many requests are waiting. Send it again shortly.")
                })?;
                let (returned, verdict) = replied
                    .await
                    .map_err(|_| Error::Inconsistent("a batch ended without answering".into()))?;
                request = Some(returned);
                verdict.map_err(|error| error.report().into())
            })
            .await
    }
}

impl<T: 'static, F> Committer<T, F>
where
    F: AsyncFn(&mut PgConnection, &[Keyed<T>], Locking) -> Result<Vec<Outcome>> + 'static,
{
    async fn serve(self: Rc<Self>, mut queue: mpsc::Receiver<Job<T>>) {
        let slots = Arc::new(Semaphore::new(MAX_RUNNING));
        while let Ok(slot) = slots.clone().acquire_owned().await {
            if queue.is_empty() {
                // There is no next batch for the last one's answers to wait for.
                self.writing.notify_waiters();
            }
            let mut jobs = Vec::new();
            if queue.recv_many(&mut jobs, MAX_BATCH).await == 0 {
                return;
            }
            let committer = self.clone();
            let batch = spawn_local(async move {
                let (requests, replies): (Vec<_>, Vec<_>) = jobs.into_iter().unzip();
                let commit = committer.commit(&requests);
                let verdicts = WRITING.scope(committer.writing.clone(), commit).await;
                committer.answer(replies, requests.into_iter().zip(verdicts).collect());
                drop(slot);
            });
            let _ = timeout(SLOW, batch).await;
        }
    }

    /// Waits until the next batch is writing. Sent earlier, a burst of answers takes the processor from
    /// that batch's short first statements, and the API and PostgreSQL work in turns instead of together.
    fn answer(&self, replies: Vec<Reply<T>>, results: Vec<(Keyed<T>, Verdict)>) {
        let next_is_writing = self.writing.clone().notified_owned();
        spawn_local(async move {
            let _ = timeout(ANSWER_WITHIN, next_is_writing).await;
            for (reply, result) in replies.into_iter().zip(results) {
                // A client that has hung up gets the stored answer when it comes back.
                let _ = reply.send(result);
            }
        });
    }

    async fn commit(&self, requests: &[Keyed<T>]) -> Vec<Verdict> {
        match self.together(requests).await {
            Ok(outcomes) => outcomes.into_iter().map(Ok).collect(),
            Err(error) if error.is_outage() || requests.len() == 1 => {
                let error = Arc::new(error);
                requests.iter().map(|_| Err(error.clone())).collect()
            }
            // One of them may be at fault, and must not take the others with it.
            Err(_) => {
                join_all(
                    requests.chunks(1).map(async |alone| Ok(self.together(alone).await?.remove(0))),
                )
                .await
            }
        }
    }

    async fn together(&self, requests: &[Keyed<T>]) -> Result<Vec<Outcome>> {
        let locking =
            if Instant::now() < self.wary_until.get() { Locking::Skip } else { Locking::Wait };
        match self
            .db
            .run(async |connection| (self.transaction)(connection, requests, locking).await)
            .await
        {
            Err(error) if error.is_lock_timeout() => {
                // Only a wait in vain counts. A popular product is nearly always locked by some
                // process, and one that kept passing over it would never get its turn.
                self.wary_until.set(Instant::now() + WARY_FOR);
                Ok(requests.iter().map(|_| Outcome::RowBusy).collect())
            }
            other => other,
        }
    }
}

//! Gives a transaction whatever requests queued up while the last one ran. No timer starts a
//! batch: when the API is idle, a batch is one request.

use std::cell::Cell;
use std::marker::PhantomData;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use actix_rt::Arbiter;
use futures_util::future::join_all;
use outboxd_shared::idempotency::{Answer, Keyed, Uncommitted};
use outboxd_shared::{Busy, Code, Db, Error, Result};
use outboxd_shop::Locking;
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
/// The longest that a committed batch's answers wait for the next batch to start writing.
const ANSWER_WITHIN: Duration = Duration::from_millis(2);
/// After a batch has timed out on a lock, the next ones skip locked products for this long.
const SKIP_FOR: Duration = Duration::from_secs(1);

/// The request comes back with its answer, in case it must go again.
type ReplyTo<R, T> = oneshot::Sender<(Keyed<R>, Result<Answer<T>>)>;
type Job<R, T> = (Keyed<R>, ReplyTo<R, T>);

/// Takes requests `R`, and answers each with a `T`.
pub struct Batcher<R, T>(mpsc::Sender<Job<R, T>>);

struct Committer<R, T, F> {
    db: Db,
    use_case: F,
    skip_until: Cell<Instant>,
    /// Lets the answers of committed batches go out.
    may_answer: Arc<Notify>,
    types: PhantomData<(R, T)>,
}

impl<R: Send + 'static, T: Send + 'static> Batcher<R, T> {
    /// `thread` must not be one that serves HTTP: there, each round trip of a transaction would wait
    /// behind every ready connection, and under overload no batch would ever end.
    pub fn start<F>(thread: &Arbiter, db: &Db, use_case: F) -> Self
    where
        F: for<'c> AsyncFn(
            &'c mut PgConnection,
            &[Keyed<R>],
            Locking,
        ) -> Result<Uncommitted<'c, T>>,
        F: Send + 'static,
    {
        let (skip_until, may_answer) = (Instant::now().into(), Arc::default());
        let committer =
            Committer { db: db.clone(), use_case, skip_until, may_answer, types: PhantomData };
        let (sender, queue) = mpsc::channel(MAX_QUEUED);
        thread.spawn_fn(move || drop(spawn_local(Rc::new(committer).serve(queue))));
        Self(sender)
    }

    /// Answers only after the commit.
    pub async fn submit(&self, waiting_room: &WaitingRoom, request: Keyed<R>) -> Result<Answer<T>> {
        let mut request = Some(request);
        waiting_room
            .until_free(async || {
                let (reply_to, reply) = oneshot::channel();
                let job = (request.take().expect("each try hands the request back"), reply_to);
                self.0.try_send(job).map_err(|_| {
                    Code::Overloaded
                        .because("Too many requests are waiting. Send it again shortly.")
                })?;
                let (returned, answer) = reply
                    .await
                    .map_err(|_| Error::Inconsistent("a batch ended without answering".into()))?;
                request = Some(returned);
                answer
            })
            .await
    }
}

impl<R: 'static, T: 'static, F> Committer<R, T, F>
where
    F: for<'c> AsyncFn(&'c mut PgConnection, &[Keyed<R>], Locking) -> Result<Uncommitted<'c, T>>,
    F: 'static,
{
    async fn serve(self: Rc<Self>, mut queue: mpsc::Receiver<Job<R, T>>) {
        let slots = Arc::new(Semaphore::new(MAX_RUNNING));
        while let Ok(slot) = slots.clone().acquire_owned().await {
            if queue.is_empty() {
                // There is no next batch for the last one's answers to wait for.
                self.may_answer.notify_waiters();
            }
            let mut jobs = Vec::new();
            if queue.recv_many(&mut jobs, MAX_BATCH).await == 0 {
                return;
            }
            let committer = self.clone();
            let batch = spawn_local(async move {
                let (requests, replies): (Vec<_>, Vec<_>) = jobs.into_iter().unzip();
                let answers = committer.commit(&requests).await;
                committer.answer(replies, requests.into_iter().zip(answers).collect());
                drop(slot);
            });
            let _ = timeout(SLOW, batch).await;
        }
    }

    /// Holds the answers until the next batch starts to write, which is its longest wait for PostgreSQL. The
    /// API then serves HTTP while PostgreSQL works. Sent earlier, the answers would take the processor from
    /// that batch's short first statements, and the two would work in turns.
    fn answer(&self, replies: Vec<ReplyTo<R, T>>, answers: Vec<(Keyed<R>, Result<Answer<T>>)>) {
        let may_answer = self.may_answer.clone().notified_owned();
        spawn_local(async move {
            let _ = timeout(ANSWER_WITHIN, may_answer).await;
            for (reply_to, answer) in replies.into_iter().zip(answers) {
                // A client that has hung up gets the stored answer when it comes back.
                let _ = reply_to.send(answer);
            }
        });
    }

    async fn commit(&self, requests: &[Keyed<R>]) -> Vec<Result<Answer<T>>> {
        match self.together(requests).await {
            Ok(answers) => answers,
            Err(error) if error.is_outage() || requests.len() == 1 => {
                requests.iter().map(|_| Err(error.clone())).collect()
            }
            // One of them may be at fault, and must not take the others with it.
            Err(_) => {
                join_all(
                    requests.chunks(1).map(async |alone| self.together(alone).await?.remove(0)),
                )
                .await
            }
        }
    }

    async fn together(&self, requests: &[Keyed<R>]) -> Result<Vec<Result<Answer<T>>>> {
        let locking =
            if Instant::now() < self.skip_until.get() { Locking::Skip } else { Locking::Wait };
        let committed = self.db.run(async |connection| {
            let decided = (self.use_case)(connection, requests, locking).await?;
            self.may_answer.notify_waiters();
            decided.commit().await
        });
        match committed.await {
            Err(Error::Busy(_)) => {
                // Only a timeout starts or prolongs the skipping; finding a product locked does not. A popular
                // one is nearly always locked by some process, so one that kept skipping would never get it.
                self.skip_until.set(Instant::now() + SKIP_FOR);
                Ok(requests.iter().map(|_| Err(Busy::Row.into())).collect())
            }
            other => other,
        }
    }
}

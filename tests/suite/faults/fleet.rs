//! Two API processes and three workers, each behind its own link to the database, and the harm done to them.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_util::future::join_all;
use outboxd_tests::{
    App, Client, Database, DatabaseProxy, Postgres, Process, Receiver, eventually_some,
    eventually_within, json,
};
use tokio::time::{Instant, sleep, sleep_until};

use super::caller::{Addresses, Caller};
use super::plan::{APIS, Harm, Plan, Strike, Target, WORKERS};
use super::timeline::{Clock, Struck, Timeline};

pub struct Fleet<'a> {
    db: &'a Database,
    clock: Clock,
    members: Vec<Member>,
    addresses: Addresses,
    struck: Mutex<Vec<Struck>>,
}

struct Member {
    target: Target,
    link: DatabaseProxy,
    process: Mutex<Option<Arc<Process>>>,
}

impl Member {
    fn process(&self) -> Arc<Process> {
        self.process.lock().unwrap().clone().expect("it has been started")
    }
}

impl<'a> Fleet<'a> {
    pub async fn start(db: &'a Database, clock: Clock) -> Self {
        let mut members = Vec::new();
        for target in (0..APIS).map(Target::Api).chain((0..WORKERS).map(Target::Worker)) {
            members.push(Member {
                target,
                link: DatabaseProxy::start(db).await,
                process: Mutex::default(),
            });
        }
        let fleet =
            Self { db, clock, members, addresses: Addresses::default(), struck: Mutex::default() };
        join_all(fleet.members.iter().map(|member| fleet.launch(member))).await;
        fleet
    }

    pub fn apis(&self, client: &Client) -> Caller {
        Caller::new(client, &self.addresses, self.clock)
    }

    pub async fn suffer(&self, plan: &Plan, server: &mut Postgres) {
        let began = Instant::now();
        for (round, number) in plan.rounds.iter().zip(0..) {
            let start = Instant::now().max(began + plan.round_length * number);
            let processes = round.processes.iter().map(async |hand| {
                for strike in hand {
                    self.note(start, strike, self.harm(strike)).await;
                }
            });
            let database = async {
                for strike in &round.database {
                    let crash = async {
                        server.crash().await.unwrap();
                        sleep(strike.lasts).await;
                        server.restart().await.unwrap();
                    };
                    self.note(start, strike, crash).await;
                }
            };
            tokio::join!(join_all(processes), database);
        }
    }

    /// While the others did its share, a process that never recovered would have gone unnoticed.
    pub async fn prove_each_works_alone(&self, app: &App) {
        let receiver = Receiver::start().await;
        app.webhook(&receiver, json!({"event_types": ["probe"]})).await;
        let (apis, workers) = self.members.split_at(APIS);
        workers.iter().for_each(|worker| worker.process().freeze());
        for (number, worker) in workers.iter().enumerate() {
            let api = app.backend.at(&apis[number % APIS].process().url());
            let (event, key) = (json!({"type": "probe", "data": {}}), format!("probe-{number}"));
            worker.process().thaw();
            let what =
                format!("{:?} and {:?} work alone", apis[number % APIS].target, worker.target);
            eventually_within(Duration::from_secs(20), &what, async || {
                api.post("/v1/events", event.clone()).key(&key).await.status == 201
                    && receiver.count() > number
                    && app.db.count("outbox.queue q JOIN outbox.events e ON seq = event_seq WHERE type = 'probe'").await == 0
            })
            .await;
            worker.process().freeze();
        }
        workers.iter().for_each(|worker| worker.process().thaw());
    }

    pub async fn stop(&self) -> Timeline {
        join_all(self.members.iter().map(|member| self.end(member, Harm::Terminate))).await;
        Timeline::new(self.clock, std::mem::take(&mut self.struck.lock().unwrap()))
    }

    async fn note(&self, round_start: Instant, strike: &Strike, fault: impl Future<Output = ()>) {
        sleep_until(round_start + strike.at).await;
        let start = self.clock.now();
        fault.await;
        // What follows a thaw at once must not seem to come before it.
        let during = start..self.clock.now() - if strike.harm == Harm::Freeze { 0.1 } else { 0.0 };
        self.struck.lock().unwrap().push(Struck {
            target: strike.target,
            harm: strike.harm,
            during,
        });
    }

    async fn harm(&self, &Strike { target, harm, lasts, .. }: &Strike) {
        let member = self.members.iter().find(|member| member.target == target).unwrap();
        match harm {
            Harm::Kill | Harm::Terminate => {
                self.end(member, harm).await;
                sleep(lasts).await;
                self.launch(member).await;
            }
            Harm::Freeze => {
                member.process().freeze();
                sleep(lasts).await;
                member.process().thaw();
            }
            Harm::Outage(fault) => {
                member.link.begin_outage(fault);
                sleep(lasts).await;
                member.link.end_outage();
            }
            Harm::LostReplies(fault) => {
                // Each of a worker's prepared statements is a commit.
                let commit = if matches!(target, Target::Api(_)) { "COMMIT" } else { "sqlx_s_" };
                let began = Instant::now();
                while began.elapsed() < lasts {
                    member.link.break_after(commit, fault);
                    sleep(Duration::from_millis(100)).await;
                }
            }
        }
    }

    async fn end(&self, member: &Member, how: Harm) {
        let process = member.process();
        // Its port may be anyone's from now on.
        self.set_address(member, None);
        if how == Harm::Kill {
            process.kill().await
        } else {
            process.stop().await
        }
        let logs = process.logs();
        let panic = logs.lines().find(|line| line.contains("panicked"));
        assert_eq!(panic, None, "{:?}", member.target);
    }

    /// Tries again while the database is away, as a service manager would.
    async fn launch(&self, member: &Member) {
        let role = if matches!(member.target, Target::Api(_)) { "api" } else { "worker" };
        let process = eventually_some(&format!("{:?} starts", member.target), async || {
            let process = self.db.outboxd(&[role]).env("DATABASE_URL", member.link.url()).spawn();
            while process.is_running() && !process.stdout().ends_with('\n') {
                sleep(Duration::from_millis(20)).await;
            }
            process.is_running().then_some(process)
        })
        .await;
        self.set_address(member, (role == "api").then(|| process.url()));
        *member.process.lock().unwrap() = Some(Arc::new(process));
    }

    fn set_address(&self, member: &Member, url: Option<String>) {
        if let Target::Api(number) = member.target {
            self.addresses.lock().unwrap()[number] = url;
        }
    }
}

use outboxd_shared::Result;
use outboxd_shared::access::audit::{self, AuditEntry};
use outboxd_shared::access::keys::Role::Operator;
use outboxd_shared::idempotency::Answer;
use outboxd_shared::outbox::stats::{self, Stats};

use super::Nothing;
use crate::call::Call;
use crate::route::Route;

pub fn routes() -> Vec<Route> {
    vec![
        Route::new(
            "GET /v1/stats",
            "Get each destination's health and backlog, and the live workers",
            stats,
        )
        .roles(&[Operator])
        .gives::<Stats>(&[200]),
        Route::new("GET /v1/audit", "List who changed what, newest first", audit)
            .roles(&[Operator])
            .lists::<AuditEntry>(),
    ]
}

async fn stats(call: Call) -> Result<Answer> {
    Ok(Answer::new(200, &stats::stats(&call.state.db).await?))
}

async fn audit(call: Call) -> Result<Answer> {
    let (Nothing {}, page) = call.list_query()?;
    Ok(Answer::new(200, &audit::list(&call.state.db, &page).await?))
}

//! One key, one outcome. An answer is stored by the transaction that does the work, and a running
//! request is marked only by a lock, so a crash leaves nothing behind.

mod answer;
mod batch;
mod expiry;
mod key;
mod single;

pub use answer::Answer;
pub use batch::{Answers, Keys, Uncommitted};
pub use expiry::remove_before;
pub use key::{Key, KeySpace, Keyed};
pub use single::{around, once, stored_or};

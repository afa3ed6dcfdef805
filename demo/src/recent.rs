use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

const KEPT: usize = 50;

/// The last few things that happened.
#[derive(Clone)]
pub struct Recent<T>(Arc<Mutex<VecDeque<T>>>);

impl<T> Default for Recent<T> {
    fn default() -> Self {
        Self(Arc::default())
    }
}

impl<T: Clone> Recent<T> {
    pub fn add(&self, item: T) {
        let mut items = self.0.lock().expect("nothing here panics");
        items.push_front(item);
        items.truncate(KEPT);
    }

    pub fn newest_first(&self) -> VecDeque<T> {
        self.0.lock().expect("nothing here panics").clone()
    }
}

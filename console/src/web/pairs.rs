use outboxd_shared::{Problem, input};
use serde::de::DeserializeOwned;

/// The named values of a query string or a form.
#[derive(Clone, Default)]
pub struct Pairs(pub Vec<(String, String)>);

impl Pairs {
    pub fn parse(encoded: &[u8]) -> Self {
        Self(serde_urlencoded::from_bytes(encoded).expect("any bytes read as pairs of strings"))
    }

    /// Empty when left out.
    pub fn get(&self, name: &str) -> &str {
        self.0.iter().find(|pair| pair.0 == name).map_or("", |pair| &pair.1)
    }

    pub fn given(&self, name: &str) -> Option<&str> {
        Some(self.get(name).trim()).filter(|value| !value.is_empty())
    }

    pub fn is_blank(&self) -> bool {
        self.0.iter().all(|pair| pair.1.is_empty())
    }

    pub fn without(&self, name: &str) -> Self {
        Self(self.0.iter().filter(|pair| pair.0 != name).cloned().collect())
    }

    pub fn with(&self, name: &str, value: impl ToString) -> Self {
        let mut pairs = self.without(name);
        pairs.0.push((name.to_owned(), value.to_string()));
        pairs
    }

    pub fn read<T: DeserializeOwned>(&self) -> Result<T, Problem> {
        input::from_pairs(&self.0)
    }

    /// `path` with these as its query.
    pub fn link(&self, path: &str) -> String {
        let given: Vec<_> = self.0.iter().filter(|pair| !pair.1.is_empty()).collect();
        let query = serde_urlencoded::to_string(given).expect("pairs of strings can be encoded");
        if query.is_empty() { path.to_owned() } else { format!("{path}?{query}") }
    }
}

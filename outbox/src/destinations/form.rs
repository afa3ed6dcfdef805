//! How settings are laid out for a person to fill in.

pub struct Section {
    pub title: &'static str,
    pub fields: &'static [Field],
}

pub struct Field {
    /// Its path in the destination's JSON.
    pub name: &'static str,
    pub label: &'static str,
    pub shape: Shape,
    pub hint: &'static str,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    /// One line, which is required.
    Line,
    Number,
    Words,
    Numbers,
    Template,
    /// A `Name: value` on each line.
    Headers,
    /// The first is the default.
    OneOf(&'static [&'static str]),
    /// Yes or no, and only when the destination is made.
    Fixed,
}

impl Shape {
    pub const fn field(self, name: &'static str, label: &'static str, hint: &'static str) -> Field {
        Field { name, label, shape: self, hint }
    }
}

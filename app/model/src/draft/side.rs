//! The two sides of a conflict.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// What was typed.
    Mine,
    /// What the file says now.
    Theirs,
}

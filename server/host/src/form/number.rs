//! The numbers in a form.

use std::cmp::Ordering;

use model::ExactJson;

/// Integers are compared exactly, since a float cannot tell long ones apart.
#[derive(Clone, Copy)]
pub struct Number {
    exact: Option<i128>,
    rounded: f64,
}

impl Number {
    pub fn of(value: &ExactJson) -> Option<Self> {
        let ExactJson::Spelled(text) = value else {
            return None;
        };
        Some(Self {
            exact: text.parse().ok(),
            rounded: text.parse().ok()?,
        })
    }

    pub fn count(count: usize) -> Self {
        Self {
            exact: Some(count as i128),
            rounded: count as f64,
        }
    }

    pub fn is_whole(self) -> bool {
        self.rounded.fract() == 0.0
    }

    pub fn compare(self, other: Self) -> Ordering {
        match (self.exact, other.exact) {
            (Some(own), Some(other)) => own.cmp(&other),
            _ => self
                .rounded
                .partial_cmp(&other.rounded)
                .expect("JSON has no NaN"),
        }
    }
}

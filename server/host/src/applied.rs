//! The settings that answers are given by, swapped as one.

use std::time::Duration;

use model::{Message, Root, SamplingSettings};

use crate::models::Model;

#[derive(Default, PartialEq)]
pub struct Applied {
    pub roots: Vec<Root>,
    /// These are tried in order. There are none while sampling is off or `problem` is set.
    pub models: Vec<Model>,
    pub problem: Option<Message>,
    pub limits: SamplingSettings,
    pub answer_within: Duration,
}

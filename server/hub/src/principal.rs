//! On whose authority a call is made.

use std::sync::Arc;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Principal {
    Admin,
    Anonymous,
    /// A client key, by its name.
    Key(Arc<str>),
}

impl Principal {
    /// Returns its name in the record. No key can have a name in brackets.
    pub fn label(&self) -> &str {
        match self {
            Self::Admin => "(admin)",
            Self::Anonymous => "(anonymous)",
            Self::Key(name) => name,
        }
    }
}

//! One configured service: its entry, its lists and approvals, and its instances.

mod approvals;
mod entry;
mod instances;
mod sign_in;
mod subscription;

pub use approvals::Unapproved;
pub use entry::Service;
pub use sign_in::SignIn;
pub use subscription::Subscription;

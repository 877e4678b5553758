//! Counts what one owner holds, and what all of them do.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use model::{Code, Message};

use crate::limits::{RESOURCES, Resource};

type Counts = [AtomicUsize; RESOURCES];

static TOTALS: Counts = [const { AtomicUsize::new(0) }; RESOURCES];

/// One owner: a key or a service. A clone is the same account.
#[derive(Clone, Default)]
pub struct Account(Arc<Counts>);

#[must_use = "dropping it gives the amount back"]
pub struct Held {
    account: Account,
    resource: Resource,
    amount: usize,
}

impl Account {
    pub fn take(&self, resource: Resource, amount: usize) -> Result<Held, Message> {
        let mut held = self.nothing(resource);
        held.resize(amount)?;
        Ok(held)
    }

    /// Returns a holding that is yet to grow.
    pub fn nothing(&self, resource: Resource) -> Held {
        Held {
            account: self.clone(),
            resource,
            amount: 0,
        }
    }
}

impl Held {
    pub fn amount(&self) -> usize {
        self.amount
    }

    pub fn is_of(&self, account: &Account) -> bool {
        Arc::ptr_eq(&self.account.0, &account.0)
    }

    /// A refusal leaves the amount as it was. Shrinking is never refused.
    pub fn resize(&mut self, amount: usize) -> Result<(), Message> {
        let earlier = self.amount;
        if amount <= earlier {
            self.shrink_to(amount);
            return Ok(());
        }
        let added = amount - earlier;
        let [own, all] = self
            .counts()
            .map(|count| count.fetch_add(added, Relaxed) + added);
        self.amount = amount;

        let limits = self.resource.limits();
        let reserved = if own > limits.modest {
            limits.total / 8
        } else {
            0
        };
        let refusal = if own > limits.share {
            self.resource.refusal(Code::OverShare, limits.share)
        } else if all > limits.total - reserved {
            self.resource.refusal(Code::OverTotal, limits.total)
        } else {
            return Ok(());
        };
        self.shrink_to(earlier);
        Err(refusal)
    }

    pub fn shrink_to(&mut self, amount: usize) {
        if amount < self.amount {
            for count in self.counts() {
                count.fetch_sub(self.amount - amount, Relaxed);
            }
            self.amount = amount;
        }
    }

    fn counts(&self) -> [&AtomicUsize; 2] {
        [&*self.account.0, &TOTALS].map(|counts| &counts[self.resource as usize])
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        self.shrink_to(0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn those_who_take_all_that_they_can_leave_room_for_the_modest() {
        let resource = Resource::Calls;
        let limits = resource.limits();
        let take_all = || {
            let mut held = Account::default().nothing(resource);
            loop {
                if let Err(refusal) = held.resize(held.amount() + 16) {
                    return (held, refusal.code);
                }
            }
        };
        let greedy: Vec<_> = (0..10).map(|_| take_all()).collect();
        assert_eq!(
            (greedy[0].0.amount(), greedy[0].1),
            (limits.share, Code::OverShare)
        );
        assert_eq!(
            (greedy[9].0.amount(), greedy[9].1),
            (limits.modest, Code::OverTotal)
        );
        assert!(Account::default().take(resource, limits.modest).is_ok());

        drop(greedy);
        assert_eq!(TOTALS[resource as usize].load(Relaxed), 0);
    }
}

//! Whose instance a caller needs.

use std::path::Path;
use std::sync::Arc;

use model::Instances;

use crate::caller::Caller;
use crate::principal::Principal;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Owner {
    pub principal: Principal,
    pub part: Part,
}

/// Which of a key's clients an instance is for.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Part {
    Whole,
    Session(Arc<str>),
    Project(Arc<Path>),
}

#[derive(Debug, PartialEq)]
pub enum Needs {
    /// The caller uses the first instance, and claims nothing.
    First,
    Own(Owner),
    /// The service runs for each project, and the caller's is not known.
    Folder,
}

impl Needs {
    pub fn of(caller: &Caller, instances: Instances) -> Self {
        let part = match instances {
            Instances::Shared => return Self::First,
            Instances::Key => None,
            Instances::Session => caller.session.clone().map(Part::Session),
            Instances::Project => folder_of(caller).map(Part::Project),
        };
        let part = match part {
            Some(part) => part,
            None if caller.principal == Principal::Admin => return Self::First,
            None if instances == Instances::Project => return Self::Folder,
            None => Part::Whole,
        };
        Self::Own(Owner {
            principal: caller.principal.clone(),
            part,
        })
    }
}

impl Owner {
    /// Returns its name in a service's log.
    pub(crate) fn label(&self) -> String {
        let key = self.principal.label();
        match &self.part {
            Part::Whole => key.to_owned(),
            Part::Session(id) => format!("{key} {id:.8}"),
            Part::Project(folder) => format!("{key} {}", folder.display()),
        }
    }

    pub(crate) fn folder(&self) -> Option<&Arc<Path>> {
        match &self.part {
            Part::Project(folder) => Some(folder),
            Part::Whole | Part::Session(_) => None,
        }
    }
}

fn folder_of(caller: &Caller) -> Option<Arc<Path>> {
    caller.project.as_ref()?.folder()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_setting_and_the_caller_decide_whose_instance_it_is() {
        use Instances::{Key, Project, Session, Shared};
        use Principal::{Admin, Anonymous};
        let own = |principal, part| Needs::Own(Owner { principal, part });
        let session = || Part::Session("s".into());
        let cases = [
            (Shared, Anonymous, Some("s"), Needs::First),
            (Key, Anonymous, Some("s"), own(Anonymous, Part::Whole)),
            (Key, Admin, Some("s"), Needs::First),
            (Session, Anonymous, Some("s"), own(Anonymous, session())),
            (Session, Anonymous, None, own(Anonymous, Part::Whole)),
            (Session, Admin, Some("s"), own(Admin, session())),
            (Session, Admin, None, Needs::First),
            (Project, Anonymous, Some("s"), Needs::Folder),
            (Project, Admin, None, Needs::First),
        ];
        for (instances, principal, session, expected) in cases {
            let caller = Caller {
                session: session.map(Into::into),
                ..Caller::new(principal)
            };
            assert_eq!(Needs::of(&caller, instances), expected);
        }
    }
}

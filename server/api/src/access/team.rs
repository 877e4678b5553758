//! The people who were invited, and the sign-ins that there are, as `team.json` has them.

use indexmap::IndexMap;
use model::Settings;
use model::api::{Person, Role};
use serde::{Deserialize, Serialize};

#[derive(Default, Serialize, Deserialize)]
pub struct Team {
    pub people: IndexMap<String, Member>,
    /// By their ids, the oldest first.
    pub sign_ins: IndexMap<String, Listed>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Member {
    pub role: Role,
    pub token_sha256: Option<String>,
    pub invitation: Option<Invited>,
}

#[derive(Serialize, Deserialize)]
pub struct Invited {
    pub code_sha256: String,
    /// It holds only while they are an admin.
    pub by: Who,
    pub until: u64,
}

#[derive(Serialize, Deserialize)]
pub struct Listed {
    pub who: Who,
    pub at: u64,
    pub address: String,
    pub browser: String,
    /// The start of the cookie's signature, which shows whether the admin token has changed since.
    pub seal: String,
}

/// How someone has proved who they are. Their role is looked up at each request.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Who {
    AdminToken,
    Member(String),
    Provided {
        issuer: String,
        subject: String,
        /// The provider has verified it.
        email: Option<String>,
    },
}

impl Who {
    pub fn name(&self) -> String {
        match self {
            Self::AdminToken => hub::Principal::Admin.label().to_owned(),
            Self::Member(name)
            | Self::Provided {
                email: Some(name), ..
            } => name.clone(),
            Self::Provided { subject, .. } => format!("sub:{subject}"),
        }
    }
}

impl Team {
    /// Returns `None` for someone who has been removed.
    pub fn person(&self, who: &Who, settings: &Settings) -> Option<Person> {
        let role = match who {
            Who::AdminToken => Role::Admin,
            Who::Member(name) => self.people.get(name)?.role,
            Who::Provided {
                issuer,
                subject,
                email,
            } => {
                if !settings.offers_oidc || settings.oidc.issuer.as_ref() != Some(issuer) {
                    return None;
                }
                settings.oidc.role_of(subject, email.as_deref())?
            }
        };
        Some(Person {
            name: who.name(),
            role,
        })
    }

    pub fn owner_of(&self, token: &str) -> Option<Who> {
        let hash = Some(gateway::hash_key(token));
        let (name, _) = self
            .people
            .iter()
            .find(|(_, member)| member.token_sha256 == hash)?;
        Some(Who::Member(name.clone()))
    }

    pub fn invitee_of(&self, code: &str, settings: &Settings, now: u64) -> Option<&str> {
        let hash = gateway::hash_key(code);
        let is_admin = |who: &Who| {
            self.person(who, settings)
                .is_some_and(|person| person.role == Role::Admin)
        };
        let is_open = |invited: &Invited| {
            invited.code_sha256 == hash && now < invited.until && is_admin(&invited.by)
        };
        let mut people = self.people.iter();
        let (name, _) =
            people.find(|(_, member)| member.invitation.as_ref().is_some_and(is_open))?;
        Some(name)
    }

    /// Whoever had this name is gone, and nothing of theirs may pass to the next who has it.
    pub fn end_all_of(&mut self, name: &str) {
        let who = Who::Member(name.to_owned());
        for member in self.people.values_mut() {
            member.invitation.take_if(|invited| invited.by == who);
        }
        self.sign_ins.retain(|_, listed| listed.who != who);
    }
}

//! Inviting people, and changing or removing them. All of it blocks.

use model::api::{Failure, Invitation, Joined, Person, PersonRow, Role};
use model::{Code, File, Settings, now_ms};

use super::Access;
use super::team::{Invited, Member, Team, Who};
use crate::error::invalid_field;

const INVITATION_MS: u64 = 7 * 24 * 3_600_000;
const TOKEN_PREFIX: &str = "mcpp_";

impl Access {
    pub(crate) fn people(&self) -> Result<Vec<PersonRow>, Failure> {
        let team = self
            .sessions
            .team
            .read()
            .map_err(|reason| Failure::new(500, reason))?;
        let row = |(name, member): (&String, &Member)| PersonRow {
            name: name.clone(),
            role: member.role,
            has_joined: member.token_sha256.is_some(),
            invited_until: member.invitation.as_ref().map(|invited| invited.until),
        };
        Ok(team.people.iter().map(row).collect())
    }

    /// `url` is the console's own.
    pub(crate) fn invite(
        &self,
        Person { name, role }: &Person,
        by: Who,
        url: &str,
    ) -> Result<Invitation, Failure> {
        let refuse = |reason| invalid_field(File::Settings, "name", reason);
        if !is_persons_name(name) {
            return Err(refuse(Code::PersonNameInvalid.into()));
        }
        self.change_team(|team| {
            if team
                .people
                .keys()
                .any(|other| other.to_lowercase() == name.to_lowercase())
            {
                return Err(refuse(Code::NameInUse.with("name", name)));
            }
            let member = team.people.entry(name.clone()).or_default();
            member.role = *role;
            Ok(open_invitation(member, by, url))
        })
    }

    pub(crate) fn invite_again(
        &self,
        name: &str,
        by: Who,
        url: &str,
    ) -> Result<Invitation, Failure> {
        self.change_team(|team| Ok(open_invitation(member(team, name)?, by, url)))
    }

    /// Someone who is invited again has lost their token, so that one and its sign-ins end.
    pub(crate) fn join(&self, code: &str, settings: &Settings) -> Result<Joined, Failure> {
        let invitee = |team: &Team| {
            let name = team
                .invitee_of(code.trim(), settings, now_ms())
                .map(str::to_owned);
            name.ok_or_else(|| Failure::new(401, Code::InvitationUnknown))
        };
        // A stranger's guess takes no lock, and reads no file.
        invitee(&self.sessions.team.get())?;
        self.change_team(|team| {
            let name = invitee(team)?;
            team.end_all_of(&name);
            let token = TOKEN_PREFIX.to_owned() + &hub::random_token();
            let member = member(team, &name)?;
            member.invitation = None;
            member.token_sha256 = Some(gateway::hash_key(&token));
            Ok(Joined {
                role: member.role,
                name,
                token,
            })
        })
    }

    pub(crate) fn set_role(&self, name: &str, role: Role) -> Result<(), Failure> {
        self.change_team(|team| {
            member(team, name)?.role = role;
            Ok(())
        })
    }

    pub(crate) fn remove_person(&self, name: &str) -> Result<(), Failure> {
        self.change_team(|team| {
            member(team, name)?;
            team.people.shift_remove(name);
            team.end_all_of(name);
            Ok(())
        })
    }

    fn change_team<T>(
        &self,
        change: impl FnOnce(&mut Team) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let changed = self.sessions.team.update(change);
        changed.map_err(|reason| Failure::new(500, reason))?
    }
}

fn member<'t>(team: &'t mut Team, name: &str) -> Result<&'t mut Member, Failure> {
    let unknown = || Failure::new(404, Code::NoSuchPerson.with("name", name));
    team.people.get_mut(name).ok_or_else(unknown)
}

/// The code is in the fragment, which no proxy and no chat program's preview gets to see.
fn open_invitation(member: &mut Member, by: Who, url: &str) -> Invitation {
    let code = hub::random_token();
    let until = now_ms() + INVITATION_MS;
    member.invitation = Some(Invited {
        code_sha256: gateway::hash_key(&code),
        by,
        until,
    });
    Invitation {
        url: format!("{url}/join#{code}"),
        until,
    }
}

/// It must fit a URL's path, and cannot be taken for `(admin)` or for an email address.
fn is_persons_name(name: &str) -> bool {
    name.starts_with(char::is_alphanumeric)
        && !name.ends_with(' ')
        && name.chars().count() <= 64
        && name
            .chars()
            .all(|c| c.is_alphanumeric() || " ._-".contains(c))
}

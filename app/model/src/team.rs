//! The settings for a team: `[oidc]` and `[alerts]`. `T` is a secret, or in a form its mask.

use serde::{Deserialize, Serialize};

use crate::Secret;
use crate::api::Role;
use crate::schema::choice;

choice!(
    /// `auto` goes by the webhook's host, and gives Slack's shape to any that it does not know.
    AlertFormat { Auto = "auto", Slack = "slack", Feishu = "feishu", Dingtalk = "dingtalk" }
);

choice!(AlertLanguage { En = "en", Zh = "zh" });

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Oidc<T = String> {
    pub issuer: Option<String>,
    pub client_id: Option<String>,
    #[cfg_attr(feature = "openapi", schema(value_type = String))]
    pub client_secret: T,
    /// Each is an email address, `*@` and a domain, or `sub:` and the provider's id for a person.
    pub admins: Vec<String>,
    pub viewers: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Alerts<T = String> {
    /// Whoever knows it can post there, so all of it is secret.
    #[cfg_attr(feature = "openapi", schema(value_type = String))]
    pub webhook_url: T,
    /// For a Feishu or DingTalk robot that asks for signed messages.
    #[serde(default)]
    #[cfg_attr(feature = "openapi", schema(value_type = String))]
    pub signing_secret: T,
    /// How long a service is down before that is told.
    pub after_seconds: Option<f64>,
    #[serde(default)]
    pub format: AlertFormat,
    #[serde(default)]
    pub language: AlertLanguage,
}

impl Oidc<Secret> {
    /// `email` must be one that the provider has verified. The entry that names a person most
    /// narrowly wins, and between equals the lesser role.
    pub fn role_of(&self, subject: &str, email: Option<&str>) -> Option<Role> {
        let names_person = |entry: &str| match entry.strip_prefix("sub:") {
            Some(wanted) => wanted == subject,
            None => email.is_some_and(|email| email.eq_ignore_ascii_case(entry)),
        };
        let names_domain = |entry: &str| {
            let domain = email.and_then(|email| email.rsplit_once('@'));
            let both = entry.strip_prefix("*@").zip(domain);
            both.is_some_and(|(wanted, (_, domain))| wanted.eq_ignore_ascii_case(domain))
        };
        self.role_by(names_person).or(self.role_by(names_domain))
    }

    fn role_by(&self, matches: impl Fn(&str) -> bool) -> Option<Role> {
        let lists = [(&self.viewers, Role::Viewer), (&self.admins, Role::Admin)];
        let mut lists = lists.into_iter();
        let (_, role) = lists.find(|(list, _)| list.iter().any(|entry| matches(entry.trim())))?;
        Some(role)
    }

    pub fn masked(&self, mask: impl Fn(&str) -> String) -> Oidc {
        Oidc {
            issuer: self.issuer.clone(),
            client_id: self.client_id.clone(),
            client_secret: mask(self.client_secret.expose()),
            admins: self.admins.clone(),
            viewers: self.viewers.clone(),
        }
    }
}

impl<T> Alerts<T> {
    pub fn with_secrets<U>(&self, convert: impl Fn(&T) -> U) -> Alerts<U> {
        Alerts {
            webhook_url: convert(&self.webhook_url),
            signing_secret: convert(&self.signing_secret),
            after_seconds: self.after_seconds,
            format: self.format,
            language: self.language,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_narrowest_entry_gives_the_role() {
        let list = |entries: &str| entries.split(' ').map(str::to_owned).collect();
        let oidc = Oidc::<Secret> {
            admins: list("Ann@a.example *@b.example sub:7 both@c.example"),
            viewers: list("*@a.example guest@b.example both@c.example"),
            ..Oidc::default()
        };
        for (email, role) in [
            ("ann@A.example", Some(Role::Admin)),
            ("bo@a.example", Some(Role::Viewer)),
            ("bo@b.example", Some(Role::Admin)),
            ("guest@b.example", Some(Role::Viewer)),
            ("both@c.example", Some(Role::Viewer)),
            ("bo@evil-b.example", None),
            ("bo@b.example@evil.example", None),
            ("sub:7", None),
        ] {
            assert_eq!(oidc.role_of("1", Some(email)), role, "{email}");
        }
        assert_eq!(oidc.role_of("7", None), Some(Role::Admin));
    }
}

//! Enables or disables many services in one save.

use std::collections::BTreeSet;
use std::sync::Arc;

use config::Change;
use model::api::{Failure, Saved};
use serde_json::json;

use super::services::{FORM, servers};
use super::{Console, Pick, Write};

impl Console {
    /// `None` means every service. If one cannot be switched, none is.
    pub async fn switch_services(
        self: &Arc<Self>,
        names: Option<Vec<String>>,
        enabled: bool,
        write: Write,
    ) -> Result<Saved, Failure> {
        self.save(write, move |console, now| {
            let positions: BTreeSet<usize> = match names {
                Some(names) => names
                    .into_iter()
                    .map(|name| console.position(&Pick::Name(name), now))
                    .collect::<Result<_, _>>()?,
                None => (0..now.config.services.len()).collect(),
            };
            let patch = json!({"enabled": enabled});
            let file = now.config.services_file();
            let mut change = Change::default();
            for index in positions {
                let path = servers().index(index);
                change.merge(file, &path, now.raw(file, &path), &patch, &FORM);
            }
            Ok(change)
        })
        .await
        .map_err(|failure| self.naming_services(failure))
    }

    /// A problem names only its field, which does not tell which of many services is at fault.
    fn naming_services(&self, mut failure: Failure) -> Failure {
        let now = self.snapshot();
        for problem in &mut failure.problems {
            if let Some(index) = problem.service
                && let Some(service) = now.config.services.get(index)
            {
                problem.path = match service.key() {
                    "" => format!("servers.{index}.{}", problem.path),
                    name => format!("{name}.{}", problem.path),
                };
            }
        }
        failure
    }
}

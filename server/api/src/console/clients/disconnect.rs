//! Disconnects a client: its file as it was, its services back, and its key revoked.

use std::collections::BTreeSet;
use std::sync::Arc;

use clients::{ClientFile, Moved, Permissions, Record};
use config::{Change, Edit, Outcome, Path, Snapshot};
use import::Client;
use model::api::{ClientChange, Failure, Skipped};
use model::{Code, File, Message};

use super::moving::runs_alike;
use super::situation::{Situation, client_with_id, refused};
use crate::console::services::{servers, settings_path};
use crate::console::{Console, Write};
use crate::error::{ApiError, config_failure};

struct Plan {
    file: ClientFile,
    restored: ClientFile,
    permissions: Option<Permissions>,
    /// What changes in the console's own files.
    change: Change,
    write: Write,
    _lock: std::fs::File,
}

impl Console {
    pub async fn disconnect_client(
        self: &Arc<Self>,
        id: &str,
        write: Write,
    ) -> Result<ClientChange, Failure> {
        let client = client_with_id(id)?;
        let (plan, shown) = self
            .blocking(move |console| console.plan_disconnecting(client, &write))
            .await??;
        let saved = self.write(|console| plan.carry_out(console)).await?;
        Ok(ClientChange {
            diff: saved.diff,
            ..shown
        })
    }

    fn plan_disconnecting(
        &self,
        client: &'static Client,
        write: &Write,
    ) -> Result<(Plan, ClientChange), Failure> {
        let lock = self.records().lock().map_err(refused)?;
        let situation = self.situation(client).map_err(refused)?;
        let Situation { file, now, .. } = &situation;
        let Some(record) = &situation.record else {
            return Err(refused(
                Code::ClientNotConnected.with("client", client.name),
            ));
        };
        // A key could not be found in a broken file, and would outlive its record.
        if let Some(broken) = now.broken() {
            return Err(config_failure(broken));
        }
        let restored = clients::undone(file, record, situation.own_entry()).map_err(refused)?;
        let mut shown = self.client_change(&situation, &restored, record, write)?;

        let others = self.records().moved_by_others(client);
        let mut leaving = BTreeSet::new();
        for moved in &record.moved {
            let name = &moved.name_in_client;
            if file.server(name).is_null() && !restored.server(name).is_null() {
                shown.moved.push(name.clone());
            }
            match position_to_remove(now, &restored, moved, &others) {
                Ok(position) => leaving.extend(position),
                Err(why) => shown.left.push(Skipped::new(name, &shown.path, why)),
            }
        }
        let mut change = plan_removals(now, &leaving);
        if let Some(name) = situation.own_key_name() {
            change.push(File::Settings, Edit::Remove(Path::of(&["keys", name])));
        }
        let plan = Plan {
            permissions: permissions_after(file, record),
            file: file.clone(),
            restored,
            change,
            write: situation.write(write),
            _lock: lock,
        };
        Ok((plan, shown))
    }
}

impl Plan {
    /// The client has its services back before the console lets go of them. The record goes last, so that
    /// disconnecting again finishes the work after a crash.
    fn carry_out(self, console: &Console) -> Result<Outcome, ApiError> {
        let save = || console.store.save(&self.write, |_| Ok(self.change));
        if self.write.dry_run {
            return save();
        }
        let replace = |old: &ClientFile, new: &ClientFile, permissions| {
            if old.text == new.text {
                return Ok(());
            }
            let (old_text, new_text) = (old.text.as_deref(), new.text.as_deref());
            clients::replace(&old.path, old_text, new_text, permissions).map_err(refused)
        };
        replace(&self.file, &self.restored, self.permissions)?;
        let saved = save();
        match saved {
            Ok(_) => console
                .records()
                .forget(self.file.client)
                .map_err(refused)?,
            Err(_) => replace(&self.restored, &self.file, None)?,
        }
        saved
    }
}

/// A file that has changed may have gained a secret while it was private, so it stays private.
fn permissions_after(file: &ClientFile, record: &Record) -> Option<Permissions> {
    let is_untouched = file.digest() == record.written;
    record.permissions.filter(|_| is_untouched)
}

/// Where the console has a moved service that it can let go of. Fails with the reason why it keeps it.
fn position_to_remove(
    now: &Snapshot,
    restored: &ClientFile,
    moved: &Moved,
    others: &[Moved],
) -> Result<Option<usize>, Message> {
    let name = &moved.name_in_console;
    let services = &now.config.services;
    let position = services.iter().position(|service| service.key() == name);
    let Some(position) = position.filter(|_| moved.is_borrowed) else {
        return Ok(None);
    };
    if others.iter().any(|other| other.name_in_console == *name) {
        return Err(Code::KeptForOthers.into());
    }
    match restored.draft(&moved.name_in_client) {
        Ok(draft) if runs_alike(&now.config, &services[position], &draft) => Ok(Some(position)),
        _ => Err(Code::KeptDifferent.into()),
    }
}

/// Each list is edited from its end, so that earlier positions still hold.
fn plan_removals(now: &Snapshot, positions: &BTreeSet<usize>) -> Change {
    let settings = &now.config.settings;
    let mut change = Change::default();
    let mut names = Vec::new();
    for &position in positions.iter().rev() {
        let name = now.config.services[position].key();
        let entry = servers().index(position);
        change.push(now.config.services_file(), Edit::Remove(entry));
        if settings.services.contains_key(name) {
            change.push(File::Settings, Edit::Remove(settings_path(name)));
        }
        names.push(name);
    }
    for (group_name, group) in &settings.groups {
        for (index, member) in group.services.iter().enumerate().rev() {
            if names.contains(&member.trim()) {
                let member = Path::of(&["groups", group_name, "services"]).index(index);
                change.push(File::Settings, Edit::Remove(member));
            }
        }
    }
    change
}

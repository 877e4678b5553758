//! Which clients are on this machine, and whether each is connected.

use std::sync::Arc;

use import::{CLIENTS, Client};
use model::api::{ClientRow, ClientState, Failure};
use model::{Code, Message};

use super::situation::{Situation, path_of};
use crate::console::Console;

impl Console {
    pub async fn clients(self: &Arc<Self>) -> Result<Vec<ClientRow>, Failure> {
        self.blocking(|console| {
            let rows = CLIENTS.iter().map(|client| console.client_row(client));
            rows.flatten().collect()
        })
        .await
    }

    /// `None` if there is no trace of the client.
    fn client_row(&self, client: &'static Client) -> Option<ClientRow> {
        let record = self.records().load(client).ok().flatten();
        if record.is_none() && !client.is_installed() {
            return None;
        }
        let mut row = ClientRow {
            id: client.id.to_owned(),
            name: client.name.to_owned(),
            path: path_of(client, record.as_ref()).ok()?.display().to_string(),
            ..ClientRow::default()
        };
        let situation = match self.situation(client) {
            Ok(situation) => situation,
            Err(problem) => {
                if record.is_some() {
                    row.state = ClientState::Outdated;
                }
                row.problem = Some(problem);
                return Some(row);
            }
        };
        let entry = situation.console_entry();
        let key = entry.and_then(|name| situation.key_name_in(situation.file.server(name)));
        let since = record.as_ref().map_or(0, |record| record.since);
        row.own_services = situation.own_services().count();
        row.key = key.map(str::to_owned);
        row.last_call_at = key.and_then(|key| self.last_call_of(key, since));
        row.problem = record.as_ref().and_then(|_| fault(&situation));
        row.state = match record {
            Some(_) if row.problem.is_some() => ClientState::Outdated,
            Some(_) => ClientState::Connected,
            None if entry.is_some() => ClientState::ByHand,
            None => ClientState::NotConnected,
        };
        Some(row)
    }

    /// A call from before `since` was made with an earlier key of that name.
    fn last_call_of(&self, key: &str, since: u64) -> Option<u64> {
        self.hub
            .record()
            .last_call_of(key)
            .filter(|at| *at >= since)
    }
}

/// Why a client that was connected cannot reach the console now.
fn fault(situation: &Situation) -> Option<Message> {
    let Some(name) = situation.console_entry() else {
        return Some(Code::ClientEntryGone.into());
    };
    let entry = situation.file.server(name);
    if situation.key_name_in(entry).is_none() {
        Some(Code::ClientKeyGone.into())
    } else if !clients::leads_to(entry, &situation.endpoint) {
        Some(Code::ClientAddressOld.with("url", &situation.endpoint))
    } else if situation.file.is_switched_off(name) {
        Some(Code::ClientEntryOff.with("name", name))
    } else {
        None
    }
}

//! Takes our edits back out of a client's file.

use model::Message;
use serde_json::{Map, Value};

use crate::file::ClientFile;
use crate::record::Record;

/// The backup, if nothing else has changed the file. Otherwise the file, with only our part reversed.
/// `entry` is what our entry is called by now, if it is still there.
pub fn undone(
    file: &ClientFile,
    record: &Record,
    entry: Option<&str>,
) -> Result<ClientFile, Message> {
    let backup = ClientFile::parse(file.client, &file.path, record.backup.clone())?;
    // Without a backup, either we made the file or the backup was deleted. So only an empty file may go.
    let is_untouched = file.digest() == record.written;
    if is_untouched && backup.text.is_some() {
        return Ok(backup);
    }
    // Whoever deleted the file does not want it back.
    if file.text.is_none() {
        return Ok(file.clone());
    }

    let mut file = file.clone();
    for moved in &record.moved {
        let name = &moved.name_in_client;
        if file.server(name).is_null() && !backup.server(name).is_null() {
            file = file.with_server_from(&backup, name)?;
        }
    }
    if let Some(name) = entry {
        file = if backup.server(name).is_null() {
            file.without(file.place(), name)?
        } else {
            file.with_server_from(&backup, name)?
        };
    }
    file = without_our_tables(file, &backup)?;
    if is_untouched && is_empty(file.get(&[])) {
        return Ok(backup);
    }
    Ok(file)
}

/// Removes the tables that were made only to hold our entry.
fn without_our_tables(mut file: ClientFile, backup: &ClientFile) -> Result<ClientFile, Message> {
    let mut keys = file.place();
    while let Some((name, outer)) = keys.split_last() {
        if is_empty(file.get(keys)) && backup.get(keys).is_null() {
            file = file.without(outer, name)?;
        }
        keys = outer;
    }
    Ok(file)
}

fn is_empty(table: &Value) -> bool {
    table.as_object().is_some_and(Map::is_empty)
}

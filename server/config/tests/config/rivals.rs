//! Saving beside a program that rewrites the file without a lock.

use std::fs;

use mcp_console_config::{Change, Edit, Error, Write};
use model::File;
use serde_json::json;

use crate::{Folder, servers};

fn rivals_text(round: usize) -> String {
    let padding = "p".repeat(round * 53 % 400);
    format!(
        "[bot]\nround = {round}\n\n[[mcp.servers]]\nname = 'a'\ncommand = 'x'\n\n[tail]\npadding = '{padding}'\n"
    )
}

#[test]
fn an_edit_made_while_a_save_is_planned_is_kept_with_or_without_a_lease() {
    for has_lease in [true, false] {
        let folder = Folder::with(rivals_text(0));
        let _reader = (!has_lease).then(|| fs::File::open(&folder.store.paths.config).unwrap());
        let saved = folder.store.save(&Write::default(), |_| {
            fs::write(&folder.store.paths.config, rivals_text(1)).unwrap();
            let mut change = Change::default();
            change.push(File::Config, Edit::Remove(servers().index(0)));
            Ok(change)
        });
        assert!(matches!(saved, Err(Error::Stale)));
        assert_eq!(folder.load().unwrap().text(File::Config), rivals_text(1));

        folder.patch_service(0, &json!({"command": "y"})).unwrap();
        assert!(folder.text().contains("round = 1\n") && !folder.text().contains("'x'"));
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_rewrite_at_any_moment_of_a_save_is_neither_torn_nor_lost() {
    let folder = Folder::with(rivals_text(0));
    let path = &folder.store.paths.config;
    let mut random = fastrand::Rng::with_seed(13);
    for round in 1..=150 {
        // The pause only spreads the rewrites over the save; the outcome must not depend on it.
        let pause = std::time::Duration::from_micros(random.u64(..6000));
        std::thread::scope(|scope| {
            scope.spawn(|| {
                std::thread::sleep(pause);
                fs::write(path, rivals_text(round)).unwrap();
            });
            if let Err(refusal) =
                folder.patch_service(0, &json!({"command": "y".repeat(round * 37 % 300 + 1)}))
            {
                assert!(
                    matches!(refusal, Error::Stale | Error::Broken(_)),
                    "{refusal}"
                );
            }
        });
        let now = mcp_console_config::parse_value(&folder.text()).unwrap();
        let rivals = mcp_console_config::parse_value(&rivals_text(round)).unwrap();
        assert_eq!(
            [&now["bot"], &now["tail"]],
            [&rivals["bot"], &rivals["tail"]]
        );
    }
}

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};

use mcp_console_config::{Change, DataFolder, Error, Write};
use model::Code;
use serde_json::json;

use crate::{Folder, open};

const ONE: &str = "[[mcp.servers]]\nname = 'a'\ncommand = 'long-command'\n";

#[test]
fn writes_in_place_through_a_symlink() {
    let folder = Folder::with(ONE);
    let link = &folder.store.paths.config;
    let target = folder.dir.path().join("real.toml");
    fs::rename(link, &target).unwrap();
    symlink(&target, link).unwrap();
    let inode = fs::metadata(&target).unwrap().ino();
    folder.patch_service(0, &json!({"command": "x"})).unwrap();
    assert_eq!(
        fs::read_to_string(&target).unwrap(),
        ONE.replace("long-command", "x")
    );
    assert_eq!(fs::metadata(link).unwrap().ino(), inode);
}

#[test]
fn repeating_a_default_writes_nothing() {
    let folder = Folder::with(ONE);
    folder
        .patch_service(
            0,
            &json!({"enabled": true, "args": [], "env": {}, "authorization": {"mode": "none"}}),
        )
        .unwrap();
    assert_eq!(folder.text(), ONE);
}

#[test]
fn refuses_a_stale_revision_a_broken_file_and_a_read_only_one() {
    let refusal = |folder: &Folder| {
        let saved = folder.patch_service(0, &json!({"name": "b"}));
        saved.err().unwrap().reason().code
    };
    let folder = Folder::with(ONE);
    let write = Write {
        revision: Some("old".into()),
        ..Write::default()
    };
    let stale = folder.store.save(&write, |_| Ok(Change::default()));
    assert!(matches!(stale, Err(Error::Stale)));

    fs::set_permissions(
        &folder.store.paths.config,
        fs::Permissions::from_mode(0o400),
    )
    .unwrap();
    assert_eq!(refusal(&folder), Code::FileUnwritable);
    assert_eq!(folder.text(), ONE);

    let folder = Folder::with("[[mcp.servers]\n");
    assert_eq!(refusal(&folder), Code::FileBroken);
    assert_eq!(folder.text(), "[[mcp.servers]\n");
}

#[test]
fn a_save_may_leave_a_bad_entry_but_not_make_one() {
    let folder = Folder::with(format!("{ONE}[[mcp.servers]]\nname = 'bad'\nargs = [80]\n"));
    folder.patch_service(0, &json!({"enabled": false})).unwrap();
    folder
        .patch_service(1, &json!({"name": "renamed"}))
        .unwrap();

    let refused = folder
        .patch_service(0, &json!({"enabled": true, "command": ""}))
        .err()
        .unwrap();
    assert!(matches!(refused, Error::Invalid(_)));
    assert_eq!(refused.problems().len(), 1);
    assert_eq!(refused.problems()[0].service, Some(0));

    let mended = folder
        .patch_service(1, &json!({"command": "x", "args": ["80"]}))
        .unwrap();
    assert_eq!(mended.after.config.problems, []);
}

#[test]
fn maibots_own_file_gains_no_dependence_on_a_variable() {
    let folder = Folder::with(format!("[inner]\nversion = '1'\n{ONE}"));
    let refused = folder
        .patch_service(0, &json!({"env": {"A": "${A}"}}))
        .err()
        .unwrap();
    assert_eq!(refused.problems()[0].reason.code, Code::MaibotWouldIgnore);
    folder
        .patch_service(0, &json!({"enabled": false, "env": {"A": "${A}"}}))
        .unwrap();
}

#[test]
fn an_interrupted_write_is_finished_but_a_later_edit_wins() {
    let new = ONE.replace("'a'", "'a much longer name'");
    let torn = format!(
        "{}{}{}",
        &new[..30],
        &ONE[30..],
        "\n".repeat(new.len() - ONE.len())
    );
    for (found, expected) in [
        (torn.as_str(), new.as_str()),
        (ONE, ONE),
        ("[mcp] # by hand\n", "[mcp] # by hand\n"),
    ] {
        let folder = Folder::with(found);
        let note = json!([{"path": folder.store.paths.config, "old": ONE, "new": new}]);
        fs::write(folder.store.data.path("journal"), note.to_string()).unwrap();
        open(&folder.dir).current();
        assert_eq!(folder.text(), expected);
        assert_eq!(fs::read(folder.store.data.path("journal")).unwrap(), b"");
    }
}

#[test]
fn a_data_folder_of_a_later_release_is_refused() {
    let folder = Folder::with(ONE);
    fs::write(folder.store.data.path("format"), "2\n").unwrap();
    assert_eq!(
        DataFolder::open(&folder.store.data.path(""))
            .unwrap_err()
            .code,
        Code::DataFolderNewer
    );
}

#[test]
fn the_history_writes_the_two_texts_as_format_1_has_them() {
    let folder = Folder::with(ONE);
    let name = format!("history/00000001-{}", folder.store.current().revision);
    let stored = fs::read_to_string(folder.store.data.path(&name)).unwrap();
    let texts = stored.lines().nth(1).unwrap();
    assert_eq!(texts, json!([ONE, null]).to_string());
}

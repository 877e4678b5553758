//! Restoring a version over a file that is broken or lost.

use super::*;

#[test]
fn a_deleted_or_emptied_file_comes_back_whole() {
    let spoils: [fn(&std::path::Path); 3] = [
        |path| fs::remove_file(path).unwrap(),
        |path| fs::write(path, "").unwrap(),
        |path| fs::write(path, "\n").unwrap(),
    ];
    // A restart also makes the console believe the empty file.
    for (spoil, restarts) in spoils
        .into_iter()
        .flat_map(|spoil| [(spoil, false), (spoil, true)])
    {
        let mut folder = Folder::seen(CONFIG, &key("a", "a"));
        spoil(&folder.store.paths.config);
        if restarts {
            folder.restart();
        }
        assert!(folder.shown(File::Config).whole);
        folder
            .edit(File::Settings, Edit::Remove(Path::of(&["keys", "a"])))
            .unwrap();
        assert_eq!(folder.store.current().is_sound(), restarts);
        assert_eq!(folder.readable_versions(), [1]);

        let outcome = folder.restore(1).unwrap();
        assert_eq!(
            (folder.text().as_str(), folder.key_names().len()),
            (CONFIG, 0)
        );
        let diff = &masker().diff(&outcome.before, &outcome.after)[0].text;
        assert!(
            diff.contains("+[chat]") && !diff.contains("SECRET"),
            "{diff}"
        );
        folder.restore(outcome.undo.unwrap()).unwrap();
        assert_eq!(
            (folder.text().trim(), folder.readable_versions()),
            ("", vec![4, 1])
        );
    }
}

#[test]
fn a_lost_file_comes_back_whole_even_after_a_save_has_begun_a_new_one() {
    let mut folder = Folder::seen(CONFIG, "");
    fs::remove_file(&folder.store.paths.config).unwrap();
    folder.restart();
    folder
        .edit(
            File::Config,
            Edit::Insert(servers(), 0, vec![json!({"name": "new", "command": "x"})]),
        )
        .unwrap();
    let outcome = folder.restore(1).unwrap();
    assert_eq!(folder.text(), CONFIG);
    assert!(
        masker().diff(&outcome.before, &outcome.after)[0]
            .text
            .contains("+[chat]")
    );
}

#[test]
fn a_restore_takes_back_the_typo_and_keeps_sound_edits_of_other_sections() {
    let edited = |text: &str| {
        text.replace("\"1\"", "\"2\"")
            .replace("\"short\"\n", "\"long\"\n\n[new]\na = 1\n")
    };
    for (right, typo, ..) in TYPOS {
        let folder = Folder::seen(CONFIG, "");
        let broken = edited(&CONFIG.replacen(right, typo, 1)).replace("\"one\"", "\"two\"");
        folder.by_hand(File::Config, &broken);

        let outcome = folder.restore(1).unwrap();
        assert_eq!(folder.text(), edited(CONFIG), "{typo}");
        let diff = &masker().diff(&outcome.before, &outcome.after)[0].text;
        assert!(
            !diff.contains("SECRET") && diff.contains("+name = \"one\""),
            "{diff}"
        );
        folder.restore(outcome.undo.unwrap()).unwrap();
        assert_eq!(folder.text(), broken);
    }
}

#[test]
fn a_restore_mends_several_typos_and_a_file_that_was_cut_off() {
    let two_typos = CONFIG
        .replace("\"mai\"", "\"mai")
        .replace("[chat]", "chat]")
        + "added = 1\n";
    let cut_off = &CONFIG[..CONFIG.find("SECRET-env").unwrap()];
    for (broken, expected) in [
        (two_typos.as_str(), format!("{CONFIG}added = 1\n")),
        (cut_off, CONFIG.to_owned()),
    ] {
        let folder = Folder::seen(CONFIG, "");
        folder.by_hand(File::Config, broken);
        let outcome = folder.restore(1).unwrap();
        assert_eq!(folder.text(), expected);
        assert!(
            masker().diff(&outcome.before, &outcome.after)[0]
                .text
                .contains("+[chat]")
        );
    }
}

#[test]
fn no_restore_revives_a_key_that_was_revoked_around_broken_settings() {
    let all = [key("a", "a"), key("b", "b"), key("c", "c")].concat();
    let folder = Folder::seen(CONFIG, &all);
    folder
        .edit(File::Settings, Edit::Remove(Path::of(&["keys", "a"])))
        .unwrap();
    // One edit both deletes `b` and breaks the file.
    folder.by_hand(File::Settings, &key("c", "c").replace("c]", "c"));
    folder.restore(1).unwrap();
    assert_eq!(folder.key_names(), ["c"]);

    folder.by_hand(File::Settings, &format!("oops\n{}", key("c", "c")));
    let undo = folder
        .put(File::Settings, "# no keys\n", true)
        .unwrap()
        .undo
        .unwrap();
    folder.restore(undo).unwrap();
    assert_eq!(folder.settings(), "oops\n[keys.c]\nsha256 = \"\"\n");
}

#[test]
fn only_an_undo_gives_a_key_its_groups_back() {
    let settings = format!(
        "[groups.g]\nservices = []\n\n{}groups = [\"g\"] # why\n",
        key("a", "a")
    );
    let without_group = format!("{}groups = [] # why\n", key("a", "a"));
    let folder = Folder::seen(CONFIG, &settings);
    folder.put(File::Settings, &without_group, true).unwrap();
    folder.restore(1).unwrap();
    assert_eq!(folder.settings(), settings);

    folder.put(File::Settings, &without_group, true).unwrap();
    folder.patch_service(0, &json!({"command": "y"})).unwrap();
    folder.restore(1).unwrap();
    assert_eq!(folder.settings(), settings.replace("[\"g\"]", "[]"));

    let folder = Folder::seen(CONFIG, &settings);
    folder
        .put(
            File::Settings,
            &format!("{}groups = []\n", key("a", "b")),
            true,
        )
        .unwrap();
    folder.restore(1).unwrap();
    assert_eq!(
        folder.store.current().config.settings.keys["a"].groups,
        Some(Vec::new())
    );
}

#[test]
fn a_history_of_format_1_is_listed_and_restored() {
    let folder = Folder::with("[mcp\n");
    let about =
        r#"{"id":7,"at":1,"origin":"hand","summary":[{"code":"version_first"}],"readable":true}"#;
    let stored = format!("{about}\n{}\n", json!([CONFIG, null]));
    folder
        .store
        .data
        .write("history/00000007-0123456789abcdef", stored.as_bytes())
        .unwrap();
    assert_eq!(folder.readable_versions(), [7]);
    folder.restore(7).unwrap();
    assert_eq!(folder.text(), CONFIG);
}

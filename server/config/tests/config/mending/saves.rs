//! Saving beside a file that is broken or empty.

use super::*;

#[test]
fn a_value_that_all_depend_on_changes_nothing_while_it_cannot_be_read() {
    let settings = format!("[groups.g]\nservices = []\n{}", key("a", "a"));
    let with_client = |lines: &str| format!("{CONFIG}[mcp.client]\n{lines}\n");
    for (file, text) in [
        (File::Config, CONFIG.replace("= true", "= \"true\"")),
        (
            File::Config,
            CONFIG.replace("[[mcp.servers]]", "[mcp.servers]"),
        ),
        (File::Config, CONFIG.replace("enable = true", "client = 1")),
        (File::Config, with_client("client_version = 2.0")),
        (File::Config, with_client("roots.enable = 1")),
        (File::Config, with_client("roots.items = ['file:///a']")),
        (File::Settings, settings.replace("[keys.a]", "[[keys]]")),
        (File::Settings, settings.replace("[groups.g]", "[[groups]]")),
        (File::Settings, format!("sampling.base_url = 1\n{settings}")),
    ] {
        let folder = Folder::seen(CONFIG, &settings);
        let running = folder.store.current().config.clone();
        folder.by_hand(file, &text);
        let now = folder.store.current();
        assert!(!now.is_sound() && now.config == running, "{text}");
    }
}

#[test]
fn keys_are_revoked_beside_a_config_that_is_broken_or_not_even_text() {
    for broken in [&b"chat]\n"[..], b"# \xc2\xf3"] {
        let folder = Folder::seen(CONFIG, &[key("a", "a"), key("b", "b")].concat());
        fs::write(&folder.store.paths.config, broken).unwrap();
        folder
            .edit(File::Settings, Edit::Remove(Path::of(&["keys", "a"])))
            .unwrap();
        assert_eq!(folder.key_names(), ["b"]);
        folder.by_hand(File::Settings, "# none\n");
        assert_eq!(folder.store.current().config.services.len(), 1);
        assert_eq!(
            refusal(folder.edit(File::Config, Edit::Remove(servers().index(0))))
                .reason()
                .code,
            Code::FileBroken
        );
        assert_eq!(fs::read(&folder.store.paths.config).unwrap(), broken);
    }
}

#[test]
fn beside_broken_settings_services_are_edited_but_a_new_one_waits() {
    let folder = Folder::seen(CONFIG, &key("a", "a"));
    folder.by_hand(File::Settings, "[services.new\ndeny_tools = ['*']\n");
    folder.patch_service(0, &json!({"command": "y"})).unwrap();
    folder
        .edit(
            File::Config,
            Edit::Insert(servers(), 1, vec![json!({"name": "new", "command": "x"})]),
        )
        .unwrap();
    let waiting = || {
        folder
            .store
            .current()
            .config
            .problems
            .iter()
            .map(|problem| problem.service)
            .collect::<Vec<_>>()
    };
    assert_eq!((waiting(), folder.key_names().len()), (vec![Some(1)], 1));
    folder.by_hand(File::Settings, "[services.new]\ndeny_tools = ['*']\n");
    assert_eq!(waiting(), []);
}

#[test]
fn a_file_that_a_save_emptied_has_not_vanished_for_another_process() {
    let folder = Folder::seen("[[mcp.servers]]\nname = 'a'\ncommand = 'x'\n", "");
    let other = open(&folder.dir);
    other.current();
    folder
        .edit(File::Config, Edit::Remove(servers().index(0)))
        .unwrap();
    assert_eq!(folder.text(), "");
    assert!(other.current().is_sound() && other.current().config.services.is_empty());
    assert_eq!(folder.readable_versions(), [2, 1]);
}

#[test]
fn a_save_that_could_not_be_read_again_is_refused() {
    let folder = Folder::seen(CONFIG, "");
    let large = format!("# {}\n", "x".repeat(16 << 20));
    let too_large = folder.store.replace(&Write::default(), |now| {
        let typed = FileText {
            text: large,
            ..FileText::default()
        };
        retyped(
            now,
            &folder.store.history(),
            &masker(),
            File::Settings,
            &typed,
        )
    });
    assert_eq!(
        refusal(too_large).problems()[0].reason.code,
        Code::FileTooLarge
    );

    let deep = (0..100).fold(json!(1), |inner, _| json!([inner]));
    assert_eq!(
        refusal(folder.edit(
            File::Settings,
            Edit::Set(Path::of(&["services", "a", "vendor"]), deep)
        )),
        Error::EditRefused(File::Settings, Refusal::ResultBroken)
    );
    assert_eq!(
        refusal(folder.edit(File::Settings, Edit::Set(Path::of(&["keys"]), json!(1))))
            .reason()
            .code,
        Code::Invalid
    );
    let absent = Path::of(&["groups", "absent"]);
    assert_eq!(
        refusal(folder.edit(File::Settings, Edit::Remove(absent.clone()))),
        Error::EditRefused(File::Settings, Refusal::DoesNotFit(absent))
    );
    assert_eq!([folder.text(), folder.settings()], [CONFIG, ""]);
}

#[test]
fn a_secret_means_the_same_when_the_quotes_around_its_mask_are_changed() {
    for (stored, from, to, expected) in [
        (r#""a\\b\"c""#, "\"", "'", r#"'a\b"c'"#),
        (r#"'a\b"c'"#, "'", "\"", r#""a\\b\"c""#),
        // Not valid as it was, so this is a mend.
        (r#""C:\Users""#, "\"", "'", r"'C:\Users'"),
    ] {
        let folder = Folder::with(format!("[[mcp.servers]]\nenv.KEY = {stored}\n"));
        let edited = folder.shown(File::Config).text.replace(from, to);
        let unmasked = masker().unmask_text(File::Config, &folder.store.current(), &edited);
        assert_eq!(
            unmasked,
            Ok(format!("[[mcp.servers]]\nenv.KEY = {expected}\n"))
        );
    }
}

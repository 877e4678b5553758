//! Files that cannot be understood: editing them whole, restoring over them, and saving beside them.

use std::fs;

use mcp_console_config::{
    Change, Edit, Error, Masker, Outcome, Path, Refusal, Write, restored, retyped,
};
use model::api::FileText;
use model::{Code, File};
use serde_json::json;

use crate::{Folder, open, servers};

const CONFIG: &str = r#"[inner]
version = "1"

[bot]
nickname = "mai"
api_key = "SECRET-bot"

[mcp]
enable = true

[[mcp.servers]]
name = "one"
command = "x"
env = { KEY = "SECRET-env", DIR = "${HOME}" }

[chat]
size = 30
style = "short"
"#;

fn key(name: &str, digit: &str) -> String {
    format!("[keys.{name}]\nsha256 = \"{}\"\n", digit.repeat(64))
}

fn masker() -> Masker {
    Masker::new(b"key")
}

impl Folder {
    /// With both files seen once, as version 1.
    fn seen(config: &str, settings: &str) -> Self {
        let folder = Self::with(config);
        folder.by_hand(File::Settings, settings);
        folder
    }

    fn by_hand(&self, file: File, text: &str) {
        fs::write(self.store.paths.of(file), text).unwrap();
        self.store.current();
    }

    fn restart(&mut self) {
        self.store = open(&self.dir);
    }

    fn settings(&self) -> String {
        fs::read_to_string(&self.store.paths.settings).unwrap()
    }

    fn key_names(&self) -> Vec<String> {
        self.store
            .current()
            .config
            .settings
            .keys
            .keys()
            .cloned()
            .collect()
    }

    fn shown(&self, file: File) -> FileText {
        masker().text(file, &self.store.current()).unwrap()
    }

    fn put(&self, file: File, text: &str, whole: bool) -> Result<Outcome, Error> {
        let typed = FileText {
            text: text.into(),
            whole,
            error_line: None,
        };
        self.store.replace(&Write::default(), |now| {
            retyped(now, &self.store.history(), &masker(), file, &typed)
        })
    }

    fn mend(&self, file: File, wrong: &str, right: &str) -> Result<Outcome, Error> {
        let shown = self.shown(file).text;
        assert!(shown.contains(wrong), "{wrong:?} is not in view:\n{shown}");
        self.put(file, &shown.replacen(wrong, right, 1), true)
    }

    fn restore(&self, id: u64) -> Result<Outcome, Error> {
        self.store.replace(&Write::default(), |now| {
            restored(now, &self.store.history(), id)
        })
    }

    fn edit(&self, file: File, edit: Edit) -> Result<Outcome, Error> {
        let mut change = Change::default();
        change.push(file, edit);
        self.store.save(&Write::default(), |_| Ok(change))
    }

    fn readable_versions(&self) -> Vec<u64> {
        let versions = self.store.history().versions().into_iter();
        versions
            .filter(|version| version.readable)
            .map(|version| version.id)
            .collect()
    }
}

#[track_caller]
fn refusal(result: Result<Outcome, Error>) -> Error {
    result.err().expect("it is refused")
}

/// What was there, the typo, its line, and the mend as it is typed in the masked text.
const TYPOS: [(&str, &str, usize, (&str, &str)); 12] = [
    ("[chat]", "chat]", 16, ("chat]", "[chat]")),
    ("[mcp]", "mcp]", 8, ("mcp]", "[mcp]")),
    (
        "[[mcp.servers]]",
        "[[mcp,servers]]",
        11,
        ("mcp,servers", "mcp.servers"),
    ),
    ("\"mai\"", "\"mai", 5, ("\napi_key", "\"\napi_key")),
    ("\"mai\"", "\"\"\"mai\"", 19, ("\"\"\"", "\"")),
    ("\"x\"", "\"\"\"x\"", 19, ("\"\"\"", "\"")),
    ("\"SECRET-env\"", "\"SECRET-env", 14, (", ", "\", ")),
    ("size = 30", "size 30", 17, ("size 30", "size = 30")),
    ("size = 30", "size ＝ 30", 17, ("＝", "=")),
    ("\" }", "\" ]", 14, ("\" ]", "\" }")),
    ("= true", "= tru", 9, ("= tru", "= true")),
    ("= true", "= \"true\"", 9, ("\"true\"", "true")),
];

#[test]
fn a_typo_is_shown_in_the_whole_file_and_mended_there_even_after_a_restart() {
    for config in [
        CONFIG.to_owned(),
        format!("\u{feff}{}", CONFIG.replace('\n', "\r\n")),
    ] {
        for (right, typo, line, (wrong, mend)) in TYPOS {
            let mut folder = Folder::seen(&config, "");
            let broken = config.replacen(right, typo, 1);
            folder.by_hand(File::Config, &broken);
            folder.restart();

            let shown = folder.shown(File::Config);
            assert!(
                shown.whole && !shown.text.contains("SECRET"),
                "{}",
                shown.text
            );
            assert_eq!(shown.text.lines().count(), CONFIG.lines().count());
            assert_eq!(shown.error_line, Some(line), "{typo}");

            let undo = folder
                .mend(File::Config, wrong, mend)
                .unwrap()
                .undo
                .unwrap();
            assert_eq!(folder.text(), config);
            folder.restore(undo).unwrap();
            assert_eq!(folder.text(), broken);
        }
    }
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
fn with_a_typo_in_each_file_either_is_mended_alone_or_both_by_a_restore() {
    let broken = || {
        let folder = Folder::seen(CONFIG, "[gateway]\n");
        folder.by_hand(File::Config, &CONFIG.replace("[chat]", "chat]"));
        folder.by_hand(File::Settings, "[gateway\n");
        folder
    };
    let folder = broken();
    folder.mend(File::Config, "chat]", "[chat]").unwrap();
    assert_eq!(folder.text(), CONFIG);
    let folder = broken();
    folder
        .mend(File::Settings, "[gateway", "[gateway]")
        .unwrap();
    assert_eq!(folder.settings(), "[gateway]\n");
    let folder = broken();
    folder.restore(1).unwrap();
    assert_eq!([folder.text(), folder.settings()], [CONFIG, "[gateway]\n"]);
}

#[test]
fn a_mend_may_keep_an_old_problem_but_add_none_with_or_without_a_history() {
    let broken = CONFIG.replace("[chat]", "chat]");
    let with_history = Folder::seen(CONFIG, "");
    with_history.by_hand(File::Config, &broken);
    for folder in [with_history, Folder::with(&broken)] {
        let mended = folder.shown(File::Config).text.replace("chat]", "[chat]");
        let refused = refusal(folder.put(File::Config, &mended.replace("\"x\"", "\"\""), true));
        let found: Vec<_> = refused
            .problems()
            .iter()
            .map(|problem| (problem.reason.code, problem.line))
            .collect();
        assert_eq!(found, [(Code::CommandRequired, Some(13))]);
        // As a script sends it, without `whole`.
        folder.put(File::Config, &mended, false).unwrap();
        assert_eq!(folder.text(), CONFIG);
    }
}

#[test]
fn a_problem_has_its_line_in_the_typed_text() {
    let folder = Folder::seen(
        &CONFIG.replace("\"SECRET-env\"", "\"\"\"SECRET\nSECRET\"\"\""),
        "",
    );
    let text = folder.shown(File::Config).text;
    for (typed, code, line) in [
        (format!("{text}args = 1\n"), Code::ExpectedTextList, 9),
        (format!("{text}args = [\n]]\n"), Code::TypedSyntax, 10),
        (format!("{text}[bot]\n"), Code::OnlyMcp, 9),
        (
            format!("{text}url = \"{}\"\n", masker().mask("other")),
            Code::MaskUnknown,
            9,
        ),
        (text.replace("true", "\"true\""), Code::ExpectedSwitch, 2),
    ] {
        let refused = refusal(folder.put(File::Config, &typed, false));
        let problem = &refused.problems()[0];
        assert_eq!((problem.reason.code, problem.line), (code, Some(line)));
    }
}

#[test]
fn only_mcp_never_replaces_a_whole_file() {
    let folder = Folder::seen(CONFIG, "");
    let section = folder.shown(File::Config).text;
    let broken = CONFIG.replace("[chat]", "chat]");
    for (now, whole) in [
        (CONFIG, true),
        (&broken, false),
        (&broken, true),
        ("", false),
    ] {
        folder.by_hand(File::Config, now);
        let refused = refusal(folder.put(File::Config, &section.replace("one", "two"), whole));
        assert_eq!(refused, Error::WholeTextNeeded);
        assert_eq!(folder.text(), now);
    }

    let only_mcp = Folder::with("[mcp]\nenable = tru\n");
    only_mcp
        .put(File::Config, "[mcp]\nenable = true\n", false)
        .unwrap();
    assert_eq!(only_mcp.text(), "[mcp]\nenable = true\n");
}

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
        refusal(folder.edit(File::Settings, Edit::Set(Path::of(&["a"]), deep))),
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

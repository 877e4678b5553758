//! Files that cannot be understood: editing them whole, restoring over them, and saving beside them.

mod restores;
mod saves;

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

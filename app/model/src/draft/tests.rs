use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde::Deserialize;
use serde_json::json;

use super::*;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Entry {
    command: String,
    timeout: Option<u8>,
    args: Vec<String>,
    env: BTreeMap<String, String>,
}

impl FormValue for Entry {}

fn with_args(words: &str) -> Entry {
    Entry {
        args: words.split_whitespace().map(str::to_owned).collect(),
        ..Entry::default()
    }
}

fn with_command(command: &str) -> Entry {
    Entry {
        command: command.into(),
        ..Entry::default()
    }
}

fn draft(loaded: &Entry, typed: &Entry, current: &Entry) -> Draft<Entry> {
    let mut draft = Draft::new(loaded.clone());
    draft.typed = typed.clone();
    draft.follow(current.clone());
    draft
}

#[test]
fn edits_of_different_items_of_a_list_are_both_kept() {
    for (typed, current, expected) in [
        ("w app", "w docs style", "w app style"),
        ("w docs a", "b w docs", "b w docs a"),
        ("docs", "w docs style", "docs style"),
    ] {
        let merged = draft(&with_args("w docs"), &with_args(typed), &with_args(current));
        assert_eq!(
            (merged.conflicts(), merged.shown()),
            (&[][..], with_args(expected))
        );
    }
}

#[test]
fn settling_a_list_keeps_the_changes_that_do_not_clash() {
    for (side, expected) in [
        (Side::Mine, "first a mine c last"),
        (Side::Theirs, "first a theirs c last"),
    ] {
        let mut merged = draft(
            &with_args("a b c"),
            &with_args("first a mine c"),
            &with_args("a theirs c last"),
        );
        assert_eq!(
            merged.conflicts(),
            [Conflict {
                path: "args".into(),
                theirs: json!(["theirs"])
            }]
        );
        merged.settle("args", side);
        assert_eq!(
            (merged.conflicts(), merged.shown()),
            (&[][..], with_args(expected))
        );
    }
}

#[test]
fn a_conflict_ends_when_the_file_goes_back() {
    let mut merged = draft(
        &with_command("old"),
        &with_command("mine"),
        &with_command("theirs"),
    );
    assert_eq!(merged.conflicts().len(), 1);
    merged.follow(with_command("old"));
    assert_eq!(
        (merged.conflicts(), merged.shown()),
        (&[][..], with_command("mine"))
    );
}

#[test]
fn text_typed_during_a_save_outlives_the_masked_reply() {
    let mut merged = Draft::new(with_command("old"));
    merged.typed = with_command("secret and more");
    merged.saved(with_command("secret"));
    merged.respell(with_command("••••"));
    assert_eq!(
        (merged.conflicts(), merged.shown()),
        (&[][..], with_command("secret and more"))
    );
}

#[test]
fn another_spelling_settles_no_conflict() {
    let mut merged = draft(
        &with_command("old"),
        &with_command("mine"),
        &with_command("••••"),
    );
    merged.respell(with_command("theirs"));
    assert_eq!(
        merged.conflicts(),
        [Conflict {
            path: "command".into(),
            theirs: json!("theirs")
        }]
    );
}

#[test]
fn a_patch_repeats_only_the_fields_that_it_is_told_to() {
    let stored = Entry {
        env: [("A".into(), "1".into()), ("B".into(), "2".into())].into(),
        ..with_args("80")
    };
    let patch = MergePatch::repeating(
        &stored,
        &stored,
        &["args".into(), "env.B".into(), "timeout".into()],
    );
    assert_eq!(
        json(&patch),
        json!({"timeout": null, "args": ["80"], "env": {"B": "2"}})
    );
}

/// Few values, so that the three versions often agree and often clash.
fn entry() -> impl Strategy<Value = Entry> {
    let args = prop::sample::subsequence(&["a", "b", "c", "d", "e"][..], 0..=5);
    let env = prop::collection::btree_map("[AB]", "[12]", 0..3);
    ("[xy]", prop::option::of(0..2_u8), args, env).prop_map(|(command, timeout, args, env)| Entry {
        command,
        timeout,
        args: args.into_iter().map(str::to_owned).collect(),
        env,
    })
}

fn apply(target: &mut Value, patch: &Value) {
    for (key, value) in patch.as_object().unwrap() {
        match value {
            Value::Null => drop(target.as_object_mut().unwrap().remove(key)),
            Value::Object(_) => apply(&mut target[key], value),
            _ => target[key] = value.clone(),
        }
    }
}

proptest! {
    #![proptest_config(Config { cases: 3000, rng_seed: RngSeed::Fixed(8741), failure_persistence: None, ..Config::default() })]

    #[test]
    fn no_change_of_either_side_is_lost_unasked(loaded in entry(), typed in entry(), current in entry()) {
        let merged = draft(&loaded, &typed, &current);
        let in_conflict = |path: &str| merged.conflicts().iter().any(|conflict| conflict.path == path);
        for path in ["command", "timeout", "env.A", "env.B"] {
            let at = |entry: &Entry| json(entry).pointer(&format!("/{}", path.replace('.', "/"))).cloned();
            let both_changed = at(&typed) != at(&loaded) && at(&current) != at(&loaded);
            prop_assert_eq!(in_conflict(path), both_changed && at(&typed) != at(&current));
            let expected = if at(&typed) == at(&loaded) { at(&current) } else { at(&typed) };
            prop_assert_eq!(at(&merged.typed), expected);
        }
        if in_conflict("args") {
            prop_assert_eq!(&merged.typed.args, &typed.args);
        } else {
            for item in ["a", "b", "c", "d", "e"].map(str::to_owned) {
                let has = |entry: &Entry| entry.args.contains(&item);
                let expected = if has(&typed) == has(&loaded) { has(&current) } else { has(&typed) };
                prop_assert_eq!(has(&merged.typed), expected);
            }
        }
    }

    #[test]
    fn the_same_file_again_changes_nothing(loaded in entry(), typed in entry(), current in entry()) {
        let once = draft(&loaded, &typed, &current);
        let mut twice = once.clone();
        twice.follow(current);
        prop_assert_eq!(once, twice);
    }

    #[test]
    fn once_settled_the_patch_gives_what_is_shown(
        loaded in entry(),
        typed in entry(),
        current in entry(),
        side in prop::sample::select(&[Side::Mine, Side::Theirs][..]),
    ) {
        let mut merged = draft(&loaded, &typed, &current);
        for conflict in merged.conflicts().to_vec() {
            merged.settle(&conflict.path, side);
        }
        prop_assert_eq!(merged.conflicts(), []);
        let mut file = json(&current);
        apply(&mut file, &json(&MergePatch::between(merged.current(), &merged.shown())));
        prop_assert_eq!(typed_again::<Entry>(file), merged.shown());
    }
}

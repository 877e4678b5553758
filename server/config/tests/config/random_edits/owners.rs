//! Through random moves, removals and additions, each comment stays with its owner.

use mcp_console_config::{Edit, patch};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use serde_json::json;

use crate::servers;

/// `@` becomes the entry's name, and `%` its number, which traces a comment without naming the entry.
const HEADINGS: [&str; 4] = [
    "",
    "# About @\n",
    "# Heading %\n",
    "# First line %\n# then @\n",
];
const CLOSINGS: [&str; 4] = [
    "",
    "# @ is slow\n",
    "# Closing %\n",
    "# Closing %\n# of two lines %\n",
];
const TABLE_CLOSINGS: [&str; 3] = [
    "# tries = %\n",
    "# args = [\n#   '%',\n# ]\n",
    "# [mcp.servers.env]\n# A = %\n",
];
const TABLES: [&str; 2] = [
    "[[mcp.servers]]\nname = \"@\" # Beside %\n",
    "[[mcp.servers]]\nname = \"@\"\n\n# Inside %\n[mcp.servers.headers]\nA = '1'\n",
];
const INLINE: [&str; 1] = ["{ name = \"@\" }, # Beside %\n"];

/// What may stand between two entries. Its comments are nobody's, and each has the word `loose`.
const GAPS: [&str; 4] = ["", "\n", "\n# A loose note %\n\n", "\n# --- loose % ---\n"];
const TABLE_GAPS: [&str; 2] = [
    "\n# Retired, loose %\n# [[mcp.servers]] # loose %\n# id = 'loose %'\n",
    "# [[mcp.servers]] # loose %\n\n",
];
const INLINE_GAPS: [&str; 1] = ["# { id = 'loose %' },\n"];
const TITLES: [&str; 3] = [
    "",
    "# ---- loose MCP services ----\n",
    "# My loose servers\n",
];
const TAILS: [&str; 3] = [
    "",
    "\n[chat]\n",
    "\n# The loose heading of the chat\n[chat]\n",
];

#[derive(Clone, Debug)]
struct Entry {
    heading: String,
    body: String,
    closing: String,
}

impl Entry {
    fn whole(&self) -> String {
        format!("{}{}{}", self.heading, self.body, self.closing)
    }
}

#[derive(Clone, Debug)]
struct File {
    text: String,
    entries: Vec<Entry>,
    is_inline: bool,
    /// A blank line follows every entry.
    is_spaced: bool,
}

#[derive(Clone, Debug)]
enum Action {
    Add,
    Remove,
    RemoveKeepingHeading,
    MoveTo(usize),
}

fn action() -> impl Strategy<Value = Action> {
    prop_oneof![
        1 => Just(Action::Add),
        1 => Just(Action::Remove),
        1 => Just(Action::RemoveKeepingHeading),
        3 => any::<usize>().prop_map(Action::MoveTo),
    ]
}

fn file(is_inline: bool) -> impl Strategy<Value = File> {
    let bodies = if is_inline { &INLINE[..] } else { &TABLES };
    let closings = [&CLOSINGS[..], if is_inline { &[] } else { &TABLE_CLOSINGS }].concat();
    let gaps = [
        &GAPS[..],
        if is_inline { &INLINE_GAPS } else { &TABLE_GAPS },
    ]
    .concat();
    let shape = (
        select(&HEADINGS[..]),
        select(bodies),
        select(closings),
        select(gaps),
    );
    let shapes = prop::collection::vec(shape, 1..5);
    (
        select(&TITLES[..]),
        shapes,
        select(&TAILS[..]),
        any::<bool>(),
    )
        .prop_map(move |(title, shapes, tail, is_spaced)| {
            let mut text = format!(
                "[mcp]\n{}\n{title}",
                if is_inline { "servers = [" } else { "" }
            );
            let mut entries = Vec::new();
            for (number, (heading, body, closing, gap)) in shapes.into_iter().enumerate() {
                let filled = |shape: &str| {
                    shape
                        .replace('@', &format!("s{number}"))
                        .replace('%', &number.to_string())
                };
                let entry = Entry {
                    heading: filled(heading),
                    body: filled(body),
                    closing: filled(closing),
                };
                // Prose that touches the entry above, and does not begin with the name of the one below, closes it.
                if heading.contains('%') && !is_inline && number > 0 && !text.ends_with("\n\n") {
                    text += "\n";
                }
                text += &entry.whole();
                // Prose that does not name its entry closes it only if a blank line follows.
                if is_spaced || closing.contains("Closing") || heading_would_run_on(closing, gap) {
                    text += "\n";
                }
                text += &filled(gap);
                entries.push(entry);
            }
            text += if is_inline { "]\n" } else { "" };
            File {
                text: text + tail,
                entries,
                is_inline,
                is_spaced,
            }
        })
}

/// Prose that names an entry runs on into any prose that touches it.
fn heading_would_run_on(closing: &str, gap: &str) -> bool {
    closing.contains('@') && gap.is_empty()
}

fn new_entry(name: &str, is_inline: bool) -> Entry {
    let body = if is_inline {
        "{ name = \"@\" },\n"
    } else {
        "[[mcp.servers]]\nname = \"@\"\n"
    };
    Entry {
        heading: String::new(),
        body: body.replace('@', name),
        closing: String::new(),
    }
}

/// Each of nobody's comments, with the number of entries above it.
fn loose_comments(text: &str) -> Vec<(&str, usize)> {
    let mut entries_above = 0;
    let mut found = Vec::new();
    for line in text.lines() {
        entries_above += usize::from(line.contains("name = "));
        if line.contains("loose") {
            found.push((line, entries_above));
        }
    }
    found
}

fn without_blank_lines(text: &str) -> Vec<&str> {
    text.lines().filter(|line| !line.is_empty()).collect()
}

proptest! {
    #![proptest_config(Config { cases: 1500, rng_seed: RngSeed::Fixed(5219), failure_persistence: None, ..Config::default() })]

    #[test]
    fn each_comment_stays_with_its_owner(
        file in prop_oneof![file(false), file(true)],
        actions in prop::collection::vec((any::<usize>(), action()), 1..8),
    ) {
        let File { mut text, mut entries, is_inline, .. } = file;
        for (round, (pick, action)) in actions.into_iter().enumerate() {
            if entries.is_empty() {
                break;
            }
            let before = text;
            let index = pick % entries.len();
            match action {
                Action::Add => {
                    let index = pick % (entries.len() + 1);
                    let name = format!("new{round}");
                    text = patch(&before, &[Edit::Insert(servers(), index, vec![json!({"name": name})])]).unwrap();
                    entries.insert(index, new_entry(&name, is_inline));

                    let undone = patch(&text, &[Edit::Remove(servers().index(index))]).unwrap();
                    prop_assert_eq!(without_blank_lines(&undone), without_blank_lines(&before));
                }
                Action::Remove => {
                    text = patch(&before, &[Edit::Remove(servers().index(index))]).unwrap();
                    let gone = entries.remove(index);
                    prop_assert!(gone.closing.is_empty() || !text.contains(&gone.closing), "{}", text);
                    let is_named = gone.heading.contains(" s");
                    prop_assert!(!is_named || !text.contains(&gone.heading), "{}", text);
                }
                Action::RemoveKeepingHeading => {
                    text = patch(&before, &[Edit::RemoveKeepingHeading(servers().index(index))]).unwrap();
                    prop_assert!(text.contains(&entries.remove(index).heading), "{}", text);
                }
                Action::MoveTo(to) => {
                    let to = to % entries.len();
                    text = patch(&before, &[Edit::Move { array: servers(), from: index, to }]).unwrap();
                    let moved = entries.remove(index);
                    entries.insert(to, moved);
                    prop_assert_eq!(loose_comments(&text), loose_comments(&before), "{}", text);

                    let back = patch(&text, &[Edit::Move { array: servers(), from: to, to: index }]).unwrap();
                    prop_assert_eq!(without_blank_lines(&back), without_blank_lines(&before));
                }
            }

            prop_assert_eq!(loose_comments(&text).len(), loose_comments(&before).len(), "{}", text);
            let places: Vec<_> = entries.iter().map(|entry| text.find(&entry.whole())).collect();
            prop_assert!(places.iter().all(Option::is_some) && places.is_sorted(), "{}\n->\n{}", before, text);
        }
    }

    #[test]
    fn moving_there_and_back_gives_the_same_bytes(
        file in prop_oneof![file(false), file(true)].prop_filter("spaced", |file| file.is_spaced),
        from in any::<usize>(),
        to in any::<usize>(),
    ) {
        let from = from % file.entries.len();
        let to = to % file.entries.len();
        let there = Edit::Move { array: servers(), from, to };
        let back = Edit::Move { array: servers(), from: to, to: from };
        prop_assert_eq!(patch(&file.text, &[there, back]).unwrap(), file.text);
    }
}

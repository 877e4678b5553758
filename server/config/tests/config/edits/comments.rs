//! Whose each comment is, shown by what a move, a removal and an addition do with it.

use mcp_console_config::{Edit, Path};
use serde_json::json;

use super::add;
use crate::servers;

/// `<name>` on a line stands for a whole entry.
fn spelled(sketch: &str) -> String {
    let line = |line: &str| match line
        .strip_prefix('<')
        .and_then(|rest| rest.strip_suffix('>'))
    {
        Some(name) => format!("[[mcp.servers]]\nname = \"{name}\"\n"),
        None => format!("{line}\n"),
    };
    sketch.lines().map(line).collect()
}

#[track_caller]
fn check(before: &str, edit: Edit, after: &str) {
    super::check(&spelled(before), edit, &spelled(after));
}

/// The first two entries change places, and change back to the same bytes.
#[track_caller]
fn check_swap(before: &str, after: &str) {
    check(before, swap(), after);
    check(after, swap(), before);
}

fn swap() -> Edit {
    Edit::Move {
        array: servers(),
        from: 0,
        to: 1,
    }
}

fn remove(index: usize) -> Edit {
    Edit::Remove(servers().index(index))
}

fn keep_heading(index: usize) -> Edit {
    Edit::RemoveKeepingHeading(servers().index(index))
}

#[test]
fn a_comment_that_touches_the_end_of_an_entry_is_that_entrys() {
    let file = "<git>\n# args = []\n# Slow on Mondays\n\n<web>";
    check_swap(file, "<web>\n\n<git>\n# args = []\n# Slow on Mondays");
    check(file, remove(0), "<web>");
    check(file, remove(1), "<git>\n# args = []\n# Slow on Mondays");
    check(
        file,
        add(1),
        "<git>\n# args = []\n# Slow on Mondays\n\n<new>\n\n<web>",
    );
}

#[test]
fn the_end_of_an_entry_is_the_end_of_its_last_sub_table() {
    let file = "<git>\n\n[mcp.servers.env]\n# [mcp.servers.headers]\n# A = 1\n\n<web>";
    check_swap(
        file,
        "<web>\n\n<git>\n\n[mcp.servers.env]\n# [mcp.servers.headers]\n# A = 1",
    );
    check(file, remove(0), "<web>");
}

#[test]
fn a_commented_out_setting_between_two_entries_is_the_upper_ones() {
    let file = "<git>\n# args = [\n#   \"-v\",\n# ]\n<web>";
    check_swap(file, "<web>\n<git>\n# args = [\n#   \"-v\",\n# ]");
    check(file, remove(0), "<web>");
    check(file, remove(1), "<git>\n# args = [\n#   \"-v\",\n# ]");
    check(
        file,
        add(1),
        "<git>\n# args = [\n#   \"-v\",\n# ]\n<new>\n\n<web>",
    );
}

#[test]
fn prose_between_two_entries_belongs_to_the_one_that_it_names() {
    let file = "<git>\n# Git is slow\n# Web search\n<web>";
    check_swap(file, "# Web search\n<web>\n<git>\n# Git is slow");
    check(file, remove(0), "# Web search\n<web>");
    check(file, remove(1), "<git>\n# Git is slow");
    check_swap(
        "<git>\n# Git is slow\n# on Mondays\n<web>",
        "<web>\n<git>\n# Git is slow\n# on Mondays",
    );
}

#[test]
fn prose_that_touches_two_entries_closes_the_upper() {
    let file = "<git>\n# args = []\n# Paid plan\n<web>";
    check_swap(file, "<web>\n<git>\n# args = []\n# Paid plan");
    check(file, remove(0), "<web>");
    check(file, remove(1), "<git>\n# args = []\n# Paid plan");
    check(
        "<git>\n# Paid plan\n<web>\n<db>",
        remove(1),
        "<git>\n# Paid plan\n<db>",
    );
}

#[test]
fn where_every_entry_has_a_heading_such_prose_moves_with_the_lower_and_is_never_removed() {
    let file = "# Free plan\n<git>\n# Paid plan\n<web>";
    check_swap(file, "# Paid plan\n<web>\n# Free plan\n<git>");
    check(file, remove(0), "# Paid plan\n<web>");
    check(file, remove(1), "# Free plan\n<git>\n# Paid plan");
}

#[test]
fn a_move_adds_a_blank_line_where_a_comment_would_change_owner() {
    check(
        "# Paid plan\n<git>\n<web>",
        swap(),
        "<web>\n\n# Paid plan\n<git>",
    );
    check(
        "<git>\n# Paid plan\n\n<web>\n[chat]",
        swap(),
        "<web>\n\n<git>\n# Paid plan\n\n[chat]",
    );
}

#[test]
fn prose_that_touches_the_next_section_is_that_sections() {
    let file = "<git>\n\n<web>\n# args = []\n# Replies\n[chat]";
    check_swap(file, "<web>\n# args = []\n\n<git>\n# Replies\n[chat]");
    check(file, remove(1), "<git>\n\n# Replies\n[chat]");
    check(
        file,
        add(2),
        "<git>\n\n<web>\n# args = []\n\n<new>\n# Replies\n[chat]",
    );
    check(
        "<web>\n# Web is slow\n[chat]",
        add(1),
        "<web>\n# Web is slow\n\n<new>\n[chat]",
    );
}

#[test]
fn a_commented_out_entry_stays_where_it_is() {
    let old = "# Retired\n# [[mcp.servers]]\n# name = \"old\"";
    let above = format!("<git>\n\n{old}\n# Web search\n<web>");
    check_swap(&above, &format!("# Web search\n<web>\n\n{old}\n<git>"));
    check(&above, remove(1), &format!("<git>\n\n{old}"));
    check(
        &above,
        add(1),
        &format!("<git>\n\n{old}\n<new>\n\n# Web search\n<web>"),
    );

    let below = format!("<git>\n# args = []\n{old}\n\n<web>");
    check_swap(&below, &format!("<web>\n{old}\n\n<git>\n# args = []"));
    check(&below, remove(0), &format!("{old}\n\n<web>"));
}

#[test]
fn prose_that_only_looks_like_toml_is_a_heading() {
    check(
        "<git>\n\n# timeout = too short here\n# [beta] Paid plan\n<web>",
        remove(1),
        "<git>",
    );
}

#[test]
fn the_title_of_the_list_stays_at_the_top() {
    for title in [
        "# ---- MCP services ----",
        "# My servers",
        "# MCP 服务",
        "# ====\n# Tools\n# ====",
    ] {
        let file = format!("{title}\n<git>\n\n# Paid plan\n<web>");
        check_swap(&file, &format!("{title}\n# Paid plan\n<web>\n\n<git>"));
        check(&file, remove(0), &format!("{title}\n\n# Paid plan\n<web>"));
        check(
            &file,
            add(0),
            &format!("{title}\n<new>\n\n<git>\n\n# Paid plan\n<web>"),
        );
    }
}

#[test]
fn a_divider_stays_unless_every_entry_has_one() {
    check_swap(
        "<git>\n\n# --- Remote ---\n<web>",
        "<web>\n\n# --- Remote ---\n<git>",
    );
    check_swap(
        "# --- Code ---\n<git>\n\n# --- News ---\n<web>",
        "# --- News ---\n<web>\n\n# --- Code ---\n<git>",
    );
}

#[test]
fn the_first_heading_is_removed_only_when_it_is_plainly_the_entrys_own() {
    check("# Git history\n<git>\n\n<web>", remove(0), "<web>");
    check(
        "# History\n<git>\n\n# Search\n<web>",
        remove(0),
        "# Search\n<web>",
    );
    check(
        "[mcp]\n\n# Why this is here\n<git>\n# args = []\n\n[chat]",
        remove(0),
        "[mcp]\n\n[chat]",
    );
    check(
        "# What the bot can use\n<git>\n\n<web>",
        remove(0),
        "# What the bot can use\n\n<web>",
    );
}

#[test]
fn a_kept_heading_heads_nothing() {
    check(
        "<git>\n\n# Paid\n<web>\n# a = 1\n\n<db>",
        keep_heading(1),
        "<git>\n\n# Paid\n\n<db>",
    );
    check(
        "<git>\n# Web search\n<web>\n<db>",
        keep_heading(1),
        "<git>\n\n# Web search\n\n<db>",
    );
    check("# Paid\n<web>\n[chat]", keep_heading(0), "# Paid\n\n[chat]");
    check(
        "<git>\n\n<web>\n# a = 1\n\n<db>",
        keep_heading(1),
        "<git>\n\n<db>",
    );
}

#[test]
fn entries_of_an_inline_array_follow_the_same_rules() {
    let array = |lines: &[&str]| format!("mcp.servers = [\n  {}\n]", lines.join("\n  "));
    let git = "{name = 'git'},";
    let web = "{name = 'web'},";
    let old = "# {name = 'old'},";
    let file = array(&[
        "# My servers",
        git,
        "# Git is slow",
        old,
        "# Web search",
        web,
    ]);
    check_swap(
        &file,
        &array(&[
            "# My servers",
            "# Web search",
            web,
            old,
            git,
            "# Git is slow",
        ]),
    );
    check(
        &file,
        remove(0),
        &array(&["# My servers", old, "# Web search", web]),
    );
    check(
        &file,
        remove(1),
        &array(&["# My servers", git, "# Git is slow", old]),
    );
    check(
        &array(&["# Git", git, web]),
        keep_heading(0),
        &format!("mcp.servers = [\n  # Git\n\n  {web}\n]"),
    );
    check(
        &array(&["# Code", git, "# News", web]),
        remove(1),
        &array(&["# Code", git]),
    );

    let added = format!("mcp.servers = [\n  {git}\n  # Slow\n\n  {{ name = \"new\" }},\n]");
    check(&array(&[git, "# Slow"]), add(1), &added);
    check(&added, remove(1), &array(&[git, "# Slow"]));
}

#[test]
fn tables_of_the_settings_follow_the_same_rules() {
    for parent in ["services", "keys", "groups"] {
        let remove = |name| Edit::Remove(Path::of(&[parent, name]));
        let git = format!("[{parent}.git]\nx = 1\n# y = 2\n");
        let old = format!("# [{parent}.old]\n# x = 1\n");
        let web = format!("# Web search\n[{parent}.web]\nx = 1\n# Paid plan\n");
        let file = format!("# --- Mine ---\n{git}{old}{web}");
        check(&file, remove("git"), &format!("# --- Mine ---\n{old}{web}"));
        check(&file, remove("web"), &format!("# --- Mine ---\n{git}{old}"));

        let add = Edit::Set(Path::of(&[parent, "new"]), json!({"x": 1}));
        check(
            &format!("{git}[other]"),
            add,
            &format!("{git}\n[{parent}.new]\nx = 1\n[other]"),
        );
    }
}

#[test]
fn a_new_section_takes_no_comment_from_the_one_above() {
    let enable = Edit::Set(Path::of(&["mcp", "enable"]), json!(true));
    check(
        "[bot]\n# x = 1\n<git>",
        enable,
        "[bot]\n# x = 1\n[mcp]\nenable = true\n\n<git>",
    );
}

#[test]
fn a_removed_sub_table_leaves_the_comment_that_closes_its_entry() {
    let remove_env = || Edit::Remove(servers().index(0).key("env"));
    check(
        "<git>\n\n[mcp.servers.env]\nA = 1\n# B = 2\n# Slow\n\n<web>",
        remove_env(),
        "<git>\n# Slow\n\n<web>",
    );
    check(
        "<git>\n# args = []\n[mcp.servers.env]\nA = 1\n\n<web>",
        remove_env(),
        "<git>\n# args = []\n\n<web>",
    );
}

#[test]
fn a_removed_value_takes_the_prose_that_can_only_be_its_own() {
    let remove_url = || Edit::Remove(servers().index(0).key("url"));
    check(
        "<git>\n# Staging\nurl = 1\n<web>",
        remove_url(),
        "<git>\n<web>",
    );
    check(
        "<git>\n# The staging URL\nurl = 1\nx = 1",
        remove_url(),
        "<git>\nx = 1",
    );
    check(
        "<git>\n# Staging\nurl = 1\nx = 1",
        remove_url(),
        "<git>\n# Staging\nx = 1",
    );
    check(
        "<git>\n# url = 2\nurl = 1",
        remove_url(),
        "<git>\n# url = 2",
    );

    let remove_second = || Edit::Remove(Path::of(&["a"]).index(1));
    check(
        "a = [\n  1,\n  # Loud\n  '-v',\n]",
        remove_second(),
        "a = [\n  1,\n]",
    );
    check(
        "a = [\n  1,\n  # Where\n  '-p',\n  80,\n]",
        remove_second(),
        "a = [\n  1,\n  # Where\n  80,\n]",
    );
}

#[test]
fn a_rename_changes_each_spelling_of_the_key_and_nothing_else() {
    for shape in [
        "# Mine\n[services.@] # c\ngit = 1\nx.git = 1\n\n[other]\n\n# Names\n[ services . @.'re.name' ]\ngit = 'git' # why",
        "# Names\n[services.@.rename_tools]\ngit = 'x'\n[[services.@.list]]\n[[services.@.list]]",
        "[services]\n# Where\n@.cwd = 'git' # c\nweb.cwd = 'x'\n@.rename_tools.git = 1.5",
        "services = { @.cwd = 'x', @.more = { git = 1 } } # c",
    ] {
        let rename = Edit::Rename(Path::of(&["services", "git"]), "my git".into());
        check(
            &shape.replace('@', "git"),
            rename,
            &shape.replace('@', "\"my git\""),
        );
    }
}

//! Exact text before and after each kind of edit, in each shape.

mod comments;
mod merges;

use mcp_console_config::{Edit, Path, patch};
use serde_json::json;

use crate::servers;

/// Each case also holds with CRLF, a BOM, and no final newline.
#[track_caller]
fn check(before: &str, edit: Edit, after: &str) {
    let edits = [edit];
    assert_eq!(patch(before, &edits).unwrap(), after);
    if before.matches('\n').count() > 1 {
        let windows = |text: &str| format!("\u{feff}{}", text.trim_end().replace('\n', "\r\n"));
        assert_eq!(patch(&windows(before), &edits).unwrap(), windows(after));
    }
}

fn set(key: &[&str], value: serde_json::Value) -> Edit {
    Edit::Set(
        key.iter()
            .fold(servers().index(0), |path, key| path.key(key)),
        value,
    )
}

fn add(index: usize) -> Edit {
    Edit::Insert(servers(), index, vec![json!({"name": "new"})])
}

#[test]
fn a_value_keeps_its_comment_quotes_and_kind_of_number() {
    let entry = |line: &str| format!("[[mcp.servers]]\n{line}  # why\nother = 1\n");
    check(
        &entry("name='a'"),
        set(&["name"], json!("b")),
        &entry("name='b'"),
    );
    check(
        &entry("name='a'"),
        set(&["name"], json!("it's")),
        &entry("name=\"it's\""),
    );
    check(&entry("t = 30"), set(&["t"], json!(45.0)), &entry("t = 45"));
    check(
        &entry("t = 30.0"),
        set(&["t"], json!(45)),
        &entry("t = 45.0"),
    );
}

#[test]
fn new_text_is_toml_1_0() {
    check(
        "[[mcp.servers]]\n",
        set(&["name"], json!("\u{1b}\u{7f}\n")),
        "[[mcp.servers]]\nname = \"\\u001B\\u007F\\n\"\n",
    );
}

#[test]
fn a_new_key_takes_the_shape_around_it() {
    let env = || set(&["env", "K"], json!("v"));
    check(
        "[[mcp.servers]]\n  a = 1\n\n[x]\n",
        env(),
        "[[mcp.servers]]\n  a = 1\n  env = { K = \"v\" }\n\n[x]\n",
    );
    check(
        "[[mcp.servers]]\nenv = {}\n",
        env(),
        "[[mcp.servers]]\nenv = { K = \"v\" }\n",
    );
    check(
        "[[mcp.servers]]\nenv.A = 1\nb = 2\n",
        env(),
        "[[mcp.servers]]\nenv.A = 1\nenv.K = \"v\"\nb = 2\n",
    );
    check(
        "[[mcp.servers]]\n[mcp.servers.env]\n\n[x]\n",
        env(),
        "[[mcp.servers]]\n[mcp.servers.env]\nK = \"v\"\n\n[x]\n",
    );
    check(
        "[mcp]\nservers = [{a = 1}] # c\n",
        env(),
        "[mcp]\nservers = [{a = 1, env = { K = \"v\" }}] # c\n",
    );
    check(
        "[[mcp.servers]]\nenv = {\n  A = 1 # a\n}\n",
        env(),
        "[[mcp.servers]]\nenv = {\n  A = 1, # a\n  K = \"v\"\n}\n",
    );
}

#[test]
fn missing_sections_are_created_outside_the_run_of_services() {
    let roots = || Edit::Set(Path::of(&["mcp", "client", "roots", "enable"]), json!(true));
    check(
        "[bot]\na = 1\n",
        roots(),
        "[bot]\na = 1\n\n[mcp.client.roots]\nenable = true\n",
    );
    check(
        "[mcp]\n\n[[mcp.servers]]\n",
        roots(),
        "[mcp]\n\n[mcp.client.roots]\nenable = true\n\n[[mcp.servers]]\n",
    );
    check(
        "a = 1\n\n# first\n[[mcp.servers]]\n",
        Edit::Set(Path::of(&["mcp", "enable"]), json!(false)),
        "a = 1\n\n[mcp]\nenable = false\n\n# first\n[[mcp.servers]]\n",
    );
}

#[test]
fn a_service_is_added_beside_the_others() {
    check("", add(0), "[[mcp.servers]]\nname = \"new\"\n");
    check(
        "[[mcp.servers]]\n[mcp.servers.env]\n# old = 1\n\n# next\n[x]\n",
        add(1),
        "[[mcp.servers]]\n[mcp.servers.env]\n# old = 1\n\n[[mcp.servers]]\nname = \"new\"\n\n# next\n[x]\n",
    );
    check(
        "[mcp]\nservers = [{a = 1}]\n",
        add(1),
        "[mcp]\nservers = [{a = 1}, { name = \"new\" }]\n",
    );
    check(
        "[mcp]\nservers = [] # list\n\n[mcp.client]\n\n[x]\n",
        add(0),
        "[mcp]\n# list\n\n[mcp.client]\n\n[[mcp.servers]]\nname = \"new\"\n\n[x]\n",
    );
}

#[test]
fn a_deleted_service_takes_only_the_comments_that_touch_it() {
    check(
        "[mcp]\n\n# stays\n\n# goes\n[[mcp.servers]]\na = 1\n\n# goes too\n[mcp.servers.env]\n\n# b\n[[mcp.servers]]\n",
        Edit::Remove(servers().index(0)),
        "[mcp]\n\n# stays\n\n# b\n[[mcp.servers]]\n",
    );
    check(
        "s = \"\"\"\n# text\"\"\"\n[[mcp.servers]]\n[x]\n",
        Edit::Remove(servers().index(0)),
        "s = \"\"\"\n# text\"\"\"\n[x]\n",
    );
}

#[test]
fn an_item_takes_its_own_end_of_line_comment() {
    let remove = |index| Edit::Remove(Path::of(&["a"]).index(index));
    check(
        "a = [\n  1, # one\n  2, # two\n]\n",
        remove(0),
        "a = [\n  2, # two\n]\n",
    );
    check(
        "a = [\n  1, # one\n  2 # two\n]\n",
        remove(1),
        "a = [\n  1 # one\n]\n",
    );
    check("a = [1, 2, 3]\n", remove(1), "a = [1, 3]\n");
    check("a = [1, 2]\n", remove(1), "a = [1]\n");
    check("a = [ 1 ]\n", remove(0), "a = []\n");
}

#[test]
fn reordered_services_keep_their_comments_and_sub_tables() {
    let swap = || Edit::Move {
        array: servers(),
        from: 0,
        to: 1,
    };
    check(
        "# a\n[[mcp.servers]]\n[mcp.servers.authorization]\nt = 1\n\n# b\n[[mcp.servers]]\nb = 2\n",
        swap(),
        "# b\n[[mcp.servers]]\nb = 2\n\n# a\n[[mcp.servers]]\n[mcp.servers.authorization]\nt = 1\n",
    );
    check(
        "mcp.servers = [\n  # a\n  {a = 1}, # one\n  {b = 2}\n]\n",
        swap(),
        "mcp.servers = [\n  {b = 2},\n  # a\n  {a = 1} # one\n]\n",
    );
}

#[test]
fn a_renamed_table_keeps_its_comments() {
    let rename = Edit::Rename(Path::of(&["services", "a"]), "my b".into());
    check(
        "[services.a] # c\ncwd = 'x'\n",
        rename,
        "[services.\"my b\"] # c\ncwd = 'x'\n",
    );
}

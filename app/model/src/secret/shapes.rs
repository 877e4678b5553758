//! Tells by its looks what a word is.

const SHORTEST_KEY: usize = 16;
const SHORTEST_HEX_KEY: usize = 12;

/// Whether this names a secret, as `--api-key` and `password` do.
pub fn is_secret_name(word: &str) -> bool {
    const WORDS: [&str; 9] = [
        "pwd",
        "key",
        "token",
        "secret",
        "pass",
        "header",
        "auth",
        "bearer",
        "credential",
    ];
    const HARMLESS: [&str; 6] = [
        "keyboard",
        "keyword",
        "max-tokens",
        "max_tokens",
        "tokenizer",
        "bypass",
    ];
    let without = |name: String, harmless: &&str| name.replace(harmless, "");
    let name = HARMLESS.iter().fold(word.to_ascii_lowercase(), without);
    !word.contains(['=', ' '])
        && !word.starts_with("--no-")
        && (WORDS.iter().any(|secret| name.contains(secret)) || name.ends_with("-pat"))
}

/// Whether a variable or header is surely no secret, as `NODE_ENV=production` is. In doubt, it is one.
pub fn is_plain_setting(name: &str, value: &str) -> bool {
    const LAST_WORDS: &str = "env environment level mode debug port host hostname region lang language locale tz \
        timezone timeout path dir directory folder file root home transport format encoding version model type \
        accept agent url uri endpoint";
    let lower_case = name.to_ascii_lowercase();
    let last_word = lower_case.rsplit(['_', '-']).next().unwrap_or_default();
    let is_switch = ["true", "false", "yes", "no", "on", "off", "0", "1"]
        .contains(&&*value.to_ascii_lowercase());
    let may_name_secret = is_secret_name(name)
        || ["hook", "dsn", "pw"]
            .iter()
            .any(|word| lower_case.contains(word));
    let may_hold_secret =
        value.contains(['@', '=', '?']) || value.split(['/', '\\', ' ']).any(is_key_like);
    is_switch
        || !may_name_secret
            && !may_hold_secret
            && LAST_WORDS.split(' ').any(|word| word == last_word)
}

/// Random text has a long run with a digit in it, or often switches between digits, small letters
/// and capitals. Names do neither.
pub fn is_key_like(word: &str) -> bool {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.:=%+~".contains(&byte);
    let is_hex =
        word.len() >= SHORTEST_HEX_KEY && word.bytes().all(|byte| byte.is_ascii_hexdigit());
    if is_hex {
        return true;
    }
    if word.len() < SHORTEST_KEY || !word.bytes().all(is_allowed) {
        return false;
    }
    let is_switch = |pair: &&[u8]| {
        let (before, after) = (pair[0], pair[1]);
        before.is_ascii_digit() && after.is_ascii_alphabetic()
            || before.is_ascii_alphabetic() && after.is_ascii_digit()
            || before.is_ascii_lowercase() && after.is_ascii_uppercase()
    };
    let is_long_run =
        |run: &str| run.len() >= SHORTEST_KEY && run.contains(|c: char| c.is_ascii_digit());
    word.as_bytes().windows(2).filter(is_switch).count() >= 4
        || word
            .split(|c: char| !c.is_ascii_alphanumeric())
            .any(is_long_run)
}

/// Whether an argument is a secret although no flag says so.
pub fn is_unnamed_secret(previous: &str, word: &str) -> bool {
    const ISSUERS: &str = "ghp_ gho_ ghs_ github_pat_ glpat- sk- xoxb- xoxp- hf_";
    // What follows one of these is what runs, and must be seen.
    const BEFORE_PROGRAM: &str = "-- -y --yes -i --rm -m -p --package --from --with -jar";
    let is_issued =
        word.len() >= SHORTEST_KEY && ISSUERS.split(' ').any(|start| word.starts_with(start));
    let is_value =
        previous.starts_with('-') && !BEFORE_PROGRAM.split(' ').any(|flag| flag == previous);
    let is_login = matches!(previous, "-u" | "--user")
        && word.contains(':')
        && !is_port_package_or_folder(word);
    let is_database = word.contains("@tcp(")
        && word
            .split('@')
            .next()
            .is_some_and(|login| login.contains(':'));
    is_issued || is_login || is_database || is_value && !word.starts_with('-') && is_key_like(word)
}

/// Whether `-p` names a folder or package when it follows this program.
pub fn has_plain_p(program: &str) -> bool {
    let file = program.rsplit(['/', '\\']).next().unwrap_or_default();
    let name = file.split('.').next().unwrap_or_default();
    ["mkdir", "npx", "bunx", "pnpx", "uvx"].contains(&name)
}

/// What `-p` stands for in docker, npx, uvx and mkdir. Elsewhere it is usually a password.
pub fn is_port_package_or_folder(word: &str) -> bool {
    // This takes `127.0.0.1:80:80/tcp`, and a version such as `python3.12`.
    let is_numbers = |text: &str| {
        let mut numbers = text.split([':', '.', '-']);
        numbers.all(|number| number.parse::<u16>().is_ok())
    };
    let bare = word.trim_start_matches("python");
    let bare = bare.trim_end_matches("/tcp").trim_end_matches("/udp");
    let has_version = word.rsplit_once('@').is_some_and(|(_, version)| {
        version == "latest" || version.contains('.') && is_numbers(version)
    });
    is_numbers(bare)
        || has_version
        || word.contains("mcp")
        || word.starts_with('@') && word.contains('/')
        || ["/", "./", "../", "~/"]
            .iter()
            .any(|start| word.starts_with(start))
}

//! `cmd /c npx …`, which people write because other clients cannot start `npx.cmd`.

use std::ffi::OsString;

use super::runner::program_name;

/// Returns the program that `cmd /c` is only there to start. Started directly, it gets a URL with
/// `&` as one argument, which `cmd` would cut in two. A line that uses the shell is left to it.
pub fn only_program<'a>(
    command: &str,
    args: &'a [String],
    env: &[(OsString, OsString)],
) -> Option<&'a str> {
    let [switch, program, rest @ ..] = args else {
        return None;
    };
    let is_set = |name: &str| env.iter().any(|(set, _)| set.eq_ignore_ascii_case(name));
    let uses_shell = |argument: &String| {
        let between_percents = argument.split_inclusive('%').skip(1);
        let mut names = between_percents.filter_map(|part| part.strip_suffix('%'));
        let redirected = argument.trim_start_matches(['1', '2']);
        matches!(redirected, "&" | "&&" | "|" | "||" | "<")
            || redirected.starts_with('>')
            || names.any(is_set)
    };
    let is_wrapper = program_name(command) == "cmd" && switch.eq_ignore_ascii_case("/c");
    (is_wrapper && !uses_shell(program) && !rest.iter().any(uses_shell)).then_some(program)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_line_that_needs_no_shell_is_started_directly() {
        let cases = [
            ("cmd /c npx -y db://a?b=1&c=%20%2", Some("npx")),
            (r"C:\Windows\CMD.EXE /C npx <a> 100%", Some("npx")),
            (r"cmd /c npx %UserProfile%\notes", None),
            ("cmd /c cd work && npx", None),
            ("cmd /c npx 2>nul", None),
            ("cmd /k npx", None),
            ("sh /c npx", None),
        ];
        let env = [("USERPROFILE".into(), "C:".into())];
        for (line, expected) in cases {
            let words: Vec<_> = line.split(' ').map(String::from).collect();
            assert_eq!(
                only_program(&words[0], &words[1..], &env),
                expected,
                "{line}"
            );
        }
    }
}

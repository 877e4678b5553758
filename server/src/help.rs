//! `--help` in Chinese.

use clap::Command;
use clap::builder::StyledStr;
use model::Language;

use crate::words::LANGUAGE;

/// Each paragraph is a line of the English help, and that line in Chinese.
const CHINESE: &str = include_str!("help.zh.txt");

pub fn in_users_language(mut command: Command) -> Command {
    if *LANGUAGE == Language::English {
        return command;
    }
    // This adds clap's own flags and its `help` command, so that they are translated too.
    command.build();
    translated(command)
}

fn translated(mut command: Command) -> Command {
    if let Some(about) = chinese(command.get_about()) {
        command = command.about(about);
    }
    if let Some(footer) = chinese(command.get_after_help()) {
        command = command.after_help(footer);
    }
    command
        .help_template("{about-with-newline}\n用法：{usage}\n\n{all-args}{after-help}")
        .subcommand_help_heading("命令")
        .mut_args(|argument| {
            let heading = if argument.is_positional() {
                "参数"
            } else {
                "选项"
            };
            let help = chinese(argument.get_help()).unwrap_or_default();
            argument.help(help).help_heading(heading)
        })
        .mut_subcommands(translated)
}

fn chinese(english: Option<&StyledStr>) -> Option<&'static str> {
    let english = english?.to_string();
    let mut lines = CHINESE.lines();
    lines.find(|line| *line == english)?;
    lines.next()
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;
    use crate::commands::Cli;

    fn check(command: &Command) {
        let of_arguments = command.get_arguments().map(clap::Arg::get_help);
        let texts = of_arguments.chain([command.get_about(), command.get_after_help()]);
        for text in texts.flatten() {
            assert!(chinese(Some(text)).is_some(), "help.zh.txt lacks: {text}");
        }
        command.get_subcommands().for_each(check);
    }

    #[test]
    fn every_line_of_help_has_its_chinese() {
        let mut command = Cli::command();
        command.build();
        check(&command);
    }
}

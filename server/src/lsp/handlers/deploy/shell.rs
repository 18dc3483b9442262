//! A command as the user's shell must be given it, so that each word stays one word and stays text.

use crate::lsp::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Shell {
    Posix,
    Fish,
    Pwsh,
    Cmd,
}

impl Shell {
    /// By the path or the name of its program.
    pub(super) fn named(program: Option<&str>) -> Shell {
        let usual = if cfg!(windows) { "powershell" } else { "sh" };
        let program = program.unwrap_or(usual).to_ascii_lowercase();
        let name = program.rsplit(['/', '\\']).next().unwrap_or_default();
        match name.trim_end_matches(".exe") {
            "fish" => Shell::Fish,
            "pwsh" | "powershell" => Shell::Pwsh,
            "cmd" => Shell::Cmd,
            _ => Shell::Posix,
        }
    }

    pub(super) fn line(self, words: &[String]) -> Result<String> {
        let quoted = words.iter().map(|word| self.quoted(word));
        let line = quoted.collect::<Result<Vec<String>>>()?.join(" ");
        // To PowerShell, a line that starts with a string is only that string.
        let is_string = self == Shell::Pwsh && line.starts_with('\'');
        Ok(if is_string { format!("& {line}") } else { line })
    }

    fn quoted(self, word: &str) -> Result<String> {
        // The command is typed into a terminal, where a line break would run it unread.
        let is_unsafe = |it: char| it.is_control() || self == Shell::Cmd && "\"%!".contains(it);
        if word.chars().any(is_unsafe) {
            return Err(Error::Refused(format!(
                "{word:?} cannot be typed safely into this shell."
            )));
        }
        let plain_marks = match self {
            Shell::Posix | Shell::Fish => "-_./:@",
            Shell::Pwsh => "-_./:\\",
            Shell::Cmd => "-_./:\\@",
        };
        let is_plain = |it: char| it.is_ascii_alphanumeric() || plain_marks.contains(it);
        if !word.is_empty() && word.chars().all(is_plain) {
            return Ok(word.to_owned());
        }
        let mut inner = String::new();
        for character in word.chars() {
            match (self, character) {
                (Shell::Posix, '\'') => inner += "'\\'",
                (Shell::Fish, '\'' | '\\') => inner.push('\\'),
                // PowerShell also takes typographic quotes for quotes.
                (Shell::Pwsh, '\'' | '\u{2018}'..='\u{201b}') => inner.push(character),
                _ => {}
            }
            inner.push(character);
        }
        let quote = if self == Shell::Cmd { '"' } else { '\'' };
        Ok(format!("{quote}{inner}{quote}"))
    }
}

//! The documentation of lints as Markdown, for `docs/rules.md` and `tricep explain`.

use super::{ALL, Lint};
use tricep_analysis::config::level_name;

/// The whole of `docs/rules.md`.
pub fn reference() -> String {
    let row = |lint: &&Lint| {
        let (code, fix) = (lint.code, if lint.fix.is_some() { "yes" } else { "" });
        format!(
            "| [`{code}`](#{code}) | {} | {fix} | {} |\n",
            level_name(lint.default_level),
            lint.summary()
        )
    };
    let rows: String = ALL.iter().map(row).collect();
    let sections: String = ALL
        .iter()
        .map(|lint| format!("\n{}", lint.explanation()))
        .collect();
    format!(
        "{}\n| rule | default | fix | reports |\n|---|---|---|---|\n{rows}{sections}",
        include_str!("preface.md")
    )
}

impl Lint {
    /// Its section of the reference.
    pub fn explanation(&self) -> String {
        let origin = if self.is_official {
            ""
        } else {
            " Only Tricep has this rule."
        };
        let mut text = format!("## {}\n\n{}\n\n", self.code, self.documentation.trim());
        text += &format!(
            "Default level: {}.{origin}\n\n",
            level_name(self.default_level)
        );
        if !self.options.is_empty() {
            let rows: String = self
                .options
                .iter()
                .map(|(name, meaning)| format!("| `{name}` | {meaning} |\n"))
                .collect();
            text += &format!("| option | meaning |\n|---|---|\n{rows}\n");
        }
        text + &format!(
            "Reported:\n\n{}\nBetter:\n\n{}",
            fenced(self.bad),
            fenced(self.good)
        )
    }

    /// One sentence.
    pub fn summary(&self) -> String {
        self.documentation
            .trim()
            .lines()
            .take_while(|line| !line.is_empty())
            .collect::<Vec<&str>>()
            .join(" ")
    }
}

pub(crate) fn fenced(example: &str) -> String {
    format!(
        "```bicep\n{}\n```\n",
        example.trim().replace("//- ", "// file: ")
    )
}

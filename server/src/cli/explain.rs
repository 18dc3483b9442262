//! `tricep explain`: the documentation of a code, without a network.

use anyhow::{Result, bail};
use tricep_analysis::config::level_name;
use tricep_analysis::spelling::closest;
use tricep_compiler::diagnostics::explanation;
use tricep_compiler::lints::{self, Lint};

use super::{Status, print};

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// Such as BCP037 or no-unused-vars [default: a list of the rules]
    code: Option<String>,
}

pub(super) fn run(arguments: Arguments) -> Result<Status> {
    let row = |lint: &&Lint| {
        format!(
            "{:36} {:8} {}\n",
            lint.code,
            level_name(lint.default_level),
            lint.summary()
        )
    };
    let text = match arguments.code {
        None => lints::ALL.iter().map(row).collect(),
        Some(code) => match (
            explanation(&code),
            closest(&code, lints::ALL.iter().map(|lint| lint.code)),
        ) {
            (Some(text), _) => text,
            (None, Some(guess)) => bail!("there is no code '{code}'; did you mean {guess}?"),
            (None, None) => {
                bail!("there is no code '{code}'; 'tricep explain' alone lists the rules")
            }
        },
    };
    print(std::io::stdout(), text).map(|()| Status::Success)
}

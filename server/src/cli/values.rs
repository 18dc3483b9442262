//! `tricep values`: Azure's regions, sizes, roles and the other lists that completion offers.

use std::io;

use anyhow::{Result, bail};
use tricep_analysis::azure::{self, ValueList};

use super::{Status, print};

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// The list to print, such as region or role [default: the names of the lists]
    list: Option<String>,
    /// Print only the lines that hold all these words, in any letter case; without a list, search them all
    #[arg(long, value_name = "WORDS")]
    search: Option<String>,
}

pub(super) fn run(arguments: Arguments) -> Result<Status> {
    let list = match arguments
        .list
        .as_deref()
        .map(|name| azure::list(name).ok_or(name))
    {
        Some(Ok(list)) => Some(list),
        Some(Err(name)) => {
            let names: Vec<&str> = azure::lists().iter().map(|it| it.name).collect();
            bail!("there is no list `{name}`; there are {}", names.join(", "))
        }
        None => None,
    };
    let search = arguments.search.unwrap_or_default();
    let mut lines = match list {
        Some(list) => lines(list),
        None if search.is_empty() => overview(),
        None => lines_of_all(),
    };
    lines.retain(|line| {
        let line = line.to_lowercase();
        search
            .split_whitespace()
            .all(|word| line.contains(&word.to_lowercase()))
    });
    if lines.is_empty() {
        let near = list.and_then(|it| it.near_miss(&search));
        let advice = near
            .map(|it| format!(" The nearest value is {it}."))
            .unwrap_or_default();
        anstream::eprintln!(
            "Nothing matches, but Azure may have values that are newer than this list.{advice}"
        );
    }
    let text: String = lines
        .iter()
        .map(|line| format!("{}\n", line.trim_end()))
        .collect();
    print(io::stdout(), text).map(|()| Status::Success)
}

fn overview() -> Vec<String> {
    let line = |list: &ValueList| format!("{}\t{}", list.name, list.noun);
    azure::lists().iter().map(line).collect()
}

/// Each starts with the name of its list.
fn lines_of_all() -> Vec<String> {
    let lists = azure::lists()
        .iter()
        .filter(|it| it.name != azure::ROLE_GUID);
    let named = |list: &'static ValueList| {
        let lines = lines(list).into_iter();
        lines.map(|line| format!("{}\t{line}", list.name))
    };
    lists.flat_map(named).collect()
}

/// Each is a value and its details, with tabs between them.
fn lines(list: &'static ValueList) -> Vec<String> {
    // A group means nothing without its resource type.
    if list.name == azure::PRIVATE_LINK_GROUP {
        let links = azure::private_links().iter();
        return links
            .map(|it| format!("{}\t{}\t{}", it.group, it.type_name, it.zones.join(" ")))
            .collect();
    }
    list.offered()
        .map(|it| format!("{}\t{}", it.value, it.detail))
        .collect()
}

//! The benchmarks: `cargo bench -- FOLDER`. They print Markdown tables and assert no times.

mod assertions;
mod client;
mod commands;
mod endurance;
mod growth;
mod memory;
mod plans;
mod protocols;
mod requests;
mod table;
mod workspace;

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use clap::{Parser, ValueEnum};

/// Times Tricep on a folder of Bicep files, alone or beside another server and compiler.
#[derive(Parser)]
struct Options {
    /// The workspace. Nothing in it is changed
    folder: PathBuf,
    /// The files to edit and to build, below FOLDER, and JSON templates to decompile [default: the largest, and one a tenth of its size]
    files: Vec<PathBuf>,
    /// Another language server's command, such as 'dotnet Bicep.LangServer.dll'
    #[arg(long, value_name = "COMMAND")]
    peer_server: Option<String>,
    /// Another compiler's command, such as 'bicep'
    #[arg(long, value_name = "COMMAND")]
    peer_compiler: Option<String>,
    /// Run only these parts
    #[arg(long, value_delimiter = ',')]
    only: Vec<Part>,
    /// How many times each figure is measured, for its median
    #[arg(long, default_value_t = 9, value_parser = clap::value_parser!(u16).range(1..))]
    rounds: u16,
    /// The home folder to run with, whose `.bicep` holds the restored modules
    #[arg(long)]
    home: Option<PathBuf>,
    /// Another build of Tricep to time
    #[arg(long, default_value = env!("CARGO_BIN_EXE_tricep"), hide_default_value = true)]
    program: PathBuf,
    /// Cargo passes it.
    #[arg(long, hide = true)]
    bench: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    /// Each request, right after an edit
    Requests,
    /// Each command, on one file and on the whole folder
    Commands,
    /// For each parameter file: the plan, the graph and the values after an edit, and the commands that plan
    Plans,
    /// `test`, on few and on many generated tests
    Tests,
    /// One module and 200 through one `jsonrpc` process, and a tool of `mcp`
    Protocols,
    /// The server with the whole folder as its workspace
    Workspace,
    /// Generated inputs at one size and at ten times that
    Growth,
    /// The peak memory of checking and formatting the whole folder
    Memory,
    /// Memory over 20,000 edits
    Endurance,
}

/// A command line, to which arguments are added.
#[derive(Clone)]
struct Program {
    words: Vec<String>,
    home: Option<PathBuf>,
}

/// What all parts work with.
struct Setup {
    folder: PathBuf,
    /// Every `.bicep` file of the folder, smallest first.
    sources: Vec<PathBuf>,
    files: Vec<PathBuf>,
    /// To decompile.
    json_templates: Vec<PathBuf>,
    rounds: usize,
    /// Tricep first, then the peer if there is one.
    servers: Vec<Program>,
    compilers: Vec<Program>,
}

fn main() -> Result<()> {
    let options = Options::parse();
    let setup = Setup::new(&options)?;
    for &part in if options.only.is_empty() {
        Part::value_variants()
    } else {
        &options.only
    } {
        match part {
            Part::Requests => requests::run(&setup)?,
            Part::Commands => commands::run(&setup)?,
            Part::Plans => plans::run(&setup)?,
            Part::Tests => assertions::run(&setup)?,
            Part::Protocols => protocols::run(&setup)?,
            Part::Workspace => workspace::run(&setup)?,
            Part::Growth => growth::run(&setup)?,
            Part::Memory => memory::run(&setup)?,
            Part::Endurance => endurance::run(&setup)?,
        }
    }
    Ok(())
}

impl Setup {
    fn new(options: &Options) -> Result<Setup> {
        // Cargo runs benchmarks in the package's folder, one below the one where the user stands.
        std::env::set_current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/.."))?;
        let folder = options
            .folder
            .canonicalize()
            .with_context(|| format!("no {}", options.folder.display()))?;
        let is_template = |path: &PathBuf| path.extension().is_some_and(|it| it == "bicep");
        let mut sources: Vec<PathBuf> = tricep::disk::find_sources(&folder, 1)
            .flatten()
            .filter(is_template)
            .collect();
        let size = |path: &PathBuf| fs::metadata(path).map_or(0, |it| it.len());
        sources.sort_by_cached_key(|path| (size(path), path.clone()));
        ensure!(
            !sources.is_empty(),
            "{} holds no .bicep file",
            folder.display()
        );
        let named = options.files.iter().map(|file| folder.join(file));
        let (mut files, json_templates): (Vec<PathBuf>, Vec<PathBuf>) =
            named.partition(is_template);
        if files.is_empty() {
            let largest = &sources[sources.len() - 1];
            files = vec![
                sources[sources.partition_point(|it| size(it) < size(largest) / 10)].clone(),
                largest.clone(),
            ];
            files.dedup();
        }
        let program = |words: Vec<String>| Program {
            words,
            home: options.home.clone(),
        };
        let beside = |ours: &[&str], peer: &Option<String>| {
            let ours = [&*options.program.to_string_lossy()]
                .iter()
                .chain(ours)
                .map(|it| it.to_string())
                .collect();
            let peer = peer
                .iter()
                .map(|command| command.split_whitespace().map(str::to_owned).collect());
            [ours].into_iter().chain(peer).map(program).collect()
        };
        let (servers, compilers) = (
            beside(&["lsp"], &options.peer_server),
            beside(&[], &options.peer_compiler),
        );
        Ok(Setup {
            folder,
            sources,
            files,
            json_templates,
            rounds: options.rounds.into(),
            servers,
            compilers,
        })
    }

    fn title(&self, file: &PathBuf) -> Result<String> {
        let lines = fs::read_to_string(file)
            .with_context(|| format!("cannot read {}", file.display()))?
            .lines()
            .count();
        Ok(format!(
            "{} ({lines} lines)",
            file.strip_prefix(&self.folder).unwrap_or(file).display()
        ))
    }
}

impl Program {
    fn command(&self) -> Command {
        let mut command = Command::new(&self.words[0]);
        command.args(&self.words[1..]).env("TRICEP_OFFLINE", "1");
        command.envs(
            self.home
                .iter()
                .flat_map(|home| [("HOME", home), ("USERPROFILE", home)]),
        );
        command
    }
}

//! The command line. One file a subcommand, each with its `Arguments` and a `run`.

pub(crate) mod batch;
pub(crate) mod build;
mod build_params;
mod check;
mod config_option;
mod console;
mod decompile;
mod destination;
mod docs;
mod eject;
mod explain;
mod fix;
mod format;
pub(crate) mod generate_params;
mod graph;
mod jsonrpc;
mod mcp;
mod official;
mod plan;
mod plan_inputs;
mod publish;
pub(crate) mod report;
mod restore;
mod schema;
mod snapshot;
mod stdin;
mod test;
mod types;
mod upgrade;
mod values;

use std::io::{self, ErrorKind};
use std::mem::ManuallyDrop;
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};

use self::batch::Batch;
use self::config_option::ConfigOptions;
use self::official::exit_status;
use crate::{lsp, threads};

/// A language server, checker, formatter and compiler for Azure Bicep.
#[derive(Parser)]
#[command(name = "tricep", version, arg_required_else_help = true)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    config: ConfigOptions,
    /// The same as `lsp`
    #[arg(long, hide = true)]
    stdio: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Report errors and warnings in files and folders
    #[command(visible_alias = "lint")]
    Check(check::Arguments),
    /// Print the documentation of a diagnostic code, or list the linter's rules
    Explain(explain::Arguments),
    /// Lay files out in the standard style
    Format(format::Arguments),
    /// Rewrite the dialect as standard Bicep, and list what then behaves differently
    Eject(eject::Arguments),
    /// Compile .bicep files to ARM templates
    #[command(mut_arg("paths", |it| it.help("Files, and folders to search for .bicep files")))]
    Build(build::Arguments),
    /// Compile .bicepparam files to JSON parameter files
    #[command(mut_arg("paths", |it| it.help("Files, and folders to search for .bicepparam files")))]
    BuildParams(build_params::Arguments),
    /// Write a parameter file to fill in, or add what an existing one lacks
    GenerateParams(generate_params::Arguments),
    /// Convert an ARM template to Bicep, and check that it deploys the same
    Decompile(decompile::Arguments),
    /// Convert a JSON parameter file to a .bicepparam file
    DecompileParams(decompile::ParameterArguments),
    /// Show what files would deploy and what would fail, without Azure
    Plan(plan::Arguments),
    /// Run `test` statements against the assertions of their templates
    Test(test::Arguments),
    /// Evaluate expressions, from a terminal or a pipe
    Console(console::Arguments),
    /// Write the resources that a .bicepparam file would deploy, or check that they have not changed
    Snapshot(snapshot::Arguments),
    /// Build a module and push it to a registry
    Publish(publish::Arguments),
    /// Print a file's resources, modules and dependencies as a Mermaid diagram
    Graph(graph::Arguments),
    /// Write the READMEs of modules
    #[command(subcommand)]
    Docs(docs::Command),
    /// Print what a resource type or a module takes and gives
    Schema(schema::Arguments),
    /// Print Azure's regions, sizes, roles and other lists of values
    Values(values::Arguments),
    /// Move registry modules and API versions to newer ones, and show what changes
    Upgrade(upgrade::Arguments),
    /// Download the registry modules, template specs and extensions that files refer to
    Restore(restore::Arguments),
    /// Show or update Azure's resource types
    #[command(subcommand)]
    Types(types::Arguments),
    /// Run the language server on standard input and output
    Lsp {
        /// Accepted because editors pass it
        #[arg(long)]
        stdio: bool,
        #[arg(long = "clientProcessId", hide = true)]
        client_process_id: Option<u32>,
    },
    /// Serve the tools that drive Bicep by JSON-RPC
    Jsonrpc(jsonrpc::Arguments),
    /// Serve coding agents by the Model Context Protocol, on standard input and output
    Mcp(mcp::Arguments),
    /// Print a script that completes this program's arguments in a shell
    Completions { shell: clap_complete::Shell },
}

/// The exit status. Of several, the greatest counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Success = 0,
    /// The files have errors, or would be changed.
    Findings = 1,
    /// The command itself could not be carried out.
    Failure = 2,
}

pub fn main() -> ExitCode {
    if official::answer_version() {
        return ExitCode::SUCCESS;
    }
    if let Err(error) = crate::logging::start() {
        return ExitCode::from(complain(error) as u8);
    }
    let arguments = official::join_switch_values(std::env::args_os(), Cli::command);
    let cli =
        Cli::try_parse_from(arguments).unwrap_or_else(|error| official::explain(error).exit());
    let status = match cli.command {
        None if !cli.stdio => Cli::command()
            .error(
                clap::error::ErrorKind::MissingSubcommand,
                "a command is needed",
            )
            .exit(),
        None => Ok(serve(&cli.config, None)),
        Some(Command::Lsp {
            client_process_id, ..
        }) => Ok(serve(&cli.config, client_process_id)),
        Some(command) => threads::spawn("command", move || {
            run(command, &cli.config).unwrap_or_else(complain)
        })
        .join(),
    };
    ExitCode::from(status.unwrap_or(Status::Failure) as u8)
}

/// Tells the user of a failure.
pub(crate) fn complain(error: anyhow::Error) -> Status {
    let style = clap::builder::Styles::styled();
    let (style, message) = (style.get_error(), report::printable(&format!("{error:#}")));
    anstream::eprintln!("{style}error:{style:#} {message}");
    Status::Failure
}

/// A reader that stops early, such as `head`, is not a failure.
pub fn print(mut stream: impl io::Write, bytes: impl AsRef<[u8]>) -> Result<()> {
    match stream
        .write_all(bytes.as_ref())
        .and_then(|()| stream.flush())
    {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(anyhow::anyhow!("cannot print the output: {error}"))
        }
        _ => Ok(()),
    }
}

/// The protocol prescribes the status 1 for a client that leaves without a shutdown.
fn serve(config: &ConfigOptions, client_process: Option<u32>) -> Status {
    if !matches!(config.file(), Ok(None)) {
        return complain(anyhow::anyhow!(
            "the language server takes --config KEY=VALUE, but not a file"
        ));
    }
    if lsp::serve(
        io::stdin(),
        io::stdout(),
        config.overrides(),
        client_process,
    ) {
        Status::Success
    } else {
        Status::Findings
    }
}

fn run(command: Command, config: &ConfigOptions) -> Result<Status> {
    // The process is about to end, and freeing a large database takes time.
    let batch = &mut *ManuallyDrop::new(Batch::new(config)?);
    let status = match command {
        Command::Check(arguments) => check::run(batch, arguments),
        Command::Explain(arguments) => explain::run(arguments),
        Command::Format(arguments) => format::run(batch, arguments),
        Command::Eject(arguments) => eject::run(batch, arguments),
        Command::Build(arguments) => build::run(batch, arguments),
        Command::BuildParams(arguments) => build_params::run(batch, arguments),
        Command::GenerateParams(arguments) => generate_params::run(batch, arguments),
        Command::Decompile(arguments) => Ok(exit_status(decompile::run(batch, &arguments))),
        Command::DecompileParams(arguments) => Ok(exit_status(decompile::run_for_parameters(
            batch, &arguments,
        ))),
        Command::Plan(arguments) => plan::run(batch, arguments),
        Command::Test(arguments) => Ok(exit_status(test::run(batch, &arguments))),
        Command::Console(arguments) => Ok(exit_status(console::run(batch, arguments))),
        Command::Snapshot(arguments) => Ok(exit_status(snapshot::run(batch, arguments))),
        Command::Publish(arguments) => publish::run(batch, arguments),
        Command::Graph(arguments) => graph::run(batch, arguments),
        Command::Docs(docs::Command::Generate(arguments)) => {
            Ok(exit_status(docs::generate(batch, arguments)))
        }
        Command::Schema(arguments) => schema::run(batch, arguments),
        Command::Values(arguments) => values::run(arguments),
        Command::Upgrade(arguments) => upgrade::run(batch, arguments),
        Command::Jsonrpc(arguments) => return jsonrpc::run(config, arguments),
        Command::Mcp(arguments) => return mcp::run(config, arguments),
        Command::Restore(arguments) => restore::run(batch, arguments),
        Command::Types(arguments) => return types::run(arguments),
        Command::Lsp { .. } => unreachable!("the server is no batch run"),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "tricep", &mut script);
            print(io::stdout(), script).map(|()| Status::Success)
        }
    };
    types::warn_of_unusable_catalog(batch);
    types::ensure_types_were_intact(&batch.db)?;
    status
}

//! `tricep mcp`: Tricep's commands as tools for coding agents, by the Model Context Protocol.
//!
//! A call runs the command of the same name, in a process of its own, and returns what that
//! prints. So a tool cannot disagree with its command, it always sees the files as they are now,
//! and a cancelled call is simply killed. That costs a few milliseconds, which no agent notices.
//!
//! No tool may change a file. [`tools`] therefore builds each command line from typed arguments,
//! and an agent's text only ever becomes a flag's value or an operand, never a flag.

mod tools;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Stdio;

use anyhow::{Context, Result};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};

use self::tools::{Call, TOOLS};
use super::Status;
use super::config_option::ConfigOptions;

/// More would fill an agent's context.
const ANSWER_BYTES: usize = 200 << 10;

const INSTRUCTIONS: &str = "Tricep checks and evaluates Azure Bicep offline, and changes no file. Look a resource type \
or a module up with `schema` before you write it, and regions, sizes and roles with `values`. After an edit, run `check`. \
`plan` shows what would be deployed.";

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// Let the tools download missing registry modules into the module cache
    #[arg(long)]
    restore: bool,
}

struct Server {
    program: PathBuf,
    /// The `--config` flags that the server was started with.
    config: Vec<OsString>,
    restores: bool,
}

pub(super) fn run(config: &ConfigOptions, arguments: Arguments) -> Result<Status> {
    let mut flags = Vec::new();
    for (key, value) in config.overrides() {
        flags.push(format!("--config={key}={value}").into());
    }
    if let Some(path) = config.file()? {
        flags.extend(["--config".into(), super::batch::absolute(path)?.into()]);
    }
    let server = Server {
        program: std::env::current_exe().context("cannot find this program's own file")?,
        config: flags,
        restores: arguments.restore,
    };
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    let result = runtime.block_on(serve(server));
    // A read of standard input cannot be cancelled, and must not be waited for.
    runtime.shutdown_background();
    result.map(|()| Status::Success)
}

async fn serve(server: Server) -> Result<()> {
    match server.serve(rmcp::transport::stdio()).await {
        Ok(running) => _ = running.waiting().await?,
        Err(ServerInitializeError::ConnectionClosed(_)) => {}
        Err(error) => return Err(error).context("the client does not speak MCP"),
    }
    Ok(())
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("tricep", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let tools = TOOLS.iter().map(|tool| tool.definition(self.restores));
        Ok(ListToolsResult::with_all_items(tools.collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let Some(tool) = TOOLS.iter().find(|tool| tool.name == request.name) else {
            let message = format!("There is no tool `{}`.", request.name);
            return Err(ErrorData::invalid_params(message, None));
        };
        // A wrong argument is the tool's error and not the protocol's, so that the agent reads it.
        let answer = match tool.call(&request.arguments.unwrap_or_default(), self.restores) {
            Ok(call) => tokio::select! {
                answer = self.execute(call) => answer,
                () = context.ct.cancelled() => Err(vec!["The call was cancelled.".to_owned()]),
            },
            Err(reason) => Err(vec![reason]),
        };
        let blocks = |texts: Vec<String>| texts.into_iter().map(block).collect();
        Ok(match answer {
            Ok(texts) => CallToolResult::success(blocks(texts)),
            Err(texts) => CallToolResult::error(blocks(texts)),
        }
        .into())
    }
}

impl Server {
    /// What the command printed: its product, then its notices and errors.
    async fn execute(&self, call: Call) -> Result<Vec<String>, Vec<String>> {
        let mut command = tokio::process::Command::new(&self.program);
        command.args(&self.config).args(&call.arguments);
        command.env("NO_COLOR", "1").env_remove("CLICOLOR_FORCE");
        let output = command
            .stdin(Stdio::null())
            .kill_on_drop(true)
            .output()
            .await;
        let output = output.map_err(|error| vec![format!("Cannot run Tricep: {error}.")])?;
        let streams = [&output.stdout, &output.stderr].into_iter();
        let texts = streams
            .filter(|it| !it.is_empty())
            .map(|it| String::from_utf8_lossy(it).into_owned());
        let has_findings = output.status.code() == Some(Status::Findings as i32);
        if output.status.success() || has_findings && call.reports_findings {
            Ok(texts.collect())
        } else {
            Err(texts.collect())
        }
    }
}

fn block(mut text: String) -> ContentBlock {
    if text.len() > ANSWER_BYTES {
        let whole = text.len();
        text.truncate(text.floor_char_boundary(ANSWER_BYTES));
        text += &format!(
            "\n\n[Cut short: this is only the start of {whole} bytes. Ask for less, or run the command in a shell.]"
        );
    }
    ContentBlock::text(text)
}

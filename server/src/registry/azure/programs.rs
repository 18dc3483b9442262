//! The logins that another program holds: the Azure CLI's and Azure PowerShell's.

use std::process::Stdio;

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use tokio::process::Command;
use tokio::time::timeout;
use tricep_analysis::db::System;

use super::{Audience, Token, is_registry_of};
use crate::disk::Disk;
use crate::registry::credentials::PROGRAM_TIMEOUT;

/// The audience comes in a variable, so that no text of a repository becomes a part of the script. `NetworkCredential`
/// takes both the plain token of older Az modules and the `SecureString` of newer ones. The script holds no double
/// quote, which Windows PowerShell would drop from its command line.
const POWERSHELL_SCRIPT: &str = "\
    $ErrorActionPreference = 'Stop'; \
    $WarningPreference = 'SilentlyContinue'; \
    $token = Get-AzAccessToken -ResourceUrl $env:TRICEP_TOKEN_AUDIENCE; \
    @{ accessToken = [System.Net.NetworkCredential]::new('', $token.Token).Password; \
       tenant = $token.TenantId; \
       registrySuffix = (Get-AzContext).Environment.ContainerRegistryEndpointSuffix \
    } | ConvertTo-Json -Compress";

pub(super) async fn azure_cli(audience: Audience<'_>) -> Result<Token> {
    let resource = audience.resource();
    let mut arguments = vec!["account", "get-access-token", "--resource", &resource];
    match audience {
        Audience::Registry { host } => {
            let cloud = az(&["cloud", "show"]).await?;
            let suffix = cloud["suffixes"]["acrLoginServerEndpoint"].as_str();
            ensure!(
                is_registry_of(host, suffix),
                "it is not in the Azure CLI's current cloud"
            );
        }
        Audience::ResourceManager { subscription, .. } => {
            arguments.extend(["--subscription", subscription]);
        }
    }
    token_in(&az(&arguments).await?).context("the Azure CLI gave no token")
}

pub(super) async fn powershell(audience: Audience<'_>) -> Result<Token> {
    // PowerShell 7 and Windows PowerShell have modules of their own, so either may be the one with Az.
    let mut answer = run_script("pwsh", audience).await;
    if answer.is_err() && cfg!(windows) {
        answer = run_script("powershell", audience).await;
    }
    let answer = answer?;
    if let Audience::Registry { host } = audience {
        ensure!(
            is_registry_of(host, answer["registrySuffix"].as_str()),
            "it is not in Azure PowerShell's current cloud"
        );
    }
    token_in(&answer).context("Azure PowerShell gave no token")
}

fn token_in(answer: &Value) -> Option<Token> {
    Token::from_json(&answer["accessToken"], answer["tenant"].as_str())
}

async fn az(arguments: &[&str]) -> Result<Value> {
    let mut command = Command::new(if cfg!(windows) { "az.cmd" } else { "az" });
    command.args(arguments).args(["--output", "json"]);
    let printed = run(command, "the Azure CLI (`az`)").await?;
    Ok(serde_json::from_str(&printed).unwrap_or_default())
}

async fn run_script(program: &str, audience: Audience<'_>) -> Result<Value> {
    let mut command = Command::new(program);
    command
        .args([
            "-NoProfile",
            "-NonInteractive",
            "-Command",
            POWERSHELL_SCRIPT,
        ])
        .env("TRICEP_TOKEN_AUDIENCE", audience.resource());
    let printed = run(command, "Azure PowerShell").await?;
    // Modules print notices of their own first.
    let last_line = printed.trim_end().lines().last().unwrap_or_default();
    Ok(serde_json::from_str(last_line).unwrap_or_default())
}

/// What the program prints. `name` is for errors.
async fn run(mut command: Command, name: &str) -> Result<String> {
    // Standard input may be the editor's messages, and the current folder may hold settings for the program.
    command
        .stdin(Stdio::null())
        .current_dir(Disk.home().unwrap_or_else(std::env::temp_dir))
        .kill_on_drop(true);
    let output = timeout(PROGRAM_TIMEOUT, command.output())
        .await
        .with_context(|| format!("{name} did not answer"))?
        .ok()
        .with_context(|| format!("{name} is not installed"))?;
    ensure!(output.status.success(), "{name} has no login for it");
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

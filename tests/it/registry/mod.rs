//! Everything that uses the network, against servers on loopback.

#[cfg(unix)]
mod credential_precedence;
mod dialect;
mod editor;
#[cfg(unix)]
mod logins;
mod mock;
mod publish;
mod restore;
mod shared_cache;
mod types;
mod upgrade;

use std::process::Command;

use serde_json::json;
use tricep_tests::{Output, Project};

/// `user:secret`.
const DOCKER_LOGIN: &str = "dXNlcjpzZWNyZXQ=";

/// The program, allowed to reach `trusted` only, and cut off from the user's own logins and proxies.
fn online(project: &Project, trusted: &str) -> Command {
    let mut command = project.command();
    command
        .env_remove("TRICEP_OFFLINE")
        .env("TRICEP_TRUSTED_REGISTRIES", trusted);
    command
        .env("PATH", project.path("~/bin"))
        .env("DOCKER_CONFIG", project.path("~/.docker"));
    for (name, _) in std::env::vars_os() {
        let prefixes = ["AZURE_", "BICEP_", "IDENTITY_", "MSI_"];
        if prefixes
            .iter()
            .any(|prefix| name.to_string_lossy().starts_with(prefix))
        {
            command.env_remove(name);
        }
    }
    // Not a URL, so a test that forgets to name its own identity service fails before any request.
    command.env("AZURE_POD_IDENTITY_AUTHORITY_HOST", "none");
    command.env_remove("no_proxy").env("NO_PROXY", "127.0.0.1");
    command
}

fn run(project: &Project, trusted: &str, arguments: &[&str]) -> Output {
    Output::of(online(project, trusted).args(arguments))
}

/// A project whose `main.bicep` calls the module `net:1` of `host`.
fn caller(host: &str) -> Project {
    crate::project(&format!("module net 'br:{host}/net:1' = {{}}\n"))
}

/// The name in the project of a file in the cache entry of `net:1`.
fn cached(host: &str, file: &str) -> String {
    format!("~/.bicep/br/{}/net/1$/{file}", host.replace(':', "$"))
}

fn docker_login(project: &Project, host: &str) {
    project.write(
        "~/.docker/config.json",
        json!({"auths": {host: {"auth": DOCKER_LOGIN}}}).to_string(),
    );
}

#[track_caller]
fn assert_ends(output: &Output, status: i32, reason: &str) {
    assert!(
        output.status == status && output.stderr.contains(reason),
        "{output:?}"
    );
}

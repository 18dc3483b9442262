//! What the user allows. Nothing that a repository holds has a say in it.

use std::net::IpAddr;
use std::time::Duration;

use anyhow::{Result, ensure};
use tricep_analysis::db::System;

use crate::disk::Disk;

const TRUSTED_HOSTS: &[&str] = &[
    "mcr.microsoft.com",
    "mcr.azure.cn",
    "ghcr.io",
    "*.azurecr.io",
    "*.azurecr.cn",
    "*.azurecr.us",
];
/// Ends a pattern that matches whatever the port.
const ANY_PORT: &str = ":*";
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Policy {
    pub is_offline: bool,
    /// The user's own: each a host with its port, if it has one, or `*.` and a domain.
    pub trusted_hosts: Vec<String>,
    /// How long a server may stay silent.
    pub timeout: Duration,
}

impl Policy {
    pub(crate) fn from_environment() -> Policy {
        let variable = |name| Disk.variable(name).unwrap_or_default();
        let seconds = variable("TRICEP_TIMEOUT")
            .parse::<u16>()
            .ok()
            .filter(|&seconds| seconds > 0);
        let mut trusted_hosts: Vec<String> = variable("TRICEP_TRUSTED_REGISTRIES")
            .split(',')
            .map(str::to_owned)
            .collect();
        // The official tools' variable, in which ports play no part.
        for host in variable("BICEP_TRUSTED_REGISTRIES").split([',', ';']) {
            trusted_hosts.push(format!("{}{ANY_PORT}", without_port(host.trim())));
        }
        Policy {
            is_offline: !matches!(
                &*variable("TRICEP_OFFLINE").to_ascii_lowercase(),
                "" | "0" | "false"
            ),
            trusted_hosts,
            timeout: seconds.map_or(DEFAULT_TIMEOUT, |seconds| {
                Duration::from_secs(seconds.into())
            }),
        }
    }

    pub(crate) fn ensure_online(&self) -> Result<()> {
        ensure!(
            !self.is_offline,
            "the network is turned off, by TRICEP_OFFLINE or by the editor's `offline` setting"
        );
        Ok(())
    }

    /// `host` is in lower case, with its port if it has one.
    pub(crate) fn ensure_trusted(&self, host: &str) -> Result<()> {
        ensure!(
            TRUSTED_HOSTS.iter().any(|pattern| matches(pattern, host))
                || self.is_added_by_user(host),
            "Tricep contacts only hosts that you trust; add `{host}` to TRICEP_TRUSTED_REGISTRIES, \
             or to the editor's `trustedRegistries` setting"
        );
        Ok(())
    }

    pub(super) fn is_added_by_user(&self, host: &str) -> bool {
        self.trusted_hosts
            .iter()
            .any(|pattern| matches(&pattern.trim().to_ascii_lowercase(), host))
    }
}

/// Only such hosts are spoken to without TLS.
pub(super) fn is_loopback(host: &str) -> bool {
    let name = without_port(host);
    name == "localhost"
        || name
            .trim_matches(['[', ']'])
            .parse::<IpAddr>()
            .is_ok_and(|address| address.is_loopback())
}

pub(super) fn without_port(host: &str) -> &str {
    match host.rsplit_once(':') {
        Some((name, port)) if port.parse::<u16>().is_ok() => name,
        _ => host,
    }
}

fn matches(pattern: &str, host: &str) -> bool {
    if let Some(name) = pattern.strip_suffix(ANY_PORT) {
        return matches(name, without_port(host));
    }
    let host = host.strip_suffix(":443").unwrap_or(host);
    match pattern.strip_suffix(":443").unwrap_or(pattern) {
        wildcard if wildcard.starts_with("*.") => host.ends_with(&wildcard[1..]),
        exact => host == exact,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_names_are_trusted() {
        let trusted_hosts = [" *.Corp.example", "localhost:5000", "*", ""]
            .map(str::to_owned)
            .into();
        let policy = Policy {
            is_offline: false,
            trusted_hosts,
            timeout: DEFAULT_TIMEOUT,
        };
        for host in [
            "ghcr.io",
            "ghcr.io:443",
            "a.azurecr.us",
            "a.b.corp.example",
            "localhost:5000",
        ] {
            assert!(policy.ensure_trusted(host).is_ok(), "{host}");
        }
        for host in [
            "xghcr.io",
            "ghcr.io.example",
            "ghcr.io:8",
            "azurecr.io",
            "aazurecr.io",
            "localhost",
            "corp.example",
        ] {
            assert!(policy.ensure_trusted(host).is_err(), "{host}");
        }
    }

    #[test]
    fn loopback_is_not_a_prefix() {
        assert!(
            [
                "localhost",
                "localhost:1",
                "127.0.0.1:5000",
                "[::1]",
                "[::1]:80"
            ]
            .into_iter()
            .all(is_loopback)
        );
        assert!(
            !["localhost.example", "127.0.0.1.example:1", "ghcr.io"]
                .into_iter()
                .any(is_loopback)
        );
    }
}

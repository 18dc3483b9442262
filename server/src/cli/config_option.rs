//! `--config`, which every command takes. It means a file in the official program, and one setting in Tricep.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde_json::Value;
use tricep_analysis::config::parse_override;

#[derive(clap::Args)]
pub(super) struct ConfigOptions {
    /// Use FILE in place of every bicepconfig.json, or override one setting of the `tricep` section
    #[arg(long, global = true, value_name = "FILE|KEY=VALUE", value_parser = parse)]
    config: Vec<ConfigOption>,
}

#[derive(Clone)]
enum ConfigOption {
    File(PathBuf),
    Setting(String, Value),
}

impl ConfigOptions {
    pub(super) fn overrides(&self) -> Vec<(String, Value)> {
        let mut overrides = Vec::new();
        for option in &self.config {
            if let ConfigOption::Setting(key, value) = option {
                overrides.push((key.clone(), value.clone()));
            }
        }
        overrides
    }

    pub(super) fn file(&self) -> Result<Option<&Path>> {
        let mut file = None;
        for option in &self.config {
            if let ConfigOption::File(path) = option {
                ensure!(
                    file.is_none(),
                    "--config takes only one file; combine several with `extends`"
                );
                file = Some(path.as_path());
            }
        }
        Ok(file)
    }
}

/// A valid setting is always a setting. A path may hold `=` too, as in `env=prod/bicepconfig.json`.
fn parse(argument: &str) -> Result<ConfigOption, String> {
    match parse_override(argument) {
        Ok((key, value)) => Ok(ConfigOption::Setting(key, value)),
        Err(reason) if argument.contains('=') && !Path::new(argument).is_file() => Err(reason),
        Err(_) => Ok(ConfigOption::File(argument.into())),
    }
}

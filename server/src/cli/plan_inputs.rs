//! The flags that the commands which plan share: where the deployment runs, and the values of its parameters.

use std::path::Path;

use anyhow::{Result, anyhow, bail, ensure};
use tricep_analysis::db::Database;
use tricep_analysis::files::{File, FileKind, is_source};
use tricep_compiler::offline::{Given, Obstacle};
use tricep_plan::Context;

use super::batch::{absolute, ensure_well_encoded, shown, source};
use super::report::{Entry, Reporting};

#[derive(clap::Args)]
pub(super) struct ParameterFlags {
    /// JSON parameter files and NAME=VALUE pairs; a later value replaces an earlier one
    #[arg(long, short, value_name = "FILE|NAME=VALUE", num_args = 1..)]
    parameters: Vec<String>,
}

impl ParameterFlags {
    pub(super) fn is_empty(&self) -> bool {
        self.parameters.is_empty()
    }

    pub(super) fn read(&self, db: &Database) -> Result<Vec<Given>> {
        let mut given = Vec::new();
        for (index, argument) in self.parameters.iter().enumerate() {
            given.push(read_one(db, argument, index + 1)?);
        }
        Ok(given)
    }
}

/// An error names the argument by its `position`, since it may be a secret that lost its name.
fn read_one(db: &Database, argument: &str, position: usize) -> Result<Given> {
    let label = format!("value {position} of --parameters");
    if argument.trim_start().starts_with('{') {
        let text = argument.to_owned();
        return Ok(Given::Json { label, text });
    }
    // The Azure CLI takes a file with or without an `@`.
    let path = Path::new(argument.strip_prefix('@').unwrap_or(argument));
    if !path.exists() {
        if let Some((name, text)) = argument.split_once('=') {
            let name = name.to_owned();
            // As in the Azure CLI, `NAME=@FILE` is the text of that file, if there is one.
            let text = match text
                .strip_prefix('@')
                .map(Path::new)
                .filter(|it| it.is_file())
            {
                Some(path) => {
                    let file = source(db, &absolute(path)?)?;
                    ensure_well_encoded(db, file)?;
                    file.text(db).to_owned()
                }
                None => text.to_owned(),
            };
            return Ok(Given::Assignment { label, name, text });
        }
        let is_file_name = path.extension().is_some_and(|it| it == "json");
        ensure!(is_file_name, "{label} is neither a file nor NAME=VALUE");
    }
    let file = source(db, &absolute(path)?)?;
    let label = shown(file.path(db));
    if is_source(path) {
        bail!("{label} is not a JSON parameter file; name it before --parameters");
    }
    ensure_well_encoded(db, file)?;
    let text = file.text(db).to_owned();
    Ok(Given::Json { label, text })
}

/// Keeps a value that lacks its `--parameters` out of the error about a missing file.
pub(super) fn ensure_no_assignment(path: &Path) -> Result<()> {
    let is_value = (path.to_string_lossy().split_once('=')).is_some_and(|(name, _)| {
        tricep_syntax::is_identifier(name) || FileKind::of(path).is_none()
    });
    ensure!(
        !is_value || path.exists(),
        "an argument with `=` is no file; put --parameters before a parameter's value"
    );
    Ok(())
}

/// The diagnostics that keep `file` from being planned, or else the reason as an error.
pub(super) fn explain(
    db: &Database,
    file: File,
    reporting: Reporting,
    obstacle: Obstacle,
) -> Result<Vec<Entry>> {
    match obstacle {
        Obstacle::Errors(errors) => Ok(errors
            .into_iter()
            .flat_map(|it| reporting.entries(db, it.file, &[it.diagnostic]))
            .collect()),
        Obstacle::Unusable(reason) => {
            Err(anyhow!("cannot plan {}: {reason}", shown(file.path(db))))
        }
    }
}

/// Where the deployment would run. What depends on a flag that is left out stays an expression.
#[derive(clap::Args)]
pub(super) struct ContextFlags {
    /// The tenant to deploy to
    #[arg(long, value_name = "ID")]
    tenant_id: Option<String>,
    /// The management group to deploy to
    #[arg(long, value_name = "ID")]
    management_group_id: Option<String>,
    /// The subscription to deploy to
    #[arg(long, value_name = "ID")]
    subscription_id: Option<String>,
    /// The resource group to deploy to
    #[arg(long, value_name = "NAME")]
    resource_group: Option<String>,
    /// The location of that group, or of a deployment above a group
    #[arg(long, value_name = "NAME")]
    location: Option<String>,
    /// The name of the deployment
    #[arg(long, value_name = "NAME")]
    deployment_name: Option<String>,
}

impl ContextFlags {
    /// What `tricep.environments` says about `file`, with each flag in place of its setting.
    pub(super) fn for_file(&self, db: &Database, file: File) -> Context {
        self.over(Context::of(db, file))
    }

    pub(super) fn over(&self, base: Context) -> Context {
        Context {
            tenant_id: self.tenant_id.clone().or(base.tenant_id),
            management_group_id: self
                .management_group_id
                .clone()
                .or(base.management_group_id),
            subscription_id: self.subscription_id.clone().or(base.subscription_id),
            resource_group: self.resource_group.clone().or(base.resource_group),
            location: self.location.clone().or(base.location),
            deployment_name: self.deployment_name.clone().or(base.deployment_name),
        }
    }
}

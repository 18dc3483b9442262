//! The methods, and those of them that compile. Each does what the command of the same job does.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, bail};
use serde::Deserialize;
use serde_json::{Map, Value, json};
use tricep_analysis::config::{OFFICIAL_VERSION, config};
use tricep_analysis::db::Database;
use tricep_analysis::files::{File, FileKind};
use tricep_analysis::hir::parse;
use tricep_compiler::build::{self, Environment, UsedTemplate, with_overrides};
use tricep_plan::{Context, Options};

use super::session::{Session, Supplied};
use super::{FAILED, Failure, INVALID_PARAMS, METHOD_NOT_FOUND, describing};
use crate::cli::batch::{
    Batch, absolute, ensure_kind, ensure_not_json, ensure_well_encoded, shown, source,
};
use crate::cli::build::diagnose_build;
use crate::cli::report::{Entry, Format, Reporting, entries_as_json, sort_and_dedup};
use crate::cli::restore::Restoring;
use crate::cli::{docs, snapshot, types};

/// Any format without excerpts of the source, which would only cost time.
const REPORTING: Reporting = Reporting {
    diagnostics_format: Format::Json,
    deny_warnings: false,
};

/// The parameters of all methods. Clients send null for what they leave out.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Params {
    path: PathBuf,
    parameter_overrides: Option<Map<String, Value>>,
    metadata: Option<Metadata>,
    external_inputs: Option<Vec<Map<String, Value>>>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Metadata {
    tenant_id: Option<String>,
    management_group_id: Option<String>,
    subscription_id: Option<String>,
    resource_group: Option<String>,
    location: Option<String>,
    deployment_name: Option<String>,
}

type Method = fn(&mut Batch, File, &Params) -> Result<Value>;

pub(super) fn call(
    session: &mut Session<'_>,
    name: &str,
    params: &Value,
) -> Result<Value, Failure> {
    let method: Method = match name {
        // Clients choose what to ask by the official version.
        "bicep/version" => return Ok(json!({"version": OFFICIAL_VERSION})),
        "bicep/compile" => compile,
        "bicep/compileParams" => compile_params,
        "bicep/format" => format,
        "bicep/generateDocs" => generate_docs,
        "bicep/getDeploymentGraph" => get_deployment_graph,
        "bicep/getFileReferences" => get_file_references,
        "bicep/getMetadata" => get_metadata,
        "bicep/getSnapshot" => get_snapshot,
        _ => return Err((METHOD_NOT_FOUND, format!("There is no method `{name}`."))),
    };
    // The parser's own message would quote the value, which may be a secret.
    let params = Params::deserialize(params).map_err(|_| {
        let reason = "The parameters must be an object with the string `path`. `parameterOverrides` and \
                      `metadata` must be objects, and `externalInputs` a list of `{kind, config, value}`.";
        (INVALID_PARAMS, reason.to_owned())
    })?;
    run(session, method, &params).map_err(|error| (FAILED, format!("{error:#}")))
}

fn run(session: &mut Session<'_>, method: Method, params: &Params) -> Result<Value> {
    let overrides = params
        .parameter_overrides
        .clone()
        .filter(|it| !it.is_empty());
    let inputs = params.external_inputs.as_ref().filter(|it| !it.is_empty());
    let supplied = Supplied {
        overrides: overrides.map(|it| Value::Object(it).to_string()),
        external_inputs: inputs.map(|it| json!(it).to_string()),
    };
    let batch = if supplied.overrides.is_some() || supplied.external_inputs.is_some() {
        &mut session.batch_with(supplied)?
    } else {
        session.batch()?
    };
    let file = source(&batch.db, &absolute(&params.path)?)?;
    let result = method(batch, file, params)?;
    types::ensure_types_were_intact(&batch.db)?;
    Ok(result)
}

fn compile(batch: &mut Batch, file: File, _: &Params) -> Result<Value> {
    let db = restored(batch, file, FileKind::Bicep)?;
    let (entries, contents) = diagnose_build(db, file, REPORTING, build::template(db, file));
    Ok(outcome(entries, [("contents", contents)]))
}

fn compile_params(batch: &mut Batch, file: File, params: &Params) -> Result<Value> {
    restored(batch, file, FileKind::Parameters)?;
    if params
        .parameter_overrides
        .as_ref()
        .is_some_and(|it| !it.is_empty())
        && let Some(text) = with_overrides(&batch.db, file).map_err(|_| {
            anyhow!("each key of `parameterOverrides` must be the name of a parameter")
        })?
    {
        let path = file.path(&batch.db).to_owned();
        File::edit(&mut batch.db, &path, text.into());
    }
    let (db, mut used) = (&batch.db, UsedTemplate::None);
    let built = build::parameters(db, file, Environment::Read).and_then(|parameters| {
        used = build::used_template(db, file)?;
        Ok(parameters)
    });
    let (entries, parameters) = diagnose_build(db, file, REPORTING, built);
    let (template, spec) = used.into_parts();
    let products = [
        ("parameters", parameters),
        ("template", template),
        ("templateSpecId", spec),
    ];
    Ok(outcome(entries, products))
}

fn format(batch: &mut Batch, file: File, _: &Params) -> Result<Value> {
    let db = &batch.db;
    ensure_not_json(db, file)?;
    let config = config(db, file);
    if let Some(problem) = config.error() {
        bail!("{}", problem.message);
    }
    ensure_well_encoded(db, file)?;
    let contents = tricep_syntax::format(parse(db, file), &config.formatting);
    Ok(json!({"contents": contents}))
}

fn generate_docs(batch: &mut Batch, file: File, _: &Params) -> Result<Value> {
    let db = restored(batch, file, FileKind::Bicep)?;
    let (entries, contents) = docs::page(db, file, REPORTING)?;
    Ok(outcome(entries, [("contents", contents)]))
}

fn get_deployment_graph(batch: &mut Batch, file: File, _: &Params) -> Result<Value> {
    let db = restored(batch, file, FileKind::Bicep)?;
    Ok(describing::deployment_graph(db, file))
}

fn get_file_references(batch: &mut Batch, file: File, _: &Params) -> Result<Value> {
    let kind = file.kind(&batch.db);
    Ok(describing::file_references(
        restored(batch, file, kind)?,
        file,
    ))
}

fn get_metadata(batch: &mut Batch, file: File, _: &Params) -> Result<Value> {
    let db = restored(batch, file, FileKind::Bicep)?;
    Ok(describing::metadata(db, file))
}

fn get_snapshot(batch: &mut Batch, file: File, params: &Params) -> Result<Value> {
    let db = restored(batch, file, FileKind::Parameters)?;
    let metadata = params.metadata.clone().unwrap_or_default();
    let options = Options {
        context: Context {
            tenant_id: metadata.tenant_id,
            management_group_id: metadata.management_group_id,
            subscription_id: metadata.subscription_id,
            resource_group: metadata.resource_group,
            location: metadata.location,
            deployment_name: metadata.deployment_name,
        },
        is_snapshot: true,
        ..Options::default()
    };
    let plan = snapshot::sound_plan(db, file, &options)?.map_err(|failure| {
        let (name, error) = (shown(failure.file.path(db)), &failure.diagnostic);
        anyhow!("{name} has an error: {} ({})", error.message, error.code)
    })?;
    snapshot::require_deployable(db, &plan)?;
    let snapshot = tricep_plan::snapshot::snapshot(&plan);
    Ok(json!({"snapshot": format!("{snapshot:#}")}))
}

/// The database, once `file` is known to be of this `kind` and its modules are in the cache.
fn restored(batch: &mut Batch, file: File, kind: FileKind) -> Result<&Database> {
    let path = file.path(&batch.db).to_owned();
    ensure_kind(&batch.db, file, kind)?;
    Restoring::default().restore(batch, &[path])?;
    Ok(&batch.db)
}

/// The first product is the one without which the request has failed. What is absent is left out.
fn outcome<const N: usize>(entries: Vec<Entry>, products: [(&str, Option<String>); N]) -> Value {
    let mut result = json!({"success": products[0].1.is_some()});
    result["diagnostics"] = diagnostics(entries);
    for (key, product) in products {
        if let Some(text) = product {
            result[key] = text.into();
        }
    }
    result
}

/// What `--diagnostics-format json` prints, with absolute paths and with positions that count from 0.
fn diagnostics(mut entries: Vec<Entry>) -> Value {
    sort_and_dedup(&mut entries);
    let point = |point: &Value| {
        let from_zero = |key: &str| point[key].as_u64().map(|it| it - 1);
        json!({"line": from_zero("line"), "char": from_zero("column")})
    };
    let convert = |entry: &Value| {
        let path = absolute(Path::new(entry["file"].as_str().unwrap_or_default()));
        json!({
            "source": path.unwrap_or_default().to_string_lossy(),
            "range": {"start": point(&entry["start"]), "end": point(&entry["end"])},
            "level": match entry["severity"].as_str() {
                Some("error") => "Error",
                Some("warning") => "Warning",
                _ => "Info",
            },
            "code": entry["code"],
            "message": entry["message"],
        })
    };
    let all = entries_as_json(&entries);
    all.as_array().into_iter().flatten().map(convert).collect()
}

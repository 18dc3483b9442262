//! From a JSON parameter file to a `.bicepparam` file.

use std::path::Path;

use tricep_analysis::config::config;
use tricep_analysis::db::Db;
use tricep_analysis::files::{File, relative_path};
use tricep_analysis::hir::{DeclKind, declarations_of};
use tricep_syntax::{Language, format, is_identifier, parse, property_key, quote};

use crate::names::Names;
use crate::read::Json;
use crate::read::values::{distinct_members, literal};
use crate::write::constant;
use crate::{Decompiled, Output, Problem};

const SECTIONS: [&str; 5] = [
    "$schema",
    "contentVersion",
    "metadata",
    "parameters",
    "extensionConfigs",
];

/// `template` is the file for `using`. If it exists, the parameters are spelt as it declares them.
pub fn decompile_parameters(
    db: &dyn Db,
    source: &Path,
    text: &str,
    output: &Path,
    template: Option<&Path>,
) -> Result<Decompiled, Problem> {
    let json = Json::parse(source, text)?;
    let is_template = json.get("resources").is_some();
    if !json.is_object() || is_template {
        return Err(json
            .line
            .problem("This is not a parameter file. For a template, use `decompile`."));
    }
    let section = json.get("parameters");
    let is_known = |key: &str| SECTIONS.iter().any(|it| it.eq_ignore_ascii_case(key));
    if section.is_none() && json.members().iter().any(|(key, _)| !is_known(key)) {
        return Err(json
            .line
            .problem("This is not a parameter file: it has no `parameters`."));
    }
    let mut header = json.comments_except(&|key, _| key.eq_ignore_ascii_case("parameters"));
    header.extend(section.iter().flat_map(|it| it.outer_comments()));
    let mut lines = header;
    lines.push(match template {
        Some(template) => format!("using {}\n", quote(&relative_path(output, template))),
        None => {
            "using '' // TODO: Name the .bicep file that these parameters are for.\n".to_owned()
        }
    });
    let declared = template.map(|it| declarations_of(db, File::at(db, it), DeclKind::Param));
    let declared: Vec<&str> = declared
        .into_iter()
        .flatten()
        .map(|it| it.name(db).as_str())
        .collect();
    let mut entries = section.map_or(Vec::new(), distinct_members);
    let (mut names, mut warnings) = (Names::default(), Vec::new());
    // As in a template, those that Bicep can spell keep their names.
    entries
        .iter()
        .filter(|it| Names::default().is_free(it.0))
        .for_each(|it| names.insert(it.0));
    for (name, entry) in entries.drain(..) {
        let own = if names.contains(name) {
            name.to_owned()
        } else {
            names.claim(name, "Parameter")
        };
        if own != name {
            let message =
                format!("Bicep cannot have the parameter `{name}`, so it is now called `{own}`.");
            warnings.push(entry.line.problem(message));
        }
        let symbol = declared
            .iter()
            .find(|it| it.eq_ignore_ascii_case(&own))
            .copied()
            .unwrap_or(&own);
        lines.extend(comments(entry));
        lines.push(format!("param {symbol} = {}", value(entry)?));
    }
    lines.extend(
        section
            .into_iter()
            .flat_map(|it| it.comments.closing.clone()),
    );
    for (alias, config) in json.section("extensionConfigs") {
        if !is_identifier(alias) {
            return Err(config
                .line
                .problem(format!("Bicep cannot have the extension `{alias}`.")));
        }
        lines.push(format!("\nextensionConfig {alias} with {{"));
        for (name, entry) in config.members() {
            lines.push(format!("{}: {}", property_key(name), value(entry)?));
        }
        lines.push("}".to_owned());
    }
    let parsed = parse(&lines.join("\n"), Language::Parameters);
    let text = format(&parsed, &config(db, File::at(db, output)).formatting);
    let path = output.to_owned();
    Ok(Decompiled {
        files: vec![Output { path, text }],
        warnings,
        has_unexplained_difference: false,
    })
}

/// Its comments, and its metadata as more of them.
fn comments(entry: &Json) -> Vec<String> {
    let mut comments = entry.comments_except(&|key, _| key.eq_ignore_ascii_case("value"));
    comments.extend(
        entry
            .member("value")
            .into_iter()
            .flat_map(Json::outer_comments),
    );
    for (key, value) in entry.section("metadata") {
        let text = match value.as_str() {
            Some(text) if key.eq_ignore_ascii_case("description") => text.to_owned(),
            _ => format!("{key}: {}", value.to_value()),
        };
        comments.extend(
            text.split(['\r', '\n'])
                .filter(|it| !it.is_empty())
                .map(|it| format!("// {it}")),
        );
    }
    comments
}

fn value(entry: &Json) -> Result<String, Problem> {
    if let Some(value) = entry.member("value") {
        // A parameter file has no expressions, and so no escapes.
        return Ok(constant(&literal(value, |text| text)));
    }
    let Some(reference) = entry.get("reference").or(entry.get("keyVaultReference")) else {
        return Err(entry
            .line
            .problem("This parameter has neither a `value` nor a `reference`."));
    };
    let id = reference
        .get("keyVault")
        .and_then(|it| it.text("id"))
        .unwrap_or_default();
    let segments: Vec<&str> = id.trim_matches('/').split('/').collect();
    let (&[_, subscription, _, group, _, _, _, vault], Some(secret)) =
        (segments.as_slice(), reference.text("secretName"))
    else {
        return Err(reference
            .line
            .problem("A reference needs the whole id of its `keyVault`, and a `secretName`."));
    };
    let arguments = [subscription, group, vault, secret]
        .into_iter()
        .chain(reference.text("secretVersion"));
    Ok(format!(
        "az.getSecret({})",
        arguments.map(quote).collect::<Vec<_>>().join(", ")
    ))
}

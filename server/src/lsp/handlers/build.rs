//! The commands that build a document, and the request behind the preview of its template.

use std::path::PathBuf;
use std::sync::Arc;

use serde_json::{Value, json};
use tower_lsp::lsp_types::{MessageType, Url};
use tricep_analysis::files::{File, FileKind};
use tricep_analysis::hir::line_index;
use tricep_compiler::build::{self, Environment, Failure, Wanted};
use tricep_compiler::diagnostics::overrides_needing_template;

use super::DocumentParams;
use crate::build_output::{Target, ensure_replaceable, remember_built};
use crate::cli::build::beside;
use crate::cli::generate_params::Format;
use crate::disk::Disk;
use crate::lsp::{Error, Result, Router, Snapshot};
use crate::write;

pub(super) fn register(router: &mut Router) {
    router.command("tricep.build", |snapshot, arguments| {
        build(snapshot, &arguments, FileKind::Bicep)
    });
    router.command("tricep.buildParams", |snapshot, arguments| {
        build(snapshot, &arguments, FileKind::Parameters)
    });
    router.command("tricep.generateParams", generate_params);
    router.custom("tricep/template", template);
}

/// The argument is the document's URI. Its buffer is built, whether or not it is saved.
fn build(snapshot: &Snapshot, arguments: &[Value], kind: FileKind) -> Result<Value> {
    let file = document(snapshot, arguments, kind)?;
    let text = output(snapshot, file, Environment::Read).map_err(Error::Refused)?;
    let source = file.path(&snapshot.db);
    // Not `main.json` for both, which would put the parameters of `main.bicepparam` in the place of the template.
    let path = if kind == FileKind::Parameters {
        Format::Json.beside(source)
    } else {
        beside(source)
    };
    if let Err(reason) = ensure_replaceable(&snapshot.db, file, &text, &path, Target::Default) {
        return Err(Error::Refused(format!(
            "{} was left alone, because {reason}. Rename or delete it, and build again.",
            path.display()
        )));
    }
    let written = save(path.clone(), format!("{text}\n").as_bytes())?;
    if kind == FileKind::Parameters {
        remember_built(&path, &text);
        if let Some(warning) = overrides_needing_template(&snapshot.db, file).first() {
            let line = line_index(&snapshot.db, file).line(warning.range.start()) + 1;
            let message = format!("Line {line} overrides a list. {}", warning.message);
            snapshot
                .host()
                .client
                .show_message(MessageType::WARNING, message);
        }
    }
    Ok(written)
}

/// Writes a `.bicepparam` file with the required parameters, or adds them to the one that is there.
fn generate_params(snapshot: &Snapshot, arguments: Vec<Value>) -> Result<Value> {
    let (db, file) = (
        &snapshot.db,
        document(snapshot, &arguments, FileKind::Bicep)?,
    );
    build::require_sound(db, file)
        .map_err(|failure| Error::Refused(explain(snapshot, &failure)))?;
    let path = Format::Bicepparam.beside(file.path(db));
    let output = File::at(db, &path);
    snapshot.require_saved(output)?;
    // An editor's buffer lacks the encoding of the file.
    let disk = db.with_system(Arc::new(Disk));
    let bytes = Format::Bicepparam
        .text(db, file, output, false, Wanted::Required)
        .and_then(|text| write::encode_like(&disk, File::at(&disk, &path), &text));
    let written = save(
        path.clone(),
        &bytes.map_err(|error| Error::Refused(format!("{error:#}.")))?,
    )?;
    snapshot.host().reload(vec![path]);
    Ok(written)
}

fn template(snapshot: &Snapshot, params: DocumentParams) -> Result<Value> {
    Ok(
        match output(
            snapshot,
            snapshot.file(&params.text_document.uri),
            Environment::Hidden,
        ) {
            Ok(text) => json!({"text": text}),
            Err(error) => json!({"error": error}),
        },
    )
}

fn document(snapshot: &Snapshot, arguments: &[Value], kind: FileKind) -> Result<File> {
    let uri: Url = serde_json::from_value(arguments.first().cloned().unwrap_or_default())?;
    let file = snapshot.file(&uri);
    let extension = kind.extension();
    match uri.scheme() == "file" && file.exists(&snapshot.db) && file.kind(&snapshot.db) == kind {
        true => snapshot.require_current_inputs(file).map(|()| file),
        false => Err(Error::Refused(format!(
            "This command needs a .{extension} file on the disk."
        ))),
    }
}

fn output(
    snapshot: &Snapshot,
    file: File,
    environment: Environment,
) -> std::result::Result<String, String> {
    let db = &snapshot.db;
    let built = match file.kind(db) {
        FileKind::Bicep if file.exists(db) => build::template(db, file),
        FileKind::Parameters if file.exists(db) => build::parameters(db, file, environment),
        _ => return Err("Only .bicep and .bicepparam files can be built.".into()),
    };
    built.map_err(|failure| explain(snapshot, &failure))
}

pub(super) fn explain(snapshot: &Snapshot, Failure { file, diagnostic }: &Failure) -> String {
    let name = file.name(&snapshot.db);
    let line = line_index(&snapshot.db, *file).line(diagnostic.range.start()) + 1;
    format!(
        "{name} has an error on line {line} ({}): {}",
        diagnostic.code, diagnostic.message
    )
}

fn save(path: PathBuf, bytes: &[u8]) -> Result<Value> {
    write::atomically(&path, bytes).map_err(|error| Error::Refused(format!("{error:#}.")))?;
    Ok(path.to_string_lossy().into())
}

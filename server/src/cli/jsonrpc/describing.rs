//! The answers that describe a file without compiling it. They are given even if the file has errors.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use tricep_analysis::config::config_files;
use tricep_analysis::db::Db;
use tricep_analysis::files::{File, is_source};
use tricep_analysis::hir::{Decl, DeclKind, TypeExpr, declarations_of, line_index};
use tricep_analysis::resolve::{exports, symbols};
use tricep_analysis::types::{Detail, declared_type, description};
use tricep_compiler::inputs::inputs;
use tricep_ide::graph::graph;
use tricep_syntax::{ColumnUnit, TextRange};

const WHOLE_TYPE: Detail = Detail {
    depth: 4,
    width: 1000,
    hides_values: false,
};

pub(super) fn metadata(db: &dyn Db, file: File) -> Value {
    let mut metadata = Vec::new();
    for decl in declarations_of(db, file, DeclKind::Metadata) {
        let body = decl.body(db);
        // The protocol has room only for strings.
        if let Some(value) = body.value.and_then(|it| body.string(it)) {
            metadata.push(json!({"name": decl.name(db).as_str(), "value": value.as_str()}));
        }
    }
    let typed = |kind: DeclKind| -> Vec<Value> {
        let decls = declarations_of(db, file, kind);
        decls
            .map(|decl| symbol(db, decl, "type", type_of(db, decl)))
            .collect()
    };
    let mut exported = Vec::new();
    for decl in exports(db, file).iter().filter_map(|it| it.decl) {
        let kind = match decl.kind(db) {
            DeclKind::Type => "Type",
            DeclKind::Func => "Function",
            _ => "Variable",
        };
        exported.push(symbol(db, decl, "kind", kind.into()));
    }
    json!({
        "metadata": metadata,
        "parameters": typed(DeclKind::Param),
        "outputs": typed(DeclKind::Output),
        "exports": exported,
    })
}

/// The file's own resources and modules, without what those modules deploy.
pub(super) fn deployment_graph(db: &dyn Db, file: File) -> Value {
    let graph = graph(db, file);
    let mut nodes = Vec::new();
    for node in graph.nodes.iter().filter(|it| it.module.is_none()) {
        let is_module = node.decl.kind(db) == DeclKind::Module;
        let mut described = json!({
            "range": range(db, file, node.decl.source(db).full),
            "name": node.id,
            "type": if is_module { "<module>" } else { node.ty },
            "isExisting": node.decl.header(db).is_existing,
        });
        if is_module {
            described["relativePath"] = node.ty.into();
        }
        nodes.push(described);
    }
    let mut edges = Vec::new();
    for &(source, target) in &graph.edges {
        let (source, target) = (&graph.nodes[source], &graph.nodes[target]);
        if source.module.is_none() {
            edges.push(json!({"source": source.id, "target": target.id}));
        }
    }
    json!({"nodes": nodes, "edges": edges})
}

pub(super) fn file_references(db: &dyn Db, file: File) -> Value {
    let mut paths = BTreeSet::new();
    for input in inputs(db, file) {
        paths.insert(input.path(db));
        if is_source(input.path(db)) {
            paths.extend(config_files(db, input).into_iter().map(|it| it.path(db)));
        }
    }
    let paths: Vec<_> = paths.into_iter().map(|it| it.to_string_lossy()).collect();
    json!({"filePaths": paths})
}

fn symbol<'db>(db: &'db dyn Db, decl: Decl<'db>, key: &str, value: Value) -> Value {
    let body = decl.body(db);
    let mut symbol = json!({
        "range": range(db, decl.file(db), decl.source(db).full),
        "name": decl.name(db).as_str(),
        key: value,
    });
    if let Some(text) = description(body, &body.decorators) {
        symbol["description"] = text.as_str().into();
    }
    symbol
}

/// A type that the file declares is given by its name and its place. Any other is spelt out.
fn type_of<'db>(db: &'db dyn Db, decl: Decl<'db>) -> Value {
    let (file, body) = (decl.file(db), decl.body(db));
    if let Some(TypeExpr::Name(name)) = body.annotation.map(|it| &body[it])
        && let Some(alias) = symbols(db, file).global(name)
        && alias.kind(db) == DeclKind::Type
    {
        return json!({"range": range(db, file, alias.source(db).full), "name": name.as_str()});
    }
    json!({"name": declared_type(db, decl).display_with(db, WHOLE_TYPE)})
}

fn range(db: &dyn Db, file: File, range: TextRange) -> Value {
    let point = |offset| {
        let position = line_index(db, file).position(offset, ColumnUnit::Utf16);
        json!({"line": position.line, "char": position.column})
    };
    json!({"start": point(range.start()), "end": point(range.end())})
}

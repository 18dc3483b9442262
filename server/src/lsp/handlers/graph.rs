//! `tricep/graph`: the deployment graph, for an editor to lay out.

use serde::Serialize;
use tower_lsp::lsp_types::Location;
use tricep_analysis::db::Db;
use tricep_analysis::files::File;
use tricep_analysis::hir::{DeclKind, line_index, parse};

use super::DocumentParams;
use crate::lsp::{Result, Router, Snapshot};

pub(super) fn register(router: &mut Router) {
    router.custom("tricep/graph", graph);
}

#[derive(Serialize)]
struct Graph {
    nodes: Vec<Node>,
    edges: Vec<Edge>,
    /// Why nodes may be missing.
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Node {
    id: String,
    name: String,
    kind: &'static str,
    r#type: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    parent: Option<String>,
    is_existing: bool,
    is_conditional: bool,
    is_loop: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    decorator: Option<&'static str>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    is_cut_short: bool,
    location: Location,
}

#[derive(Serialize)]
struct Edge {
    from: String,
    to: String,
}

fn graph(snapshot: &Snapshot, params: DocumentParams) -> Result<Graph> {
    let db = &snapshot.db;
    let file = snapshot.file(&params.text_document.uri);
    let graph = tricep_ide::graph::folding_graph(db, file);
    let id = |position: usize| graph.nodes[position].id.clone();
    let nodes = graph.nodes.iter().map(|node| Node {
        id: node.id.clone(),
        name: node.decl.name(db).to_string(),
        kind: if node.decl.kind(db) == DeclKind::Module {
            "module"
        } else {
            "resource"
        },
        r#type: node.ty.to_owned(),
        parent: node.module.map(id),
        is_existing: node.decl.header(db).is_existing,
        is_conditional: node.decl.header(db).is_conditional,
        is_loop: node.decl.header(db).is_loop,
        decorator: node.decorator,
        is_cut_short: node.is_cut_short,
        location: snapshot.location(node.decl.file(db), node.decl.source(db).name),
    });
    let edges = graph.edges.iter().map(|&(from, to)| Edge {
        from: id(from),
        to: id(to),
    });
    Ok(Graph {
        nodes: nodes.collect(),
        edges: edges.collect(),
        error: error(db, file),
    })
}

/// Other errors than those of syntax leave the graph whole.
fn error(db: &dyn Db, file: File) -> Option<String> {
    let name = file.name(db);
    if !file.exists(db) {
        return Some(format!("{name} does not exist."));
    }
    let offset = parse(db, file).errors().first()?.range.start();
    let line = line_index(db, file).line(offset) + 1;
    Some(format!("{name} has a syntax error on line {line}."))
}

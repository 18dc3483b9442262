//! The files that a file's modules, imports and `using` lead to.
//!
//! `raw_link` only finds the file at a path. [`link`] also rejects a file of the wrong kind, and
//! one that leads back here or nests too deeply. So queries can follow links without meeting a
//! cycle.

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use rustc_hash::FxHashMap;
use tricep_codes::{self as codes, Code};

use super::{PathError, Purpose, locate};
use crate::db::Db;
use crate::files::{File, FileKind};
use crate::hir::{Decl, DeclKind, Expr, declarations};
use crate::limits;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Link {
    /// The declaration has no path, or the parser has reported it.
    None,
    /// Following it can never lead back to the same file.
    File(File),
    Broken(PathError),
}

/// Where a module, test, import, `using` or `extends` leads. An imported name has the link of its statement.
#[salsa::tracked]
pub fn link<'db>(db: &'db dyn Db, decl: Decl<'db>) -> Link {
    if let (DeclKind::ImportedName | DeclKind::ImportedAll, Some(statement)) =
        (decl.kind(db), decl.parent(db))
    {
        return link(db, statement).clone();
    }
    let from = decl.file(db);
    let broken = |code: Code, message: String| Link::Broken(PathError { code, message });
    let &Link::File(target) = raw_link(db, decl) else {
        return raw_link(db, decl).clone();
    };
    match (decl.kind(db), target.kind(db)) {
        _ if target == from => {
            let code = if from.kind(db) == FileKind::Parameters {
                codes::PARAMETER_FILE_REFERS_TO_ITSELF
            } else {
                codes::MODULE_REFERS_TO_ITSELF
            };
            broken(
                code,
                "This path leads back to the file that it is written in.".into(),
            )
        }
        (DeclKind::Extends, FileKind::Bicep | FileKind::Json) => broken(
            codes::EXPECTED_EXTENDS_PATH,
            "`extends` needs the path of a `.bicepparam` file.".into(),
        ),
        (DeclKind::Using, FileKind::Parameters)
            if cut_links(db, from).is_empty() && is_in_cycle(db, target) =>
        {
            broken(
                codes::MODULE_CYCLE,
                "This leads into a circle of parameter files. `using` needs a template.".into(),
            )
        }
        (DeclKind::Using, FileKind::Parameters) if cut_links(db, from).is_empty() => broken(
            codes::USING_PARAMETER_FILE,
            "`using` needs a template, not a parameter file. To inherit values, write `extends`."
                .into(),
        ),
        (DeclKind::Test, FileKind::Json) => broken(
            codes::TEST_OF_TEMPLATE,
            "A test needs a `.bicep` file, not an ARM template.".into(),
        ),
        (DeclKind::Module | DeclKind::Test | DeclKind::Import, FileKind::Parameters) => broken(
            codes::MODULE_IS_PARAMETER_FILE,
            "This needs a `.bicep` file or an ARM template, not a parameter file.".into(),
        ),
        _ => match cut_links(db, from).iter().find(|(cut, _)| *cut == target) {
            Some((_, Cut::Cycle)) => {
                let name = target.name(db);
                broken(
                    codes::MODULE_CYCLE,
                    format!("`{name}` leads back to this file, so neither can be built."),
                )
            }
            Some((_, Cut::TooDeep)) => broken(
                codes::LIMIT_EXCEEDED,
                format!(
                    "Modules and imports nest more than {} files deep.",
                    limits::MODULE_DEPTH
                ),
            ),
            None => Link::File(target),
        },
    }
}

impl Link {
    pub fn file(&self) -> Option<File> {
        match self {
            Link::File(file) => Some(*file),
            Link::None | Link::Broken(_) => None,
        }
    }
}

/// The files that `file` names directly, cycles included.
#[salsa::tracked(returns(deref))]
pub fn linked_files(db: &dyn Db, file: File) -> Vec<File> {
    if file.kind(db) == FileKind::Json {
        return Vec::new();
    }
    let linking = declarations(db, file)
        .iter()
        .filter(|decl| purpose(decl.kind(db)).is_some());
    let files: indexmap::IndexSet<File> = linking
        .filter_map(|&decl| raw_link(db, decl).file())
        .collect();
    files.into_iter().collect()
}

#[salsa::tracked]
fn raw_link<'db>(db: &'db dyn Db, decl: Decl<'db>) -> Link {
    let Some(purpose) = purpose(decl.kind(db)) else {
        return Link::None;
    };
    if let Some(path) = &decl.header(db).target {
        return locate(db, decl.file(db), path, purpose).map_or_else(Link::Broken, Link::File);
    }
    let body = decl.body(db);
    match body.target.map(|path| &body[path]) {
        Some(Expr::Interpolation { .. }) => Link::Broken(PathError {
            code: codes::INTERPOLATED_PATH,
            message: "A path must be a plain string, without `${...}`.".into(),
        }),
        _ => Link::None,
    }
}

pub(super) fn purpose(kind: DeclKind) -> Option<Purpose> {
    match kind {
        DeclKind::Module => Some(Purpose::Module),
        DeclKind::Test => Some(Purpose::Test),
        DeclKind::Import => Some(Purpose::Import),
        DeclKind::Using => Some(Purpose::Using),
        DeclKind::Extends => Some(Purpose::Extends),
        _ => None,
    }
}

/// Why a link to an existing file must not be followed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Cut {
    Cycle,
    TooDeep,
}

/// The files that `file` names but must not follow.
#[salsa::tracked(returns(deref))]
fn cut_links(db: &dyn Db, file: File) -> Vec<(File, Cut)> {
    let mut graph: DiGraph<File, ()> = DiGraph::new();
    let root = graph.add_node(file);
    let mut nodes: FxHashMap<File, NodeIndex> = FxHashMap::from_iter([(file, root)]);
    let mut next = 0;
    while next < graph.node_count() {
        let node = NodeIndex::new(next);
        for &target in linked_files(db, graph[node]) {
            let target = *nodes
                .entry(target)
                .or_insert_with(|| graph.add_node(target));
            graph.add_edge(node, target, ());
        }
        next += 1;
    }
    // Every file was reached from the root, so its component comes last.
    let mut components = kosaraju_scc(&graph);
    let with_root = components.pop().unwrap_or_default();
    let mut heights: Vec<usize> = vec![0; graph.node_count()];
    for component in components {
        let below = component
            .iter()
            .flat_map(|&node| graph.neighbors(node))
            .map(|next| heights[next.index()])
            .max();
        for node in &component {
            heights[node.index()] = below.unwrap_or(0) + 1;
        }
    }
    let mut cuts = Vec::new();
    for node in graph.neighbors(root) {
        if with_root.contains(&node) {
            cuts.push((graph[node], Cut::Cycle));
        } else if heights[node.index()] >= limits::MODULE_DEPTH {
            cuts.push((graph[node], Cut::TooDeep));
        }
    }
    cuts
}

fn is_in_cycle(db: &dyn Db, file: File) -> bool {
    cut_links(db, file)
        .iter()
        .any(|&(_, cut)| cut == Cut::Cycle)
}

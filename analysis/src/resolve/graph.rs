//! The order in which a file's declarations depend on each other, and the cycles among them.
//!
//! Each strongly connected component of the references is a cycle or a single declaration. A cycle
//! of values is always an error. A type may refer to itself as long as some finite value has it, as
//! with `type node = { next: node? }`, so cycles of types get a second look.

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use rustc_hash::{FxHashMap, FxHashSet};

use super::link;
use super::names::bindings;
use crate::db::Db;
use crate::files::{File, FileKind};
use crate::hir::{Body, Decl, DeclKind, TypeExpr, TypeId, declarations};
use crate::limits;

/// Why a declaration cannot be evaluated.
#[derive(Clone, Debug, PartialEq, Eq, salsa::SalsaValue)]
pub enum CycleError<'db> {
    /// The first few members of the cycle that it is in. All members have the same list.
    Cycle(Vec<Decl<'db>>),
    /// It ends a chain of references that is longer than `limits::REFERENCE_DEPTH`.
    TooDeep,
}

#[derive(Debug, Default, PartialEq, Eq, salsa::SalsaValue)]
struct Graph<'db> {
    order: Vec<Decl<'db>>,
    cycle_errors: FxHashMap<Decl<'db>, CycleError<'db>>,
    recursive_types: Vec<Decl<'db>>,
    /// Of the longest chain that is not too deep.
    depth: usize,
}

/// Every declaration, each after those that it refers to. Queries that go in this order never nest deeply.
pub fn dependency_order<'db>(db: &'db dyn Db, file: File) -> &'db [Decl<'db>] {
    &graph(db, file).order
}

/// Why the declaration cannot be evaluated, if it cannot. For a type, only a cycle that no finite
/// value could satisfy counts.
#[salsa::tracked(returns(as_ref))]
pub fn cycle_error<'db>(db: &'db dyn Db, decl: Decl<'db>) -> Option<CycleError<'db>> {
    graph(db, decl.file(db)).cycle_errors.get(&decl).cloned()
}

/// Whether a type refers to itself, legally or not.
#[salsa::tracked(returns(copy))]
pub(crate) fn is_recursive<'db>(db: &'db dyn Db, decl: Decl<'db>) -> bool {
    graph(db, decl.file(db)).recursive_types.contains(&decl)
}

/// `roots`, and all that `next` leads to from them.
pub fn reachable<'db, I: Iterator<Item = Decl<'db>>>(
    roots: impl Iterator<Item = Decl<'db>>,
    next: impl Fn(Decl<'db>) -> I,
) -> FxHashSet<Decl<'db>> {
    let mut pending: Vec<Decl<'db>> = roots.collect();
    let mut seen: FxHashSet<Decl<'db>> = pending.iter().copied().collect();
    while let Some(decl) = pending.pop() {
        pending.extend(next(decl).filter(|target| seen.insert(*target)));
    }
    seen
}

#[salsa::tracked]
fn graph<'db>(db: &'db dyn Db, file: File) -> Graph<'db> {
    let decls = declarations(db, file);
    let edges = Edges::between(decls, |decl| references(db, decl).clone());
    let mut graph = Graph::default();
    // For each declaration, the length of the longest chain of references that starts there.
    let mut depths: Vec<usize> = vec![0; decls.len()];
    for component in edges.components() {
        let members: Vec<Decl<'db>> = component.iter().map(|node| decls[node.index()]).collect();
        let mut depth_below = imported_depth(db, members[0]);
        for &node in &component {
            for next in edges.0.neighbors(node) {
                depth_below = depth_below.max(depths[next.index()]);
            }
        }
        let depth = depth_below + component.len();

        let is_cycle = edges.is_cycle(&component);
        if is_cycle && members[0].kind(db) != DeclKind::Type {
            graph.add_cycle(&members);
        } else if depth > limits::REFERENCE_DEPTH {
            for &decl in &members {
                graph.cycle_errors.insert(decl, CycleError::TooDeep);
            }
        } else {
            for node in &component {
                depths[node.index()] = depth;
            }
            graph.depth = graph.depth.max(depth);
            if is_cycle {
                graph.recursive_types.extend(&members);
            }
        }
        graph.order.extend(members);
    }
    add_type_cycles(db, &mut graph);
    graph
}

/// Marks the recursive types that no finite value has, because each value must hold another.
fn add_type_cycles<'db>(db: &'db dyn Db, graph: &mut Graph<'db>) {
    let recursive = graph.recursive_types.clone();
    let required = Edges::between(&recursive, |decl| required_types(db, decl));
    for component in required.components() {
        if required.is_cycle(&component) {
            let members = Vec::from_iter(component.iter().map(|node| recursive[node.index()]));
            graph.add_cycle(&members);
        }
    }
}

/// How long a chain of references may go on behind an imported name: at worst, as long as the
/// longest in its file. It is capped, so that the import itself is never too deep.
fn imported_depth<'db>(db: &'db dyn Db, decl: Decl<'db>) -> usize {
    let is_imported = matches!(
        decl.kind(db),
        DeclKind::ImportedName | DeclKind::ImportedAll
    );
    let source = is_imported.then(|| link(db, decl).file()).flatten();
    source
        .filter(|file| file.kind(db) != FileKind::Json)
        .map_or(0, |file| {
            longest_chain(db, file).min(limits::REFERENCE_DEPTH - 1)
        })
}

#[salsa::tracked(returns(copy))]
fn longest_chain(db: &dyn Db, file: File) -> usize {
    graph(db, file).depth
}

/// A query of its own, so that an edit which keeps a declaration's references leaves the graph alone.
#[salsa::tracked]
fn references<'db>(db: &'db dyn Db, decl: Decl<'db>) -> Vec<Decl<'db>> {
    let bindings = bindings(db, decl);
    let is_type = |target: &Decl<'db>| target.kind(db) == DeclKind::Type;
    let mut targets: Vec<Decl<'db>> = bindings
        .types()
        .map(|(_, target)| target)
        .filter(is_type)
        .collect();
    if !is_type(&decl) {
        targets.extend(
            bindings
                .values()
                .map(|(_, target)| target)
                .filter(|target| !is_type(target)),
        );
        targets.extend(decl.parent(db));
    }
    targets.dedup();
    targets
}

/// The types that every value of `decl` must hold a value of.
fn required_types<'db>(db: &'db dyn Db, decl: Decl<'db>) -> Vec<Decl<'db>> {
    let body: &Body = decl.body(db);
    let bindings = bindings(db, decl);
    let mut targets = Vec::new();
    // Once the declared type itself may be null, no name inside it is required.
    let mut is_nullable = false;
    // Each with `is_inner`: whether an object, a tuple or an array lies between the declaration and it.
    let mut pending: Vec<(TypeId, bool)> = Vec::new();
    if let Some(root) = body.annotation {
        pending.push((root, false));
    }
    let is_container = |ty: TypeId| {
        matches!(
            body[ty],
            TypeExpr::Object(_) | TypeExpr::Tuple(_) | TypeExpr::Array(_)
        )
    };
    while let Some((ty, is_inner)) = pending.pop() {
        match &body[ty] {
            TypeExpr::Nullable(base) if is_container(*base) && !is_inner => {
                is_nullable = true;
                pending.push((*base, is_inner));
            }
            // Null is the way out of a nullable type, unless `!` closes it.
            TypeExpr::NonNull(base) if bindings.ty(*base) == Some(decl) => targets.push(decl),
            TypeExpr::NonNull(base) if let TypeExpr::Nullable(inner) = body[*base] => {
                pending.push((inner, is_inner))
            }
            TypeExpr::Name(_) | TypeExpr::Generic { .. } if !is_nullable => {
                targets.extend(bindings.ty(ty));
            }
            // Official quirk: an array counts as required though it could be empty.
            TypeExpr::Array(item) => pending.push((*item, true)),
            // A member that may be null requires nothing.
            TypeExpr::Nullable(_) if is_inner => {}
            TypeExpr::Union(members)
                if is_inner && members.iter().any(|&it| body[it] == TypeExpr::Null) => {}
            TypeExpr::Nullable(base)
            | TypeExpr::NonNull(base)
            | TypeExpr::Rest(base)
            | TypeExpr::Items(base)
            | TypeExpr::Member { base, .. }
            | TypeExpr::Index { base, .. } => pending.push((*base, is_inner)),
            TypeExpr::Union(members) => {
                pending.extend(members.iter().map(|&member| (member, is_inner)))
            }
            TypeExpr::Object(members) => {
                // The `*` entry has no name, and an object need not have any such property.
                let named = members.iter().filter(|member| member.name.is_some());
                pending.extend(named.map(|member| (member.ty, true)));
            }
            TypeExpr::Tuple(members) => pending.extend(members.iter().map(|it| (it.ty, true))),
            _ => {}
        }
    }
    // To pick a part of itself, as in `own.a?`, it would have to be complete already.
    let mut picked_from = body.types.values().filter_map(TypeExpr::accessed);
    if picked_from.any(|base| bindings.ty(base) == Some(decl)) {
        targets.push(decl);
    }
    targets
}

impl<'db> Graph<'db> {
    fn add_cycle(&mut self, members: &[Decl<'db>]) {
        let cycle = CycleError::Cycle(members.iter().copied().take(6).collect());
        self.cycle_errors
            .extend(members.iter().map(|&decl| (decl, cycle.clone())));
    }
}

/// Node `n` stands for the `n`th of the declarations that the graph was made from.
struct Edges(DiGraph<(), ()>);

impl Edges {
    fn between<'db>(decls: &[Decl<'db>], targets: impl Fn(Decl<'db>) -> Vec<Decl<'db>>) -> Edges {
        let mut graph = DiGraph::with_capacity(decls.len(), 2 * decls.len());
        let nodes: FxHashMap<Decl<'db>, NodeIndex> = decls
            .iter()
            .map(|&decl| (decl, graph.add_node(())))
            .collect();
        for decl in decls {
            graph.extend_with_edges(
                targets(*decl)
                    .iter()
                    .filter_map(|target| Some((nodes[decl], *nodes.get(target)?))),
            );
        }
        Edges(graph)
    }

    /// The strongly connected components, each after those that it reaches.
    fn components(&self) -> impl Iterator<Item = Vec<NodeIndex>> {
        kosaraju_scc(&self.0).into_iter().map(|mut component| {
            component.sort();
            component
        })
    }

    fn is_cycle(&self, component: &[NodeIndex]) -> bool {
        component.len() > 1 || self.0.contains_edge(component[0], component[0])
    }
}

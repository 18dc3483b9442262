//! Whether two expressions have the same value, by hashes of what they mean.
//!
//! Layout, comments, the order of properties and the names of variables do not count. `same_value` compares two
//! expressions of one file. `Fingerprints` also compares a file with another version of itself.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::mem::discriminant;

use rustc_hash::FxHashSet;

use crate::db::Db;
use crate::files::File;
use crate::hir::{Decl, DeclKind, Entry, Expr, ExprId, LocalId};
use crate::resolve::{ExprRef, KnownValues, bindings, cycle_error, symbols};
use crate::types::resource_of;

/// One iteration of a resource's loop over a literal array: in `decl`, `local` stands for `item`.
#[derive(Clone, Copy)]
pub(super) struct LoopItem<'db> {
    pub(super) decl: Decl<'db>,
    pub(super) local: LocalId,
    pub(super) item: ExprRef<'db>,
}

/// How to read a file so that it can be compared with another version of itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct OtherVersion {
    pub(super) other: File,
    /// Each parameter stands for its default, as when no caller sets it.
    pub(super) with_defaults: bool,
}

/// Computes fingerprints. With neither option set, it compares expressions within one file.
#[derive(Clone, Copy)]
pub(super) struct Fingerprints<'db> {
    pub(super) db: &'db dyn Db,
    pub(super) against: Option<OtherVersion>,
    pub(super) loop_item: Option<LoopItem<'db>>,
}

/// Whether two expressions are certain to have the same value.
pub fn same_value<'db>(db: &'db dyn Db, left: ExprRef<'db>, right: ExprRef<'db>) -> bool {
    // A fingerprint does not tell the variables of one loop or lambda from those of another.
    let locals = |at: ExprRef<'db>| {
        let locals = at.free_locals(db).map(|local| (at.decl, local));
        locals.collect::<FxHashSet<_>>()
    };
    fingerprint(db, left) == fingerprint(db, right) && locals(left) == locals(right)
}

pub(super) fn fingerprint<'db>(db: &'db dyn Db, value: ExprRef<'db>) -> u64 {
    Fingerprints {
        db,
        against: None,
        loop_item: None,
    }
    .of(value)
}

impl<'db> KnownValues<'db> for Fingerprints<'db> {
    fn value_of(&self, name: ExprRef<'db>) -> Option<ExprRef<'db>> {
        if let Expr::Local(local) = *name.node(self.db) {
            let loop_item = self.loop_item?;
            return ((loop_item.decl, loop_item.local) == (name.decl, local))
                .then_some(loop_item.item);
        }
        let parameter = bindings(self.db, name.decl).value(name.expr)?;
        self.against?.default(self.db, parameter)
    }
}

impl<'db> Fingerprints<'db> {
    pub(super) fn resolve_value(self, value: ExprRef<'db>) -> ExprRef<'db> {
        value.resolve_value_with(self.db, &self)
    }

    pub(super) fn of(self, value: ExprRef<'db>) -> u64 {
        let at = self.resolve_value(value);
        // The index of an iteration may use the item of `loop_item`, which the memoised form does not know.
        if at.decl == value.decl || (self.loop_item.is_some() && at.iteration(self.db).is_some()) {
            self.hash_node(at)
        } else {
            memoised(self.db, at, self.against)
        }
    }

    /// Equal for two declarations of one resource, whatever their symbols and API versions.
    pub(super) fn identity(self, resource: Decl<'db>) -> u64 {
        let (db, body) = (self.db, resource.body(self.db));
        let field = |name: &str| body.field(name).map(|it| self.of(resource.expr_ref(it)));
        let parent = resource
            .parent(db)
            .map(|it| of_declaration(db, it, self.against))
            .or_else(|| field("parent"));
        let type_name = resource_of(db, resource)
            .as_ref()
            .ok()
            .map(|it| it.name.to_ascii_lowercase());
        hash((type_name, field("name"), parent, field("scope")))
    }

    /// Hashes an expression that `resolve_value` cannot follow further, from the hashes of its
    /// parts.
    fn hash_node(self, at: ExprRef<'db>) -> u64 {
        let db = self.db;
        let body = at.decl.body(db);
        let node = at.node(db);
        let of = |expr: ExprId| self.of(at.with_expr(expr));
        let target = bindings(db, at.decl).value(at.expr);
        let declared = target.map(|decl| of_declaration(db, decl, self.against));
        // Between versions, a `?` that was added or removed changes no value that could be deployed.
        let is_safe =
            self.against.is_none() && body.access(at.expr).is_some_and(|(_, is_safe)| is_safe);

        // These can be written in several ways, so the form of the node must not count.
        match node {
            Expr::Name(name) => return declared.unwrap_or_else(|| hash(name)),
            Expr::Child { .. } if let Some(child) = declared => return child,
            Expr::Object(entries) => return self.hash_object(at, entries),
            Expr::Call(call) if at.builtin_call(db).is_some() => {
                let arguments: Vec<u64> = call.args.iter().map(|&arg| of(arg)).collect();
                return hash((&call.name.text, arguments));
            }
            _ => {}
        }
        if let Some((base, name)) = body.named_access(at.expr) {
            return hash((of(base), name, is_safe));
        }

        // What the node holds apart from its children.
        let own = match node {
            Expr::Bool(value) => hash(value),
            Expr::Int(value) => hash(value),
            Expr::Str(text) => hash_text(text),
            Expr::Interpolation { segments, .. } => {
                let texts: Vec<u64> = segments.iter().map(|it| hash_text(it)).collect();
                hash(texts)
            }
            Expr::Call(call) => declared.unwrap_or_else(|| hash(&call.name.text)),
            Expr::Index { from_end, .. } => hash((from_end, is_safe)),
            Expr::Unary { op, .. } => hash(discriminant(op)),
            Expr::Binary { op, .. } => hash(op.text()),
            Expr::Local(local) => self.hash_local(at, *local),
            _ => 0,
        };
        let mut children = Vec::new();
        node.for_each_child(|child| children.push(of(child)));
        hash((discriminant(node), own, children))
    }

    /// The order of the entries counts only if there is a spread, where later ones replace earlier.
    fn hash_object(self, at: ExprRef<'db>, entries: &[Entry]) -> u64 {
        let of = |expr: ExprId| self.of(at.with_expr(expr));
        let mut hashes = Vec::with_capacity(entries.len());
        let mut has_spread = false;
        for entry in entries {
            match *entry {
                Entry::Property { key, value, .. } => hashes.push(hash((of(key), of(value)))),
                Entry::Spread(operand) => {
                    has_spread = true;
                    hashes.push(of(operand));
                }
            }
        }
        if !has_spread {
            hashes.sort_unstable();
        }
        hash(("object", hashes))
    }

    /// Hashes a variable of a loop or a lambda without its name, so that renaming changes nothing.
    fn hash_local(self, at: ExprRef<'db>, local: LocalId) -> u64 {
        let db = self.db;
        let body = at.decl.body(db);
        // In one iteration of the declaration's loop, it stands for `array[index]` or for `index`.
        if let Some(index) = at.iteration(db)
            && let Some(value) = body.value
            && let Expr::For { item, iterable, .. } = body[value]
        {
            let array = (local == item).then(|| self.of(at.with_expr(iterable)));
            return hash((array, self.of(index), index.counts_from_end(db)));
        }

        // Otherwise it is known by how far out its binder is, and which of that binder's names it is.
        let binder = body[local].binder;
        let binders_between = body
            .ancestors(at.expr)
            .filter(|&it| matches!(body[it], Expr::For { .. } | Expr::Lambda { .. }))
            .take_while(|&it| Some(it) != binder)
            .count();
        let position = body
            .locals
            .iter()
            .take_while(|(id, _)| *id != local)
            .filter(|(_, it)| it.binder == binder)
            .count();
        hash((binders_between, position))
    }
}

impl OtherVersion {
    fn counterpart<'db>(self, db: &'db dyn Db, decl: Decl<'db>) -> Option<Decl<'db>> {
        symbols(db, self.other)
            .global(decl.name(db))
            .filter(|it| it.kind(db) == decl.kind(db))
    }

    /// Not one that only this version has: with the other, every caller sets the parameter.
    fn default<'db>(self, db: &'db dyn Db, decl: Decl<'db>) -> Option<ExprRef<'db>> {
        let is_used = self.with_defaults
            && decl.kind(db) == DeclKind::Param
            && cycle_error(db, decl).is_none()
            && self
                .counterpart(db, decl)
                .is_none_or(|it| it.body(db).value.is_some());
        Some(decl.expr_ref(decl.body(db).value.filter(|_| is_used)?))
    }
}

/// Variables can be shared exponentially often.
#[salsa::tracked(returns(copy))]
fn memoised<'db>(db: &'db dyn Db, at: ExprRef<'db>, against: Option<OtherVersion>) -> u64 {
    Fingerprints {
        db,
        against,
        loop_item: None,
    }
    .hash_node(at)
}

#[salsa::tracked(returns(copy))]
fn of_declaration<'db>(db: &'db dyn Db, decl: Decl<'db>, against: Option<OtherVersion>) -> u64 {
    let values = Fingerprints {
        db,
        against,
        loop_item: None,
    };
    match (decl.kind(db), decl.body(db).value) {
        _ if cycle_error(db, decl).is_some() => hash(decl.name(db)),
        (DeclKind::Resource, _) if against.is_some() => values.identity(decl),
        (DeclKind::Resource, value) => {
            let body = decl.body(db);
            // The identity of a loop's items does not tell which array they come from.
            let array = value.and_then(|it| match body[it] {
                Expr::For { iterable, .. } => Some(values.of(decl.expr_ref(iterable))),
                _ => None,
            });
            let symbol = body.field("name").is_none().then(|| decl.name(db));
            hash((values.identity(decl), array, symbol))
        }
        (DeclKind::Func, Some(value)) => values.of(decl.expr_ref(value)),
        // A name that goes while another comes in its place cannot be told from a renaming.
        (DeclKind::Param | DeclKind::Module, _)
            if against.is_some_and(|it| it.counterpart(db, decl).is_none()) =>
        {
            hash(("renamed", &decl.header(db).target))
        }
        _ => hash(decl.name(db)),
    }
}

/// Git may check a file out with other line endings than it stores, and multi-line strings keep them.
fn hash_text(text: &str) -> u64 {
    hash(text.replace("\r\n", "\n"))
}

fn hash(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}

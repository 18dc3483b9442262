//! Which declaration each name refers to.
//!
//! A name in an expression is first looked up among the resources nested in its declaration and in
//! those around it, then among the file's globals, and last, in a parameter file, among the
//! inherited values. A name in a type sees only the globals.

use rustc_hash::FxHashMap;

use super::link;
use crate::db::Db;
use crate::files::File;
use crate::hir::{
    Body, Decl, DeclKind, Expr, ExprId, TypeExpr, TypeId, declarations, declarations_of,
};

/// The names that a file declares. Of two with one name, the first counts.
#[derive(Debug, Default, PartialEq, Eq, salsa::SalsaValue)]
pub struct Symbols<'db> {
    globals: FxHashMap<Box<str>, Decl<'db>>,
    nested: FxHashMap<Decl<'db>, Vec<Decl<'db>>>,
    /// In a parameter file, the values of the files that it extends. Its own names hide them.
    inherited: FxHashMap<Box<str>, Decl<'db>>,
}

/// What the names inside one declaration refer to. Built-in names and unknown ones are absent.
#[derive(Debug, Default, PartialEq, Eq, salsa::SalsaValue)]
pub struct Bindings<'db> {
    /// Both are sorted by the raw index of the expression.
    values: Vec<(u32, Decl<'db>)>,
    types: Vec<(u32, Decl<'db>)>,
}

#[salsa::tracked]
pub fn symbols<'db>(db: &'db dyn Db, file: File) -> Symbols<'db> {
    let mut symbols = Symbols::default();
    for &decl in declarations(db, file) {
        match decl.parent(db) {
            Some(parent) if decl.kind(db) == DeclKind::Resource => {
                symbols.nested.entry(parent).or_default().push(decl)
            }
            _ if decl.is_symbol(db) => {
                _ = symbols
                    .globals
                    .entry(decl.name(db).as_str().into())
                    .or_insert(decl)
            }
            _ => {}
        }
    }
    symbols.inherited = inherited_values(db, file);
    symbols
}

fn inherited_values<'db>(db: &'db dyn Db, file: File) -> FxHashMap<Box<str>, Decl<'db>> {
    let extends = declarations_of(db, file, DeclKind::Extends).next();
    let Some(base) = extends.and_then(|extends| link(db, extends).file()) else {
        return FxHashMap::default();
    };
    let base = symbols(db, base);
    let mut values = base.inherited.clone();
    for (name, &decl) in &base.globals {
        if decl.kind(db) == DeclKind::ParamValue && &**name != "base" {
            values.insert(name.clone(), decl);
        }
    }
    values
}

#[salsa::tracked]
pub fn bindings<'db>(db: &'db dyn Db, decl: Decl<'db>) -> Bindings<'db> {
    let (body, symbols) = (decl.body(db), symbols(db, decl.file(db)));
    let mut bindings = Bindings::default();
    for (id, expr) in body.exprs.iter() {
        let target = match expr {
            Expr::Name(name) => symbols
                .lookup(db, decl, name)
                .or_else(|| symbols.inherited.get(name.as_str()).copied()),
            Expr::Call(call) if call.receiver.is_none() && call.hidden_by.is_none() => {
                symbols.lookup(db, decl, &call.name.text)
            }
            Expr::Child { base, name } => bindings
                .indexed(body, *base)
                .and_then(|(parent, _)| symbols.child(db, parent, &name.text)),
            _ => None,
        };
        bindings
            .values
            .extend(target.map(|target| (id.into_raw().into_u32(), target)));
    }
    for (id, ty) in body.types.iter() {
        let name = match ty {
            TypeExpr::Name(name) => name,
            TypeExpr::Generic {
                receiver: None,
                name,
                ..
            } => &name.text,
            _ => continue,
        };
        if let Some(&target) = symbols.globals.get(name.as_str())
            && (!BUILT_IN_TYPES.contains(&name.as_str())
                || matches!(target.kind(db), DeclKind::Type | DeclKind::ImportedName))
        {
            bindings.types.push((id.into_raw().into_u32(), target));
        }
    }
    bindings
}

/// The type names that need no declaration.
pub const BUILT_IN_TYPES: [&str; 8] = [
    "any",
    "array",
    "bool",
    "int",
    "object",
    "string",
    "resourceInput",
    "resourceOutput",
];

impl<'db> Symbols<'db> {
    /// What `name` means inside `from`: a nested resource of it or of an ancestor, or else a global.
    pub fn lookup(&self, db: &'db dyn Db, from: Decl<'db>, name: &str) -> Option<Decl<'db>> {
        let mut enclosing = from.outwards(db);
        let nested = if self.nested.is_empty() {
            None
        } else {
            enclosing.find_map(|decl| self.child(db, decl, name))
        };
        nested.or_else(|| self.global(name).filter(|target| from.can_see(db, *target)))
    }

    pub fn global(&self, name: &str) -> Option<Decl<'db>> {
        self.globals.get(name).copied()
    }

    /// In no particular order.
    pub(crate) fn globals(&self) -> impl Iterator<Item = Decl<'db>> {
        self.globals.values().copied()
    }

    /// The resources written directly inside `parent`.
    pub fn children(&self, parent: Decl<'db>) -> &[Decl<'db>] {
        self.nested.get(&parent).map_or(&[], Vec::as_slice)
    }

    /// Every declaration that a bare name can reach from inside `from`.
    pub fn visible(&self, db: &'db dyn Db, from: Decl<'db>) -> impl Iterator<Item = Decl<'db>> {
        let enclosing = from.outwards(db);
        enclosing
            .flat_map(|decl| self.children(decl))
            .copied()
            .chain(
                self.globals()
                    .filter(move |target| from.can_see(db, *target)),
            )
    }

    fn child(&self, db: &'db dyn Db, parent: Decl<'db>, name: &str) -> Option<Decl<'db>> {
        self.children(parent)
            .iter()
            .copied()
            .find(|child| child.name(db) == name)
    }
}

impl<'db> Bindings<'db> {
    /// The declaration that a `Name`, a `Child` or a `Call` without a receiver refers to.
    pub fn value(&self, expr: ExprId) -> Option<Decl<'db>> {
        find(&self.values, expr.into_raw().into_u32())
    }

    pub fn ty(&self, ty: TypeId) -> Option<Decl<'db>> {
        find(&self.types, ty.into_raw().into_u32())
    }

    pub fn values(&self) -> impl Iterator<Item = (ExprId, Decl<'db>)> {
        self.values
            .iter()
            .map(|&(raw, target)| (ExprId::from_raw(raw.into()), target))
    }

    pub fn types(&self) -> impl Iterator<Item = (TypeId, Decl<'db>)> {
        self.types
            .iter()
            .map(|&(raw, target)| (TypeId::from_raw(raw.into()), target))
    }

    /// Reads `expr` as `symbol` or `symbol[index]`, with or without `!`: the way to name a resource or module.
    pub fn indexed(&self, body: &Body, expr: ExprId) -> Option<(Decl<'db>, Option<ExprId>)> {
        let named = |expr: ExprId| {
            self.value(expr)
                .filter(|_| !matches!(body[expr], Expr::Call(_)))
        };
        let expr = body.unasserted(expr);
        match body[expr] {
            Expr::Index { base, index, .. } => Some((named(body.unasserted(base))?, Some(index))),
            _ => Some((named(expr)?, None)),
        }
    }
}

impl<'db> Decl<'db> {
    /// Whether expressions or types can refer to this declaration by its name.
    pub fn is_symbol(self, db: &'db dyn Db) -> bool {
        use DeclKind::*;
        let is_referable = matches!(
            self.kind(db),
            Param
                | Var
                | Type
                | Func
                | Resource
                | Module
                | Test
                | ImportedName
                | ImportedAll
                | Extension
                | ParamValue
        );
        is_referable && !self.name(db).is_empty()
    }

    /// Whether an imported name is written with `as`.
    pub fn is_aliased(self, db: &'db dyn Db) -> bool {
        self.source(db).original_name != Some(self.source(db).name)
    }

    /// A function is compiled apart from the deployment, so it cannot see the parameters.
    fn can_see(self, db: &'db dyn Db, target: Decl<'db>) -> bool {
        self.kind(db) != DeclKind::Func || target.kind(db) != DeclKind::Param
    }
}

fn find<'db>(sorted: &[(u32, Decl<'db>)], raw: u32) -> Option<Decl<'db>> {
    sorted
        .binary_search_by_key(&raw, |&(id, _)| id)
        .ok()
        .map(|position| sorted[position].1)
}

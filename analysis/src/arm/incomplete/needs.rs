//! The values whose members a declaration needs: for its own reads, for a type that requires them, or for the functions
//! and modules that it passes them to.
//!
//! A receiver's needs are summed up as paths into its parameters, each of which ends with the member. They include the
//! needs of whatever it passes them on to.

use indexmap::IndexSet;

use super::json;
use super::origins::{Origin, argument_of, origins, part_of};
use crate::db::Db;
use crate::deployment::{is_direct, is_inside_nameof, is_missing_from_value};
use crate::files::{File, FileKind};
use crate::hir::{Decl, DeclKind, Expr, ExprId, declarations};
use crate::infer::{Callee, infer};
use crate::resolve::{ExprRef, Part, ValueSource, link};
use crate::types::{Flags, Kind, Ty};

/// How many functions and modules a value is followed through.
pub(super) const MAX_DEPTH: u8 = 32;

/// The most paths in one summary, or into one type.
pub(super) const MAX_PATHS: usize = 2048;

/// How far down a value is searched where nothing says which part matters.
pub(super) const MAX_LEVELS: usize = 4;

pub(super) struct Need<'db> {
    /// An expression of the declaration, or a part of it.
    pub(super) holder: ValueSource<'db>,
    /// `Any` for a key that is computed.
    pub(super) member: Part,
    /// The access, if the declaration reads the member itself.
    pub(super) read: Option<ExprId>,
}

impl<'db> Need<'db> {
    /// Whether the member may be one that the value of a resource lacks.
    pub(super) fn is_for_identity(&self) -> bool {
        match &self.member {
            Part::Property(name) => is_missing_from_value(name),
            other => *other == Part::Any,
        }
    }

    /// The member is the last step of `wanted`.
    fn at(mut wanted: ValueSource<'db>) -> Option<Need<'db>> {
        Some(Need {
            member: wanted.path.pop()?,
            holder: wanted,
            read: None,
        })
    }
}

pub(super) fn needs<'db>(db: &'db dyn Db, decl: Decl<'db>, depth: u8) -> Vec<Need<'db>> {
    let (body, inference) = (decl.body(db), infer(db, decl));
    let mut needs = Vec::new();
    let mut passed = Vec::new();
    for (expr, _) in body.exprs.iter() {
        let at = decl.expr_ref(expr);
        if let Some((holder, member)) = own_read(db, at)
            && inference.ty(expr) != Ty::Error
            && !is_inside_nameof(body, inference, expr)
        {
            needs.push(Need {
                holder: part_of(at.with_expr(holder), &[]),
                member,
                read: Some(expr),
            });
        }
        passed.extend(required_by_type(db, at));
        if let Some(depth) = depth.checked_sub(1) {
            passed.extend(needed_by_function(db, at, depth).unwrap_or_default());
        }
    }
    if decl.kind(db) == DeclKind::Module
        && let Some(depth) = depth.checked_sub(1)
        && let Some(file) = link(db, decl).file()
    {
        let paths = needs_of_module(db, file, depth).iter();
        passed.extend(paths.filter_map(|path| argument_of(db, decl, path)));
    }
    needs.extend(passed.into_iter().filter_map(Need::at));
    needs
}

/// The value that `at` takes a member from, and that member.
fn own_read<'db>(db: &'db dyn Db, at: ExprRef<'db>) -> Option<(ExprId, Part)> {
    let (body, inference) = (at.decl.body(db), infer(db, at.decl));
    if let Some((base, name)) = body.named_access(at.expr) {
        // The compiler knows the resource, and computes the member in place.
        let is_computed = is_direct(db, at.with_expr(body.unasserted(base)));
        return (!is_computed).then(|| (base, Part::Property(name.clone())));
    }
    let (holder, key) = match at.node(db) {
        &Expr::Index { base, index, .. } => (base, index),
        Expr::Call(call) => match (inference.builtin(at.expr)?, &*call.args) {
            ("contains", &[holder, key]) => (holder, key),
            ("items" | "objectKeys" | "mapValues", &[holder, ..]) => {
                return Some((holder, Part::Any));
            }
            _ => return None,
        },
        _ => return None,
    };
    let mut keys = inference.ty(key).members(db).into_iter();
    let wanted = keys.find_map(|key| match key.kind(db) {
        Kind::StringLiteral(name) if is_missing_from_value(name) => {
            Some(Part::Property(name.clone()))
        }
        Kind::String(_) | Kind::Any => Some(Part::Any),
        _ => None,
    });
    Some((holder, wanted?))
}

/// The `name` and `type` members of `at` that the declared type of its place requires.
fn required_by_type<'db>(db: &'db dyn Db, at: ExprRef<'db>) -> Vec<ValueSource<'db>> {
    // The parts of a literal have places of their own.
    let is_opaque = matches!(
        at.node(db),
        Expr::Name(_)
            | Expr::Child { .. }
            | Expr::Local(_)
            | Expr::Member { .. }
            | Expr::Index { .. }
            | Expr::Call(_)
    );
    let expected = infer(db, at.decl).expected(at.expr).filter(|_| is_opaque);
    let mut types = Vec::from_iter(expected.map(|ty| (ty, Vec::new())));
    let mut required = Vec::new();
    let mut next = 0;
    while let Some((ty, path)) = types.get(next).cloned().filter(|_| next < MAX_PATHS) {
        next += 1;
        let ty = ty.non_null(db);
        if path.len() > MAX_LEVELS || matches!(ty, Ty::Catalog(..)) {
            continue;
        }
        let inside = |step: Part| [&path[..], &[step]].concat();
        types.extend(ty.item(db).map(|item| (item, inside(Part::Any))));
        let object = match ty.kind(db) {
            Kind::Object(object) if !object.lenient => object,
            _ => continue,
        };
        for property in object.properties() {
            let path = inside(Part::Property(property.name.clone()));
            if is_missing_from_value(&property.name) && property.flags.contains(Flags::REQUIRED) {
                required.push(part_of(at, &path));
            } else if !is_scalar(db, property.ty) {
                types.push((property.ty, path));
            }
        }
    }
    required
}

/// If `at` calls a `func`, the members of its arguments that the function needs.
fn needed_by_function<'db>(
    db: &'db dyn Db,
    at: ExprRef<'db>,
    depth: u8,
) -> Option<Vec<ValueSource<'db>>> {
    let (Expr::Call(call), Some(Callee::User(function))) =
        (at.node(db), infer(db, at.decl).callee(at.expr))
    else {
        return None;
    };
    let Some(function) = function.decl else {
        let arguments = call.args.iter().map(|&it| at.with_expr(it));
        let parts = arguments.flat_map(|it| any_members().map(move |path| part_of(it, &path)));
        return Some(parts.collect());
    };
    let paths = needs_of_function(db, function, depth).iter();
    let parts = paths.filter_map(|path| match path.split_first()? {
        (&Part::Position(position), inside) => {
            let argument = *call.args.get(position as usize)?;
            Some(part_of(at.with_expr(argument), inside))
        }
        _ => None,
    });
    Some(parts.collect())
}

/// What a receiver that cannot be looked into may need.
pub(super) fn any_members() -> impl Iterator<Item = Vec<Part>> {
    (1..=MAX_LEVELS).map(|levels| vec![Part::Any; levels])
}

/// Each path starts with the position of a parameter.
#[salsa::tracked(returns(deref))]
fn needs_of_function<'db>(db: &'db dyn Db, function: Decl<'db>, depth: u8) -> Vec<Vec<Part>> {
    summary(db, &[function], depth)
}

/// Each path starts with the name of a parameter. Memoised, so that few edits of the module reach its callers.
#[salsa::tracked(returns(deref))]
fn needs_of_module(db: &dyn Db, file: File, depth: u8) -> Vec<Vec<Part>> {
    if file.kind(db) == FileKind::Json {
        return json::needs(db, file);
    }
    let all = declarations(db, file).iter().copied();
    let users: Vec<Decl<'_>> = all.filter(|it| it.kind(db) != DeclKind::Func).collect();
    summary(db, &users, depth)
}

fn summary<'db>(db: &'db dyn Db, users: &[Decl<'db>], depth: u8) -> Vec<Vec<Part>> {
    let mut paths = IndexSet::new();
    for need in users.iter().flat_map(|&it| needs(db, it, depth)) {
        for origin in origins(db, &need.holder) {
            if let Origin::Parameter(mut path) = origin
                && paths.len() < MAX_PATHS
            {
                path.push(need.member.clone());
                paths.insert(path);
            }
        }
    }
    paths.into_iter().collect()
}

pub(super) fn is_scalar<'db>(db: &'db dyn Db, ty: Ty<'db>) -> bool {
    ty.members(db).into_iter().all(|member| {
        matches!(
            member.kind(db),
            Kind::Null
                | Kind::Bool { .. }
                | Kind::Int { .. }
                | Kind::String(_)
                | Kind::BoolLiteral(_)
                | Kind::IntLiteral(_)
                | Kind::StringLiteral(_)
        )
    })
}

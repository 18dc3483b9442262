//! The secrets in the value of each expression, computed from the inside out and once for each declaration.
//!
//! An expression has the secrets that it carries from its operands, and perhaps one that enters there (`origins`). Each
//! remembers the properties that lead to it, so `{ user: 'a', password: key }.user` has none. A name gets those of its
//! declaration's value, which is a query of its own.
//!
//! A function that is not listed here is taken to pass its arguments' secrets on, so a new one cannot hide a leak.

use rustc_hash::FxHashMap;

use super::origins::origin;
use super::secret::{Exposure, Secret, bounded, only_somewhere};
use crate::db::Db;
use crate::hir::{BinaryOp, Body, Call, Decl, DeclKind, Entry, Expr, ExprId, LocalId, Name};
use crate::infer::{Inference, ReferenceCall, TargetSyntax, certain_literal, infer};
use crate::resolve::{Bindings, ExprRef, bindings, cycle_error};
use crate::types::Ty;

/// Functions whose result tells something about a secret, but not the secret.
const SUMMARIZING_FUNCTIONS: [&str; 11] = [
    "contains",
    "empty",
    "endsWith",
    "guid",
    "indexOf",
    "lastIndexOf",
    "length",
    "objectKeys",
    "reference",
    "startsWith",
    "uniqueString",
];

/// Functions whose result is made of their arguments' items or properties, under the same names.
const PASSING_FUNCTIONS: [&str; 15] = [
    "any",
    "array",
    "coalesce",
    "concat",
    "distinct",
    "filter",
    "first",
    "flatten",
    "intersection",
    "last",
    "shallowMerge",
    "skip",
    "sort",
    "take",
    "union",
];

/// Every secret that goes into the value of `at`.
pub fn secrets_in<'db>(db: &'db dyn Db, at: ExprRef<'db>) -> &'db [Secret<'db>] {
    secrets_by_expr(db, at.decl).of(at.expr)
}

/// Whether the value may hold a secret, so that an edit must not put it where it is recorded.
pub fn is_computed_from_secret<'db>(db: &'db dyn Db, at: ExprRef<'db>) -> bool {
    secrets_in(db, at)
        .iter()
        .any(|secret| secret.exposure > Exposure::Influence)
}

/// Only the expressions that have any, by their position in the arena.
#[derive(Debug, Default, PartialEq, Eq, salsa::SalsaValue)]
struct SecretsByExpr<'db>(FxHashMap<u32, Vec<Secret<'db>>>);

impl<'db> SecretsByExpr<'db> {
    fn of(&self, expr: ExprId) -> &[Secret<'db>] {
        self.0
            .get(&expr.into_raw().into_u32())
            .map_or(&[], Vec::as_slice)
    }
}

#[salsa::tracked]
fn secrets_by_expr<'db>(db: &'db dyn Db, decl: Decl<'db>) -> SecretsByExpr<'db> {
    if cycle_error(db, decl).is_some() {
        return SecretsByExpr::default();
    }
    let mut flow = Flow {
        db,
        decl,
        body: decl.body(db),
        bindings: bindings(db, decl),
        inference: infer(db, decl),
        found: SecretsByExpr::default(),
    };
    // The arena has each expression after its operands.
    for (expr, _) in flow.body.exprs.iter() {
        let mut secrets = flow.carried_by(expr);
        let at = decl.expr_ref(expr);
        if let Some((kind, exposure)) = origin(db, at) {
            secrets.push(Secret {
                origin: at,
                kind,
                exposure,
                path: Vec::new(),
            });
        }
        if !secrets.is_empty() {
            let position = expr.into_raw().into_u32();
            flow.found.0.insert(position, bounded(secrets));
        }
    }
    flow.found
}

/// The expressions whose items a loop's or a lambda's variable takes.
pub(super) fn suppliers(body: &Body, local: LocalId) -> Vec<ExprId> {
    let Some(binder) = body[local].binder else {
        return Vec::new();
    };
    match (&body[binder], body.parent(binder).map(|it| &body[it])) {
        (&Expr::For { item, iterable, .. }, _) if item == local => vec![iterable],
        (Expr::Lambda { params, .. }, Some(Expr::Call(call))) => {
            let index_position = match call.name.text.as_str() {
                "map" | "filter" => Some(1),
                "reduce" => Some(2),
                _ => None,
            };
            if params.iter().position(|&it| it == local) == index_position {
                return Vec::new();
            }
            let is_data = |arg: &ExprId| !matches!(body[*arg], Expr::Lambda { .. });
            call.args.iter().copied().filter(is_data).collect()
        }
        _ => Vec::new(),
    }
}

struct Flow<'db> {
    db: &'db dyn Db,
    decl: Decl<'db>,
    body: &'db Body,
    bindings: &'db Bindings<'db>,
    inference: &'db Inference<'db>,
    found: SecretsByExpr<'db>,
}

impl<'db> Flow<'db> {
    /// The secrets that `expr` gets from its operands, or from the declaration that it names.
    fn carried_by(&self, expr: ExprId) -> Vec<Secret<'db>> {
        let mut secrets = Vec::new();
        match &self.body[expr] {
            Expr::Name(_) => match self.bindings.value(expr) {
                Some(target) if matches!(target.kind(self.db), DeclKind::Var | DeclKind::Param) => {
                    secrets.extend_from_slice(secrets_in_value(self.db, target));
                }
                _ => {}
            },
            Expr::Local(local) => return self.in_local(*local),
            Expr::Member { base, name, .. } => return self.in_part(*base, Some(&name.text)),
            &Expr::Index { base, index, .. } => {
                if self.inference.ty(index).base(self.db) == Some(Ty::Int) {
                    secrets.extend(self.in_item(expr, base));
                } else {
                    let name = self.constant_key(index).map(Name::as_str);
                    secrets.extend(self.in_part(base, name));
                }
                secrets.extend(self.influence_of(index));
            }
            Expr::Object(entries) => {
                for entry in entries {
                    secrets.extend(self.in_entry(*entry));
                }
            }
            &Expr::Ternary {
                condition,
                then,
                otherwise,
            } => {
                secrets.extend(self.of(then).chain(self.of(otherwise)));
                secrets.extend(self.influence_of(condition));
            }
            &Expr::For { iterable, body, .. } => {
                secrets.extend(self.of(body).chain(self.influence_of(iterable)));
            }
            &Expr::If { condition, body } => {
                secrets.extend(self.of(body).chain(self.influence_of(condition)));
            }
            &Expr::Binary { op, left, right } if !passes_operands_on(op) => {
                secrets.extend(self.influence_of(left).chain(self.influence_of(right)));
            }
            Expr::Interpolation { holes, .. } => {
                for &hole in holes {
                    secrets.extend(self.of(hole).map(Secret::without_path));
                }
            }
            Expr::Call(call) => return self.in_result(expr, call),
            other => other.for_each_child(|child| secrets.extend(self.of(child))),
        }
        secrets
    }

    fn of(&self, expr: ExprId) -> impl Iterator<Item = Secret<'db>> {
        self.found.of(expr).iter().cloned()
    }

    fn influence_of(&self, expr: ExprId) -> impl Iterator<Item = Secret<'db>> {
        self.of(expr)
            .map(|secret| secret.without_path().at_most(Exposure::Influence))
    }

    fn constant_key(&self, key: ExprId) -> Option<&'db Name> {
        let written = self.body.string(key);
        written.or_else(|| certain_literal(self.db, self.decl.expr_ref(key))?.as_str(self.db))
    }

    fn in_entry(&self, entry: Entry) -> Vec<Secret<'db>> {
        match entry {
            Entry::Spread(operand) => self.of(operand).map(only_somewhere).collect(),
            Entry::Property { key, value, .. } => match self.constant_key(key) {
                Some(name) => self.of(value).map(|secret| secret.under(name)).collect(),
                None => self
                    .of(key)
                    .chain(self.of(value))
                    .map(|secret| only_somewhere(secret.without_path()))
                    .collect(),
            },
        }
    }

    fn in_local(&self, local: LocalId) -> Vec<Secret<'db>> {
        let call = self.body[local].binder.and_then(|it| self.body.parent(it));
        let is_property = call.is_some_and(|it| self.inference.builtin(it) == Some("mapValues"));
        let mut secrets = Vec::new();
        for supplier in suppliers(self.body, local) {
            if is_property {
                secrets.extend(self.in_part(supplier, None));
            } else {
                secrets.extend(self.of(supplier));
            }
        }
        secrets
    }

    /// The items of an array share their secrets, unless it is known which one `access` picks.
    fn in_item(&self, access: ExprId, array: ExprId) -> Vec<Secret<'db>> {
        if self.found.of(array).is_empty() {
            return Vec::new();
        }
        let item = self.decl.expr_ref(access).resolve_value(self.db);
        if item.decl != self.decl {
            secrets_in(self.db, item).to_vec()
        } else if item.expr != access {
            self.of(item.expr).collect()
        } else {
            self.of(array).collect()
        }
    }

    /// In the property `name` of `base`, or in an unknown one.
    fn in_part(&self, base: ExprId, name: Option<&str>) -> Vec<Secret<'db>> {
        let db = self.db;
        let mut secrets: Vec<Secret<'db>> = self.of(base).collect();
        let base_type = self.inference.ty(base);
        if base_type.non_null(db).as_resource(db).is_some() {
            let symbol = self.decl.expr_ref(base).resolve_value(db);
            let named = bindings(db, symbol.decl).indexed(symbol.decl.body(db), symbol.expr);
            if let Some((resource, _)) = named {
                secrets.extend(self.written_to(resource));
            }
        }
        if secrets.is_empty() {
            return secrets;
        }
        let is_typed = base_type.contains_secrets(db);
        secrets
            .into_iter()
            .filter_map(|secret| secret.picked(name, is_typed))
            .collect()
    }

    /// The secrets that a read of `resource` may give back.
    fn written_to(&self, resource: Decl<'db>) -> impl Iterator<Item = Secret<'db>> {
        let is_other_resource =
            resource.kind(self.db) == DeclKind::Resource && resource != self.decl;
        let written = if is_other_resource {
            secrets_in_value(self.db, resource)
        } else {
            &[]
        };
        written
            .iter()
            .filter(|secret| secret.exposure > Exposure::Influence)
            // Azure shows a resource's name to all, so reading that gives nothing more away.
            .filter(|secret| secret.path.first().is_some_and(|field| field != "name"))
            .map(|secret| secret.clone().at_most(Exposure::Written))
    }

    fn in_result(&self, expr: ExprId, call: &Call) -> Vec<Secret<'db>> {
        let arguments = call.args.iter().copied();
        let is_lambda = |arg: &ExprId| matches!(self.body[*arg], Expr::Lambda { .. });
        let lambdas = arguments.clone().filter(is_lambda);
        let data = arguments.clone().filter(|arg| !is_lambda(arg));
        let mut secrets = Vec::new();
        match self.inference.builtin(expr).unwrap_or_default() {
            "nameof" => {}
            name if SUMMARIZING_FUNCTIONS.contains(&name) => {
                secrets.extend(arguments.flat_map(|arg| self.influence_of(arg)));
                secrets.extend(self.read_by_reference(expr));
            }
            name if PASSING_FUNCTIONS.contains(&name) => {
                let is_merged = matches!(name, "union" | "shallowMerge");
                for secret in data.flat_map(|arg| self.of(arg)) {
                    secrets.push(if is_merged {
                        only_somewhere(secret)
                    } else {
                        secret
                    });
                }
                secrets.extend(lambdas.flat_map(|arg| self.influence_of(arg)));
            }
            "map" => {
                secrets.extend(lambdas.flat_map(|arg| self.of(arg)));
                secrets.extend(data.flat_map(|arg| self.influence_of(arg)));
            }
            "items" => {
                let value = Name::new_static("value");
                let values = data.flat_map(|arg| self.of(arg));
                secrets.extend(values.map(|secret| secret.without_path().under(&value)));
            }
            name => {
                // A built-in function without lambdas keeps its argument in its result, as `base64` does. Any other
                // may pick the harmless parts.
                let keeps_all = !name.is_empty() && lambdas.clone().next().is_none();
                for secret in data.flat_map(|arg| self.of(arg)) {
                    let is_whole = secret.exposure == Exposure::Whole && secret.path.is_empty();
                    let secret = secret.without_path();
                    secrets.push(if keeps_all {
                        secret
                    } else if is_whole && name.is_empty() {
                        only_somewhere(secret)
                    } else {
                        secret.at_most(Exposure::Possible)
                    });
                }
                let results = lambdas.flat_map(|arg| self.of(arg));
                secrets.extend(results.map(|secret| only_somewhere(secret.without_path())));
            }
        }
        secrets
    }

    /// The secrets that `reference(r.id)` may give back.
    fn read_by_reference(&self, expr: ExprId) -> Vec<Secret<'db>> {
        let Some(call) = ReferenceCall::at(self.db, self.decl.expr_ref(expr)) else {
            return Vec::new();
        };
        // Only a target that is named by its symbol is certain not to lead back here.
        let by_symbol = call
            .target
            .filter(|target| matches!(target.syntax, TargetSyntax::Member(_)));
        let Some(resource) = by_symbol.and_then(|target| target.declared) else {
            return Vec::new();
        };
        let written = self.written_to(resource);
        if call.is_full == Some(true) {
            return written.collect();
        }
        written
            .filter_map(|secret| secret.picked(Some("properties"), false))
            .collect()
    }
}

fn secrets_in_value<'db>(db: &'db dyn Db, decl: Decl<'db>) -> &'db [Secret<'db>] {
    match decl.body(db).value {
        Some(value) => secrets_in(db, decl.expr_ref(value)),
        None => &[],
    }
}

/// False for comparisons and logic, whose result is only true or false.
fn passes_operands_on(op: BinaryOp) -> bool {
    use BinaryOp::*;
    matches!(
        op,
        Coalesce | Add | Subtract | Multiply | Divide | Remainder
    )
}

//! The compiler's rules that are not about types: what may stand where, and what a template can
//! express.
//!
//! A file can be well typed and still have no template. Resource Manager has loops only in a few
//! places, needs each resource's name before it deploys anything, and takes a key vault reference
//! only as a whole parameter. Each file here holds one family of such rules. Unlike lints, they
//! need no configuration, and most of them are errors.
//!
//! There are two entry points, and `diagnostics` in `tricep-compiler` calls both:
//!
//! - [`of_declaration`] gives one `Context`, which holds a declaration's body, bindings and types,
//!   to the `check` function of each family. A new rule belongs here if it can.
//! - [`of_file`] finds the clashes between declarations, such as two with one name.
//!
//! Take `name: account.properties.tenantId` in a resource. Inference accepts it, as a string.
//! `timing` gets the read from `deployment::runtime_reads`, walks outwards to `name`, sees that
//! this property is needed at the start, and reports a `Finding` on the expression.
//!
//! What must stay true:
//!
//! - A finding is anchored to an id, never to an offset, and no rule reads the text. That keeps the
//!   results valid when an edit only moves a declaration.
//! - One mistake gives one error. A rule keeps quiet where a type is `Ty::Error`, since the cause
//!   has been reported.
//! - Standard Bicep is valid here exactly when the official compiler accepts it. Its oddities are
//!   copied, under a comment that starts with `Official quirk:`, and what only Tricep notices is a
//!   warning.
//!
//! The rules are kept out of inference because they need `deployment`, which itself needs the
//! types. They only judge that model, and `arm` builds the template from the same one.

mod collections;
mod duplicates;
mod encodings;
mod features;
mod functions;
mod identities;
mod imports;
mod language_version;
mod loops;
mod names;
mod narrowing;
mod parameter_files;
mod parents;
pub mod portability;
mod read_only;
mod resource_outputs;
mod scopes;
mod secrets;
mod spreads;
mod timing;
mod write_policies;

use std::collections::hash_map::Entry;
use std::hash::Hash;

use rustc_hash::FxHashMap;
use tricep_codes::Code;

pub use self::names::reserved_name;
pub use self::narrowing::is_disproved;
pub use self::parameter_files::lacks_using;
pub use self::scopes::is_deployable_at;
pub use self::write_policies::{fix, why_not_comparable};
use crate::db::Db;
use crate::files::File;
use crate::finding::{Finding, Origin, Place};
use crate::hir::{Anchor, Body, Decl, DeclKind, Expr, ExprId};
use crate::infer::{Inference, infer, module_body};
use crate::resolve::{Bindings, bindings};
use crate::types::{Resource, Ty, azure_resource, resource_of};

/// What can be told from one declaration and those that it refers to.
pub fn of_declaration<'db>(db: &'db dyn Db, decl: Decl<'db>) -> Vec<Finding<'db>> {
    let mut context = Context::new(db, decl);
    for family in [
        names::check,
        features::check,
        functions::check,
        loops::check,
        spreads::check,
        collections::check,
        secrets::check,
        timing::check,
        write_policies::check,
        language_version::check,
        parents::check,
        read_only::check,
        scopes::check,
        imports::check,
        encodings::check,
        parameter_files::check,
        portability::check,
    ] {
        family(&mut context);
    }
    context.findings
}

/// The clashes between declarations. It reads no bodies itself, so most edits do not rerun it.
#[salsa::tracked(returns(deref))]
pub fn of_file<'db>(db: &'db dyn Db, file: File) -> Vec<Finding<'db>> {
    let mut findings = duplicates::find(db, file);
    findings.extend(identities::find(db, file));
    findings.extend(resource_outputs::find(db, file));
    findings
}

/// What a family of rules sees of one declaration, and where its findings go.
struct Context<'db> {
    db: &'db dyn Db,
    decl: Decl<'db>,
    file: File,
    kind: DeclKind,
    body: &'db Body,
    bindings: &'db Bindings<'db>,
    inference: &'db Inference<'db>,
    findings: Vec<Finding<'db>>,
}

impl<'db> Context<'db> {
    fn new(db: &'db dyn Db, decl: Decl<'db>) -> Context<'db> {
        let (body, bindings, inference) = (decl.body(db), bindings(db, decl), infer(db, decl));
        Context {
            db,
            decl,
            file: decl.file(db),
            kind: decl.kind(db),
            body,
            bindings,
            inference,
            findings: Vec::new(),
        }
    }

    fn report(
        &mut self,
        code: Code,
        at: impl Into<Anchor>,
        message: impl Into<String>,
    ) -> &mut Finding<'db> {
        self.findings
            .push_mut(Finding::new(code, self.decl.at(at), message))
    }

    fn is_resource_or_module(&self) -> bool {
        matches!(self.kind, DeclKind::Resource | DeclKind::Module)
    }

    fn azure_resource(&self) -> Option<&'db Resource<'db>> {
        azure_resource(self.db, self.decl)
    }

    /// The type that the object of a resource or module must have, unless its type or path has an error.
    fn declared_body(&self) -> Option<Ty<'db>> {
        match self.kind {
            DeclKind::Module => module_body(self.db, self.decl),
            DeclKind::Resource => resource_of(self.db, self.decl)
                .as_ref()
                .ok()
                .map(|resource| resource.body),
            _ => None,
        }
    }

    /// Whether this is a resource or module whose type or path has an error, so that little is said of its body.
    fn is_untyped(&self) -> bool {
        self.is_resource_or_module() && self.declared_body().is_none()
    }

    /// Each step outwards from `expr`: an expression, and the one directly around it.
    fn steps_out(&self, expr: ExprId) -> impl Iterator<Item = (ExprId, ExprId)> + use<'db> {
        self.body
            .ancestors(expr)
            .zip(self.body.ancestors(expr).skip(1))
    }

    /// The name of the top-level property of a resource or module that `expr` lies in.
    fn field_around(&self, expr: ExprId) -> Option<&'db str> {
        let object = self
            .body
            .object()
            .filter(|_| self.is_resource_or_module())?;
        let (value, _) = self.steps_out(expr).find(|&(_, outer)| outer == object)?;
        self.body.name_of(value).map(|name| name.as_str())
    }

    fn is_loop(&self, expr: ExprId) -> bool {
        matches!(self.body[expr], Expr::For { .. })
    }
}

impl<'db> Finding<'db> {
    fn point_to(&mut self, place: Place<'db>, message: &str) {
        self.related = Some((Origin::Bicep(place), message.into()));
    }
}

/// Pairs each item that shares its key with another that has it: the first with the second, and
/// every later one with the first.
fn clashes<K: Hash + Eq, T: Copy>(items: impl IntoIterator<Item = (K, T)>) -> Vec<(T, T)> {
    let mut firsts: FxHashMap<K, (T, bool)> = FxHashMap::default();
    let mut pairs = Vec::new();
    for (key, item) in items {
        match firsts.entry(key) {
            Entry::Vacant(entry) => {
                entry.insert((item, false));
            }
            Entry::Occupied(entry) => {
                let (first, is_paired) = entry.into_mut();
                if !*is_paired {
                    pairs.push((*first, item));
                    *is_paired = true;
                }
                pairs.push((item, *first));
            }
        }
    }
    pairs
}

//! Reads of a deployed resource's state, and whether each is answered by a GET or by the response to the PUT.

use super::{Naming, is_guarded, naming, reference_call, uses_apply_deployment};
use crate::config::config;
use crate::db::Db;
use crate::hir::{Decl, DeclKind, Name};
use crate::infer::ReferenceCall;
use crate::resolve::{ExprRef, bindings};
use crate::types::{Flags, Ty, resource_of};

/// How many accesses and variables a read is followed through.
const MAX_STEPS: usize = 64;

/// The properties that providers are known to leave out of their answer to a PUT.
const VICTIMS: [(&str, &str); 4] = [
    (
        "Microsoft.DBforMySQL/flexibleServers",
        "fullyQualifiedDomainName",
    ),
    (
        "Microsoft.DBforPostgreSQL/serverGroupsv2",
        "serverRoleGroups",
    ),
    ("Microsoft.Kusto/clusters", "uri"),
    (
        "Microsoft.Network/expressRouteCircuits/authorizations",
        "authorizationKey",
    ),
];

/// `r.a.b` or `reference(...).a.b`, also where a variable holds the start of it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Read<'db> {
    pub source: ReadSource<'db>,
    /// Each `Member` or `Index`, from the source outward.
    pub steps: Vec<ExprRef<'db>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ReadSource<'db> {
    Call(ReferenceCall<'db>),
    /// A resource, and the `r` or `r[i]` that names it.
    Symbol(Decl<'db>, ExprRef<'db>),
}

/// What the template makes of `r.properties.x`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReadForm {
    /// A GET, as with any compiler.
    Get,
    /// A GET, where the official compiler takes the answer to the PUT.
    Fresh,
    /// The answer to the PUT, with a clause that says why.
    Echoed(&'static str),
}

impl<'db> Read<'db> {
    /// The read that `at` is a part of, to the end of its chain of accesses.
    pub fn around(db: &'db dyn Db, at: ExprRef<'db>) -> Option<Read<'db>> {
        let body = at.decl.body(db);
        let mut at =
            at.with_expr(std::iter::successors(Some(at.expr), |&it| body.access_into(it)).last()?);
        let (mut steps, mut is_cast) = (Vec::new(), false);
        for _ in 0..MAX_STEPS {
            let body = at.decl.body(db);
            at = at.with_expr(body.unasserted(at.expr));
            let is_resource = |&(decl, index): &(Decl<'db>, Option<_>)| {
                decl.kind(db) == DeclKind::Resource && decl.header(db).is_loop == index.is_some()
            };
            let source = match bindings(db, at.decl)
                .indexed(body, at.expr)
                .filter(is_resource)
            {
                Some((resource, _)) => Some(ReadSource::Symbol(resource, at)),
                None => reference_call(db, at).map(ReadSource::Call),
            };
            at = match (source, body.access(at.expr)) {
                // `any()` is how an author says that the catalog is wrong about the result.
                (Some(ReadSource::Call(_)), _) if is_cast => return None,
                (Some(source), _) => {
                    return Some(Read {
                        source,
                        steps: steps.into_iter().rev().collect(),
                    });
                }
                (None, Some((base, _))) => steps.push_mut(at).with_expr(base),
                (None, None)
                    if let Some(operand) = cast_operand(db, at).filter(|_| !steps.is_empty()) =>
                {
                    is_cast = true;
                    operand
                }
                (None, None) => at.variable_value(db)?,
            };
        }
        None
    }

    /// `None` past the end, and for a computed index.
    pub fn name(&self, db: &'db dyn Db, step: usize) -> Option<&'db Name> {
        let at = self.steps.get(step)?;
        Some(at.decl.body(db).named_access(at.expr)?.1)
    }

    /// The position of the step that picks a member of `properties`. It may lie just past the end.
    pub fn first_property(&self, db: &'db dyn Db) -> Option<usize> {
        match &self.source {
            ReadSource::Call(call) if !call.is_full? => Some(0),
            _ => self
                .name(db, 0)?
                .eq_ignore_ascii_case("properties")
                .then_some(1),
        }
    }

    /// The member of `properties` that is read.
    pub fn property(&self, db: &'db dyn Db) -> Option<&'db Name> {
        self.name(db, self.first_property(db)?)
    }

    /// The resource or module in this file.
    pub fn declared(&self) -> Option<Decl<'db>> {
        match &self.source {
            ReadSource::Call(call) => call.target.as_ref()?.declared,
            ReadSource::Symbol(resource, _) => Some(*resource),
        }
    }

    pub fn is_of(&self, db: &'db dyn Db, type_name: &str, property: &str) -> bool {
        let own = match &self.source {
            ReadSource::Call(call) => call.target.as_ref().map(|target| &target.type_name),
            ReadSource::Symbol(resource, _) => {
                resource_of(db, *resource).as_ref().ok().map(|it| &it.name)
            }
        };
        self.property(db)
            .is_some_and(|name| name.eq_ignore_ascii_case(property))
            && own.is_some_and(|own| own.eq_ignore_ascii_case(type_name))
    }

    pub fn is_known_victim(&self, db: &'db dyn Db) -> bool {
        VICTIMS
            .iter()
            .any(|(type_name, property)| self.is_of(db, type_name, property))
    }

    /// `None` unless this reads `properties` through the symbol of an Azure resource.
    pub fn form(&self, db: &'db dyn Db) -> Option<ReadForm> {
        let &ReadSource::Symbol(decl, symbol) = &self.source else {
            return None;
        };
        let resource = resource_of(db, decl)
            .as_ref()
            .ok()
            .filter(|it| it.is_azure())?;
        let first = *self
            .steps
            .first()
            .filter(|_| self.first_property(db).is_some())?;
        let is_safe = first
            .decl
            .body(db)
            .access(first.expr)
            .is_some_and(|(_, safe)| safe);
        let file = decl.file(db);
        if is_safe
            || decl.header(db).is_existing
            || uses_apply_deployment(db, decl)
            || naming(db, file) == Naming::Classic
        {
            return Some(ReadForm::Get);
        }
        let is_victim = self.is_known_victim(db);
        Some(ReadForm::Echoed(match resource.catalog {
            None if !is_victim => "its type is unknown",
            Some(known) if known.readable_scopes().is_empty() => "its type has no GET",
            _ if !is_victim && !self.is_computed(db, resource.body) => {
                "it is not a read-only property free of secrets, and some such values are given out only at creation"
            }
            _ if !is_guarded(db, symbol.decl, symbol.expr) => {
                "no guard shows that the resource is deployed, and a GET might find an old one of the same name"
            }
            _ if !config(db, file).fresh_reads => "`freshReads` is off",
            _ => return Some(ReadForm::Fresh),
        }))
    }

    /// Whether the way leads through something read-only, and to nothing sensitive.
    fn is_computed(&self, db: &'db dyn Db, mut ty: Ty<'db>) -> bool {
        let mut is_read_only = false;
        for step in 0..self.steps.len() {
            let property = self.name(db, step).and_then(|name| ty.property(db, name));
            is_read_only |= property.is_some_and(|it| it.flags.contains(Flags::READ_ONLY));
            let other = || {
                ty.non_null(db)
                    .item(db)
                    .or_else(|| ty.objects(db).first()?.rest.ty())
            };
            let Some(next) = property.map(|it| it.ty).or_else(other) else {
                break;
            };
            if next.is_secure(db) || property.is_some_and(|it| it.is_write_only()) {
                return false;
            }
            ty = next;
        }
        is_read_only && !matches!(ty, Ty::Catalog(ty, _) if ty.reaches_sensitive())
    }
}

/// The `x` of `any(x)`.
fn cast_operand<'db>(db: &'db dyn Db, at: ExprRef<'db>) -> Option<ExprRef<'db>> {
    Some(
        at.with_expr(
            *at.builtin_call(db)
                .filter(|it| it.name.text == "any")?
                .args
                .first()?,
        ),
    )
}

//! Reads of a deployed resource's state, such as `account.properties.primaryEndpoints`.
//!
//! Resource Manager answers a read in one of two ways. Given an API version, it sends a GET.
//! Without one, it reuses the provider's response to the PUT that deployed the resource, and some
//! providers leave computed properties out of that. A [`Read`] is one chain of accesses, traced
//! back to its resource, and [`Read::form`] decides which way the template takes.

use super::{Naming, is_guarded, naming, reference_call, uses_apply_deployment};
use crate::catalog::PropertyFlags;
use crate::config::config;
use crate::db::Db;
use crate::hir::{Decl, DeclKind, Expr, Name};
use crate::infer::{ReferenceCall, infer};
use crate::resolve::{ExprRef, bindings};
use crate::types::{Flags, Property, Ty, View, resource_of};

/// How many accesses and variables a read is followed through.
const MAX_STEPS: usize = 64;

/// The properties that providers are known to leave out of their answer to a PUT.
const OMITTED_FROM_PUT_RESPONSE: [(&str, &str); 4] = [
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
    /// The response to the PUT. The text says why no GET is used, and can follow "because".
    FromPutResponse(&'static str),
}

/// Which of Azure's responses can hold the property that is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Availability {
    /// A GET has it, as far as is known.
    Any,
    /// Only the response to the PUT has it.
    PutOnly,
    /// A GET leaves it out, and the response to the PUT may too.
    NotReturned,
}

/// Whether a GET can read this resource. Unknown types are taken to have one.
pub fn has_get<'db>(db: &'db dyn Db, resource: Decl<'db>) -> bool {
    let known = resource_of(db, resource).as_ref().ok();
    known
        .and_then(|it| it.catalog)
        .is_none_or(|it| it.has_get(last_name_segment(db, resource)))
}

/// The `web` of `'web'`, `'app/web'` and `'${app}/web'`.
fn last_name_segment<'db>(db: &'db dyn Db, resource: Decl<'db>) -> Option<&'db str> {
    let name = resource.body(db).field("name")?;
    if let Some(constant) = infer(db, resource).ty(name).as_str(db) {
        return constant.rsplit('/').next();
    }
    let Expr::Interpolation { segments, .. } = resource.expr_ref(name).resolve_value(db).node(db)
    else {
        return None;
    };
    Some(segments.last()?.rsplit_once('/')?.1)
}

impl<'db> Read<'db> {
    /// The read that `at` is a part of, to the end of its chain of accesses.
    pub fn around(db: &'db dyn Db, at: ExprRef<'db>) -> Option<Read<'db>> {
        let mut at = at;
        let body = at.decl.body(db);
        while let Some(outer) = body.access_into(at.expr) {
            at = at.with_expr(outer);
        }

        // Walk from the last access back to the source.
        let mut steps = Vec::new();
        let mut is_cast = false;
        for _ in 0..MAX_STEPS {
            let body = at.decl.body(db);
            at = at.with_expr(body.unasserted(at.expr));
            if let Some(source) = read_source(db, at) {
                // `any()` is how an author says that the catalog is wrong about the result.
                if is_cast && matches!(source, ReadSource::Call(_)) {
                    return None;
                }
                steps.reverse();
                return Some(Read { source, steps });
            }
            if let Some((base, _)) = body.access(at.expr) {
                steps.push(at);
                at = at.with_expr(base);
            } else if !steps.is_empty()
                && let Some(operand) = cast_operand(db, at)
            {
                is_cast = true;
                at = operand;
            } else {
                at = at.variable_value(db)?;
            }
        }
        None
    }

    /// The name of the property that a step reads. `None` past the end, and for a computed index.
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

    /// Whether this reads `properties.<property>` of a resource of this type.
    pub(super) fn reads_property(&self, db: &'db dyn Db, type_name: &str, property: &str) -> bool {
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

    /// Whether the provider is known to leave the property out of its response to a PUT.
    pub fn is_omitted_from_put_response(&self, db: &'db dyn Db) -> bool {
        OMITTED_FROM_PUT_RESPONSE
            .iter()
            .any(|(type_name, property)| self.reads_property(db, type_name, property))
    }

    /// How the template reads this. `None` unless it reads `properties` through the symbol of an
    /// Azure resource.
    pub fn form(&self, db: &'db dyn Db) -> Option<ReadForm> {
        let &ReadSource::Symbol(decl, symbol) = &self.source else {
            return None;
        };
        let resource = resource_of(db, decl).as_ref().ok()?;
        if !resource.is_azure() || self.first_property(db).is_none() {
            return None;
        }
        let first = *self.steps.first()?;
        let (_, is_safe_access) = first.decl.body(db).access(first.expr)?;
        let file = decl.file(db);
        if is_safe_access
            || decl.header(db).is_existing
            || uses_apply_deployment(db, decl)
            || naming(db, file) == Naming::Classic
        {
            return Some(ReadForm::Get);
        }

        let is_known_omission = self.is_omitted_from_put_response(db);
        let why_no_get = if resource.catalog.is_none() && !is_known_omission {
            "its type is unknown"
        } else if !has_get(db, decl) {
            "its type has no GET"
        } else if self.availability(db) != Availability::Any {
            "a GET leaves this property out"
        } else if !is_known_omission && !self.is_read_only_without_secrets(db) {
            "it is not a read-only property free of secrets, and some such values are given out only at creation"
        } else if !is_guarded(db, symbol.decl, symbol.expr) {
            "no guard shows that the resource is deployed, and a GET might find an old one of the same name"
        } else if !config(db, file).fresh_reads {
            "`freshReads` is off"
        } else {
            return Some(ReadForm::Fresh);
        };
        Some(ReadForm::FromPutResponse(why_no_get))
    }

    /// Which responses hold what is read. It does not depend on how the template reads it.
    pub fn availability(&self, db: &'db dyn Db) -> Availability {
        let (path, _) = self.path(db);
        let flags = Flags::from_iter(path.iter().map(|it| it.flags));
        if flags.contains(Flags::PUT_ONLY) {
            Availability::PutOnly
        } else if flags.contains(Flags::NOT_RETURNED) {
            Availability::NotReturned
        } else {
            Availability::Any
        }
    }

    /// Whether the accesses pass through a read-only property, and reach nothing that is secret or
    /// given out only at creation.
    fn is_read_only_without_secrets(&self, db: &'db dyn Db) -> bool {
        let (path, end) = self.path(db);
        let is_hidden = |it: &&Property<'db>| {
            it.ty.is_secure(db) || it.flags.intersects(Flags::WRITE_ONLY | Flags::HOLDS_SECRET)
        };
        let hidden_inside = PropertyFlags::HOLDS_SECRET | PropertyFlags::PUT_ONLY;
        path.iter().any(|it| it.flags.contains(Flags::READ_ONLY))
            && !path.iter().any(is_hidden)
            && !matches!(end, Ty::Catalog(ty, _) if ty.reaches(PropertyFlags::WRITE_ONLY, hidden_inside))
    }

    /// The properties that the accesses pass through, and the last type that is known.
    fn path(&self, db: &'db dyn Db) -> (Vec<&'db Property<'db>>, Ty<'db>) {
        let mut ty = self.source_type(db).unwrap_or(Ty::Any);
        let mut path = Vec::new();
        for step in 0..self.steps.len() {
            let property = self.name(db, step).and_then(|name| ty.property(db, name));
            let other = || {
                ty.non_null(db)
                    .item(db)
                    .or_else(|| ty.objects(db).first()?.rest.ty())
            };
            let Some(next) = property.map(|it| it.ty).or_else(other) else {
                break;
            };
            path.extend(property);
            ty = next;
        }
        (path, ty)
    }

    /// The type of what the first access reads from.
    fn source_type(&self, db: &'db dyn Db) -> Option<Ty<'db>> {
        let call = match &self.source {
            ReadSource::Symbol(decl, _) => return Some(resource_of(db, *decl).as_ref().ok()?.body),
            ReadSource::Call(call) => call,
        };
        let body = Ty::Catalog(call.likely_type(db)?.body(), View::Resource);
        if call.is_full? {
            return Some(body);
        }
        Some(body.property(db, "properties")?.ty)
    }
}

/// The `x` of `any(x)`.
fn cast_operand<'db>(db: &'db dyn Db, at: ExprRef<'db>) -> Option<ExprRef<'db>> {
    let call = at.builtin_call(db)?;
    if call.name.text != "any" {
        return None;
    }
    Some(at.with_expr(*call.args.first()?))
}

/// The source of a read, if `at` names one resource or calls `reference()`.
fn read_source<'db>(db: &'db dyn Db, at: ExprRef<'db>) -> Option<ReadSource<'db>> {
    if let Some((target, index)) = bindings(db, at.decl).indexed(at.decl.body(db), at.expr)
        && target.kind(db) == DeclKind::Resource
        && target.header(db).is_loop == index.is_some()
    {
        return Some(ReadSource::Symbol(target, at));
    }
    reference_call(db, at).map(ReadSource::Call)
}

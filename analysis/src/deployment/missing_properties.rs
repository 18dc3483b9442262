//! Finds the reads of a resource's state that may, or must, lack their property when deployed.
//!
//! [`Partial`] says that the property exists, but may be left out of the response that is read.
//! [`Missing`] says that the resource's type has no such property there, so the read always fails.
//! The messages are here too, so that the lints and hover say the same.

use super::{Availability, Read, ReadForm, ReadSource};
use crate::db::Db;
use crate::hir::{Decl, Name};
use crate::infer::{FULL_REFERENCE_PROPERTIES, ReferenceCall, TargetSyntax, infer};
use crate::resolve::ExprRef;
use crate::spelling::closest;
use crate::types::{Property, Ty, View};

/// What Resource Manager may put around `properties` in a `'Full'` result, whatever the type says.
const ENVELOPE: [&str; 9] = [
    "properties",
    "location",
    "sku",
    "kind",
    "tags",
    "identity",
    "zones",
    "plan",
    "extendedLocation",
];
/// What Resource Manager adds to a `'Full'` result about the read itself.
const READ_METADATA: [&str; 7] = [
    "scope",
    "condition",
    "isConditionTrue",
    "isTemplateResource",
    "isAction",
    "provisioningOperation",
    "referenceApiVersion",
];

/// Why a property that the resource has may be absent from the response that is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Partial {
    /// `reference()` has no API version, so it gives the response to the PUT.
    NoVersion,
    /// The property is known to be missing from the response to the PUT, and the template reads it
    /// from there anyway. The text says why a GET could not be used.
    FromPutResponse(&'static str),
    /// A dynamic public IP has no address until something that runs is attached to it.
    DynamicAddress,
    /// Only the response to the PUT has the property, and this read is a GET.
    OnlyInPutResponse,
    /// `reference()` has no API version, and adding one would not help.
    NotReturned,
}

/// The first access in a read that is certain to fail.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Missing {
    /// The position among the read's steps.
    pub step: usize,
    pub cause: MissingCause,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum MissingCause {
    /// The name lies outside `properties`, and the call lacks `'Full'`.
    NeedsFull,
    /// The name lies inside `properties`, and the call has `'Full'`.
    NeedsProperties,
    /// `.properties` follows a call that already gives the properties.
    SpareProperties,
    WriteOnly,
    Unknown {
        guess: Option<Name>,
    },
}

impl<'db> Read<'db> {
    /// Why the response that this reads may lack the property, if it may.
    pub fn partial(&self, db: &'db dyn Db) -> Option<Partial> {
        if self.reads_property(db, "Microsoft.Network/publicIPAddresses", "ipAddress")
            && self.has_dynamic_allocation(db)
        {
            return Some(Partial::DynamicAddress);
        }
        let availability = self.availability(db);
        if availability == Availability::PutOnly {
            let is_get = match &self.source {
                ReadSource::Call(call) => !self.is_answered_by_put(db, call),
                ReadSource::Symbol(..) => self.form(db)? == ReadForm::Get,
            };
            return is_get.then_some(Partial::OnlyInPutResponse);
        }
        if let ReadSource::Call(call) = &self.source {
            if !self.is_answered_by_put(db, call) {
                return None;
            }
            if availability == Availability::NotReturned {
                return Some(Partial::NotReturned);
            }
            return (!self.is_set_in_body(db)).then_some(Partial::NoVersion);
        }
        if !self.is_omitted_from_put_response(db) {
            return None;
        }
        match self.form(db)? {
            ReadForm::FromPutResponse(reason) => Some(Partial::FromPutResponse(reason)),
            ReadForm::Get | ReadForm::Fresh => None,
        }
    }

    /// The access after a `reference()` call that the resource's type rules out. It is judged only
    /// if the catalog has the very API version that is read.
    pub fn missing(&self, db: &'db dyn Db) -> Option<Missing> {
        let ReadSource::Call(call) = &self.source else {
            return None;
        };
        let body = Ty::Catalog(call.exact_type(db)?.body(), View::Resource);
        let variants = members(db, body).filter(|it| it.name == "properties");
        let properties = Ty::union(db, variants.map(|it| it.ty));
        let first = self.name(db, 0)?;
        let at_first = |cause: MissingCause| Some(Missing { step: 0, cause });

        if call.is_full? {
            if !has_member(db, body, first) {
                if may_be_in_any_full_result(first) {
                    return None;
                }
                if has_member(db, properties, first) {
                    return at_first(MissingCause::NeedsProperties);
                }
            }
            return self.first_missing_step(db, body);
        }

        if has_member(db, properties, first) || is_open(db, properties) {
            return self.first_missing_step(db, properties);
        }
        if first.eq_ignore_ascii_case("properties") {
            return at_first(MissingCause::SpareProperties);
        }
        let needs_full = may_be_in_any_full_result(first)
            || (has_member(db, body, first) && !is_among(&["id", "name", "type"], first));
        if needs_full {
            return at_first(MissingCause::NeedsFull);
        }
        self.first_missing_step(db, properties)
    }

    /// Follows the accesses through `ty`, up to one whose property is unknown or write-only.
    fn first_missing_step(&self, db: &'db dyn Db, mut ty: Ty<'db>) -> Option<Missing> {
        for step in 0..self.steps.len() {
            let Some(name) = self.name(db, step) else {
                ty = ty.non_null(db).item(db)?;
                continue;
            };
            let found: Vec<&Property<'db>> = members(db, ty)
                .filter(|it| it.name.eq_ignore_ascii_case(name))
                .collect();
            let readable = members(db, ty)
                .filter(|it| !it.is_write_only())
                .map(|it| it.name.as_str());
            let cause = match &*found {
                [] if is_open(db, ty) => return None,
                [] => MissingCause::Unknown {
                    guess: closest(name, readable).map(Name::new),
                },
                _ if found.iter().all(|it| it.is_write_only()) => MissingCause::WriteOnly,
                _ => {
                    ty = Ty::union(db, found.iter().map(|it| it.ty));
                    continue;
                }
            };
            return Some(Missing { step, cause });
        }
        None
    }

    /// Whether `call` gives the provider's response to the PUT, and not the result of a GET.
    pub fn is_answered_by_put(&self, db: &'db dyn Db, call: &ReferenceCall<'db>) -> bool {
        if call.version.is_some() {
            return false;
        }
        // A nested deployment answers with its finished record. Where the target is unknown, a
        // read of `outputs` gives one away.
        let Some(target) = &call.target else {
            return self.property(db).is_none_or(|name| name != "outputs");
        };
        if target.is_deployment() {
            return false;
        }
        let symbol_is_get = |resource: Decl<'db>| {
            resource.header(db).is_existing || super::uses_apply_deployment(db, resource)
        };
        target.syntax != TargetSyntax::Symbol || !target.declared.is_some_and(symbol_is_get)
    }

    /// Whether the resource's body sets the property that is read. Providers send those back.
    fn is_set_in_body(&self, db: &'db dyn Db) -> bool {
        let Some(mut ty) = self.declared().and_then(|it| properties_in_body(db, it)) else {
            return false;
        };
        for step in 0..self.steps.len() {
            let next = match self.name(db, step) {
                Some(name) => members(db, ty.hint_or_self(db))
                    .find(|it| it.name.eq_ignore_ascii_case(name))
                    .map(|it| it.ty),
                None => ty.item(db),
            };
            let Some(next) = next else {
                return false;
            };
            ty = next;
        }
        !self.steps.is_empty()
    }

    fn has_dynamic_allocation(&self, db: &'db dyn Db) -> bool {
        let properties = self.declared().and_then(|it| properties_in_body(db, it));
        let method =
            properties.and_then(|it| it.property(db, "publicIPAllocationMethod")?.ty.as_str(db));
        method.is_some_and(|method| method.eq_ignore_ascii_case("Dynamic"))
    }

    /// The name in a step, or its index.
    pub fn access_place(&self, db: &'db dyn Db, step: usize) -> crate::finding::Place<'db> {
        let at: ExprRef<'db> = self.steps[step];
        match at.node(db) {
            crate::hir::Expr::Member { name, .. } => at.decl.at(name.span),
            crate::hir::Expr::Index { index, .. } => at.decl.at(*index),
            _ => at.place(),
        }
    }
}

impl Partial {
    pub fn message<'db>(self, db: &'db dyn Db, read: &Read<'db>) -> String {
        let what = read
            .property(db)
            .map_or_else(|| "properties".to_owned(), |name| format!("`{name}`"));
        let leaves = if read.is_omitted_from_put_response(db) {
            "is known to leave out"
        } else {
            "may leave out"
        };
        match self {
            Partial::NoVersion => format!(
                "Without an API version, `reference()` gives the provider's answer to the PUT, which {leaves} {what}. \
                 Add the API version to make it a separate GET."
            ),
            Partial::FromPutResponse(reason) => format!(
                "This reads the provider's answer to the PUT, which {leaves} {what}. It is not made a separate GET, \
                 because {reason}."
            ),
            Partial::OnlyInPutResponse => format!(
                "This read is a separate GET, and Azure gives {what} only in its answer to the PUT. Read it with \
                 `reference()` and no API version where the resource is deployed, or with a `list*()` function."
            ),
            Partial::NotReturned => format!(
                "Azure leaves {what}, or parts of it, out of its answers, with or without an API version. Use the \
                 value that was deployed, or a `list*()` function."
            ),
            Partial::DynamicAddress => "A dynamic address is assigned only once something running is attached to it, \
                so `ipAddress` may be absent however it is read. Make the allocation `'Static'`, or use `dnsSettings.fqdn`."
                .to_owned(),
        }
    }
}

impl Missing {
    pub fn message<'db>(&self, db: &'db dyn Db, read: &Read<'db>) -> String {
        let name = read.name(db, self.step).map_or("", |name| name.as_str());
        match &self.cause {
            MissingCause::NeedsFull => {
                format!(
                    "`reference()` gives only the resource's `properties`. For `{name}`, add `'Full'` after the API version."
                )
            }
            MissingCause::NeedsProperties => format!("`'Full'` gives the whole resource, so write `.properties.{name}`."),
            MissingCause::SpareProperties => {
                "Without `'Full'`, `reference()` already gives the resource's `properties`. Drop `.properties`."
                    .to_owned()
            }
            MissingCause::WriteOnly => format!("`{name}` is write-only: Azure never gives it back."),
            MissingCause::Unknown { guess } => {
                let hint = guess.as_ref().map_or(String::new(), |guess| format!(" Did you mean `{guess}`?"));
                format!("This API version of the resource has no `{name}` here.{hint}")
            }
        }
    }
}

/// The type of what the author wrote for `properties`.
fn properties_in_body<'db>(db: &'db dyn Db, resource: Decl<'db>) -> Option<Ty<'db>> {
    Some(infer(db, resource).ty(resource.body(db).field("properties")?))
}

fn members<'db>(db: &'db dyn Db, ty: Ty<'db>) -> impl Iterator<Item = &'db Property<'db>> {
    ty.objects(db)
        .into_iter()
        .flat_map(|object| object.properties())
}

/// Resource Manager ignores letter case when it reads a property.
fn has_member<'db>(db: &'db dyn Db, ty: Ty<'db>, name: &str) -> bool {
    members(db, ty).any(|it| it.name.eq_ignore_ascii_case(name))
}

fn is_among(names: &[&str], name: &str) -> bool {
    names.iter().any(|it| it.eq_ignore_ascii_case(name))
}

/// Whether a `'Full'` result may have this member, whatever the resource's type.
fn may_be_in_any_full_result(name: &str) -> bool {
    is_among(&ENVELOPE, name)
        || is_among(&FULL_REFERENCE_PROPERTIES, name)
        || is_among(&READ_METADATA, name)
}

/// Whether a name that is not listed may be there all the same.
fn is_open<'db>(db: &'db dyn Db, ty: Ty<'db>) -> bool {
    let objects = ty.objects(db);
    objects.is_empty() || objects.iter().any(|object| object.rest.ty().is_some())
}

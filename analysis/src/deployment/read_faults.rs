//! Why a read may lack its property at deployment time, or must. The lints and hover say the same.

use super::{Read, ReadForm, ReadSource};
use crate::db::Db;
use crate::hir::{Decl, Name};
use crate::infer::{FULL_MEMBERS, ReferenceCall, Spelling, infer};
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
/// Its notes on the read itself, which are in such a result too.
const NOTES: [&str; 7] = [
    "scope",
    "condition",
    "isConditionTrue",
    "isTemplateResource",
    "isAction",
    "provisioningOperation",
    "referenceApiVersion",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Partial {
    NoVersion,
    /// A known victim that is read in the official form, and why.
    Echoed(&'static str),
    DynamicAddress,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Missing {
    /// The position among the read's steps.
    pub step: usize,
    pub cause: Absence,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Absence {
    NeedsFull,
    NeedsProperties,
    SpareProperties,
    WriteOnly,
    Unknown { guess: Option<Name> },
}

impl<'db> Read<'db> {
    pub fn partial(&self, db: &'db dyn Db) -> Option<Partial> {
        if self.is_of(db, "Microsoft.Network/publicIPAddresses", "ipAddress") && self.is_dynamic(db)
        {
            return Some(Partial::DynamicAddress);
        }
        match &self.source {
            ReadSource::Call(call) => (self.is_answered_by_put(db, call) && !self.is_authored(db))
                .then_some(Partial::NoVersion),
            ReadSource::Symbol(..) => match self.is_known_victim(db).then(|| self.form(db))?? {
                ReadForm::Echoed(reason) => Some(Partial::Echoed(reason)),
                ReadForm::Get | ReadForm::Fresh => None,
            },
        }
    }

    /// Judged only where the catalog has the very version that is read. Resource Manager ignores letter case here.
    pub fn missing(&self, db: &'db dyn Db) -> Option<Missing> {
        let ReadSource::Call(call) = &self.source else {
            return None;
        };
        let body = Ty::Catalog(call.exact_type(db)?.body(), View::Resource);
        let inner = Ty::union(
            db,
            members(db, body)
                .filter(|it| it.name == "properties")
                .map(|it| it.ty),
        );
        let has =
            |ty: Ty<'db>, name: &str| members(db, ty).any(|it| it.name.eq_ignore_ascii_case(name));
        let is_among =
            |names: &[&str], name: &str| names.iter().any(|it| it.eq_ignore_ascii_case(name));
        let is_around = |name: &str| {
            is_among(&ENVELOPE, name) || is_among(&FULL_MEMBERS, name) || is_among(&NOTES, name)
        };
        let (first, is_full) = (self.name(db, 0)?, call.is_full?);
        let at_first = |cause: Absence| Some(Missing { step: 0, cause });
        match is_full {
            true if has(body, first) => self.absent(db, body),
            true if is_around(first) => None,
            true if has(inner, first) => at_first(Absence::NeedsProperties),
            true => self.absent(db, body),
            false if has(inner, first) || is_open(db, inner) => self.absent(db, inner),
            false if first.eq_ignore_ascii_case("properties") => at_first(Absence::SpareProperties),
            false
                if is_around(first)
                    || (has(body, first) && !is_among(&["id", "name", "type"], first)) =>
            {
                at_first(Absence::NeedsFull)
            }
            false => self.absent(db, inner),
        }
    }

    fn absent(&self, db: &'db dyn Db, mut ty: Ty<'db>) -> Option<Missing> {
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
                [] => Absence::Unknown {
                    guess: closest(name, readable).map(Name::new),
                },
                _ if found.iter().all(|it| it.is_write_only()) => Absence::WriteOnly,
                _ => {
                    ty = Ty::union(db, found.iter().map(|it| it.ty));
                    continue;
                }
            };
            return Some(Missing { step, cause });
        }
        None
    }

    /// A deployment's answer is its finished record, and the symbol of an `existing` resource stands for a GET.
    pub fn is_answered_by_put(&self, db: &'db dyn Db, call: &ReferenceCall<'db>) -> bool {
        call.version.is_none()
            && match &call.target {
                None => self.property(db).is_none_or(|name| name != "outputs"),
                Some(target) => {
                    let is_looked_up = |it: Decl<'db>| {
                        it.header(db).is_existing || super::uses_apply_deployment(db, it)
                    };
                    !(target.is_deployment()
                        || (target.spelling == Spelling::Symbol
                            && target.declared.is_some_and(is_looked_up)))
                }
            }
    }

    /// Whether the author gave the resource this very value, which a provider echoes.
    fn is_authored(&self, db: &'db dyn Db) -> bool {
        let Some(mut ty) = self.declared().and_then(|it| written_properties(db, it)) else {
            return false;
        };
        let is_written = |step: usize| {
            let next = match self.name(db, step) {
                Some(name) => members(db, ty.unhinted(db))
                    .find(|it| it.name.eq_ignore_ascii_case(name))
                    .map(|it| it.ty),
                None => ty.item(db),
            };
            next.map(|next| ty = next).is_some()
        };
        !self.steps.is_empty() && (0..self.steps.len()).all(is_written)
    }

    fn is_dynamic(&self, db: &'db dyn Db) -> bool {
        let written = self.declared().and_then(|it| written_properties(db, it));
        let method =
            written.and_then(|it| it.property(db, "publicIPAllocationMethod")?.ty.as_str(db));
        method.is_some_and(|method| method.eq_ignore_ascii_case("Dynamic"))
    }

    /// The name in a step, or its index.
    pub fn step_place(&self, db: &'db dyn Db, step: usize) -> crate::finding::Place<'db> {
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
        let leaves = if read.is_known_victim(db) {
            "is known to leave out"
        } else {
            "may leave out"
        };
        match self {
            Partial::NoVersion => format!(
                "Without an API version, `reference()` gives the provider's answer to the PUT, which {leaves} {what}. \
                 Add the API version to make it a separate GET."
            ),
            Partial::Echoed(reason) => format!(
                "This reads the provider's answer to the PUT, which {leaves} {what}. It is not made a separate GET, \
                 because {reason}."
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
            Absence::NeedsFull => {
                format!(
                    "`reference()` gives only the resource's `properties`. For `{name}`, add `'Full'` after the API version."
                )
            }
            Absence::NeedsProperties => format!("`'Full'` gives the whole resource, so write `.properties.{name}`."),
            Absence::SpareProperties => {
                "Without `'Full'`, `reference()` already gives the resource's `properties`. Drop `.properties`."
                    .to_owned()
            }
            Absence::WriteOnly => format!("`{name}` is write-only: Azure never gives it back."),
            Absence::Unknown { guess } => {
                let hint = guess.as_ref().map_or(String::new(), |guess| format!(" Did you mean `{guess}`?"));
                format!("This API version of the resource has no `{name}` here.{hint}")
            }
        }
    }
}

/// The type of what the author wrote for `properties`.
fn written_properties<'db>(db: &'db dyn Db, resource: Decl<'db>) -> Option<Ty<'db>> {
    Some(infer(db, resource).ty(resource.body(db).field("properties")?))
}

fn members<'db>(db: &'db dyn Db, ty: Ty<'db>) -> impl Iterator<Item = &'db Property<'db>> {
    ty.objects(db)
        .into_iter()
        .flat_map(|object| object.properties())
}

/// Whether a name that is not listed may be there all the same.
fn is_open<'db>(db: &'db dyn Db, ty: Ty<'db>) -> bool {
    let objects = ty.objects(db);
    objects.is_empty() || objects.iter().any(|object| object.rest.ty().is_some())
}

//! Lowering a declaration's type expressions, such as `{ name: string }[]`, to types.
//!
//! A recursive type is lowered twice. `declared_type` lowers only its outermost level and defers
//! the members, so it never needs its own result. `annotations` then lowers every member and
//! reports the errors. `type_access` and `union_annotation` add further methods to `Lowering`.

use rustc_hash::FxHashSet;
use tricep_codes::{self as codes, Code};

use super::constraints::{constrained, description};
use super::deferred::DeferredSource;
use super::{Flags, Kind, Object, Property, Rest, Tagged, Ty, json};
use crate::budget::Budget;
use crate::db::Db;
use crate::finding::{Finding, Origin};
use crate::hir::{
    Anchor, Body, Decl, DeclKind, ExprId, Name, TypeExpr, TypeId, TypeMember, UnaryOp, declarations,
};
use crate::resolve::{
    BUILT_IN_TYPES, Bindings, CycleError, Export, bindings, cycle_error, imported, is_recursive,
    symbols,
};
use crate::spelling::closest;

/// The meaning of every type expression in one declaration.
#[derive(Debug, Default, PartialEq, Eq, salsa::SalsaValue)]
pub struct Annotations<'db> {
    /// Before decorators are applied.
    types: Vec<Ty<'db>>,
    pub findings: Vec<Finding<'db>>,
    pub(crate) budget: Budget,
}

/// The annotation with its decorators applied; `any` where there is none. For a function, what it
/// returns.
#[salsa::tracked(returns(copy), cycle_result = circular)]
pub fn declared_type<'db>(db: &'db dyn Db, decl: Decl<'db>) -> Ty<'db> {
    let body = decl.body(db);
    let Some(root) = body.annotation else {
        return Ty::Any;
    };
    if body[root] == TypeExpr::Null {
        return Ty::Error;
    }
    match decl.kind(db) {
        DeclKind::Type => {}
        // No decorator that changes a type may stand on these.
        DeclKind::Var | DeclKind::Func => return annotations(db, decl).ty(root),
        _ => return constrained(db, body, &body.decorators, annotations(db, decl).ty(root)),
    }
    if cycle_error(db, decl).is_some() {
        return Ty::Error;
    }
    let plain = if is_recursive(db, decl) {
        Lowering::new(db, decl, true).lower(root, &body.decorators)
    } else {
        annotations(db, decl).ty(root)
    };
    let ty = constrained(db, body, &body.decorators, plain);
    let name = Some(decl.name(db).clone());
    match (&body[root], ty.kind(db)) {
        (TypeExpr::Object(_), Kind::Object(object)) => {
            object.clone().named(decl.name(db).clone()).intern(db)
        }
        (TypeExpr::Union(_), Kind::Tagged(tagged)) => Ty::new(
            db,
            Kind::Tagged(Tagged {
                name,
                ..tagged.clone()
            }),
        ),
        _ => ty,
    }
}

/// Lowers every type expression of `decl`. For a recursive type this calls `declared_type`, which
/// therefore must not call this.
#[salsa::tracked]
pub fn annotations<'db>(db: &'db dyn Db, decl: Decl<'db>) -> Annotations<'db> {
    let mut lowering = Lowering::new(db, decl, false);
    let body = lowering.body;
    for &param in &body.params {
        if let Some(annotation) = body[param].annotation {
            lowering.lower(annotation, &[]);
        }
    }
    if let Some(root) = body.annotation {
        lowering.lower(root, &body.decorators);
    }
    lowering.check_null_is_in_union();
    if decl.kind(db) == DeclKind::Type {
        lowering.check_not_cyclic();
    }
    let budget = lowering.budget;
    let mut result = lowering.result;
    result.findings.extend(budget.error(decl.at(Anchor::Name)));
    Annotations { budget, ..result }
}

/// The type that an exported `type` stands for.
pub(crate) fn exported_type<'db>(db: &'db dyn Db, export: &Export<'db>) -> Ty<'db> {
    export.decl.map_or_else(
        || json::definition_named(db, export.file, &export.name),
        |decl| declared_type(db, decl),
    )
}

/// `REQUIRED`, unless the annotation ends in `?`. The type alone cannot say, since `any?` is `any`.
pub(crate) fn required_flag(body: &Body, annotation: Option<TypeId>) -> Flags {
    if annotation.is_some_and(|ty| matches!(body[ty], TypeExpr::Nullable(_))) {
        Flags::empty()
    } else {
        Flags::REQUIRED
    }
}

impl<'db> Annotations<'db> {
    pub fn ty(&self, id: TypeId) -> Ty<'db> {
        self.types[id.into_raw().into_u32() as usize]
    }
}

/// The type of the member, or of the array item, of a recursive type that has the expression `id`.
pub(super) fn member_type<'db>(db: &'db dyn Db, decl: Decl<'db>, id: TypeId) -> Ty<'db> {
    let mut lowering = Lowering::new(db, decl, true);
    let body = lowering.body;
    if let TypeExpr::Union(members) = &body[id]
        && body.types.values().any(|it| *it == TypeExpr::Array(id))
    {
        return lowering.lower_union(id, members, &[], true);
    }
    let member = body.type_members().find(|member| member.ty == id);
    lowering.lower_decorated(id, member.map_or(&[], |member| &member.decorators))
}

/// The state of lowering the type expressions of one declaration.
pub(super) struct Lowering<'db> {
    pub(super) db: &'db dyn Db,
    pub(super) decl: Decl<'db>,
    pub(super) body: &'db Body,
    pub(super) bindings: &'db Bindings<'db>,
    /// Whether members are left for later, because they may lead back to this declaration.
    defers_members: bool,
    pub(super) budget: Budget,
    result: Annotations<'db>,
}

impl<'db> Lowering<'db> {
    fn new(db: &'db dyn Db, decl: Decl<'db>, defers_members: bool) -> Self {
        let body = decl.body(db);
        let result = Annotations {
            types: vec![Ty::Error; body.types.len()],
            ..Annotations::default()
        };
        Lowering {
            db,
            decl,
            body,
            bindings: bindings(db, decl),
            defers_members,
            budget: Budget::default(),
            result,
        }
    }

    /// Of `decorators`, only `@discriminator` matters here, because it decides what a union may
    /// hold.
    pub(super) fn lower(&mut self, id: TypeId, decorators: &[ExprId]) -> Ty<'db> {
        let ty = self.lower_unrecorded(id, decorators);
        // A type that is spelt out costs no more than its text. One that is named may be of any
        // size.
        let is_reference =
            matches!(self.body[id], TypeExpr::Name(_)) || self.body[id].accessed().is_some();
        let cost = if is_reference {
            ty.own_cost(self.db)
        } else {
            0
        };
        let is_paid = self.budget.try_spend(cost);
        self.record(id, if is_paid { ty } else { Ty::Error })
    }

    pub(super) fn record(&mut self, id: TypeId, ty: Ty<'db>) -> Ty<'db> {
        self.result.types[id.into_raw().into_u32() as usize] = ty;
        ty
    }

    pub(super) fn error(
        &mut self,
        code: Code,
        at: impl Into<Anchor>,
        message: impl Into<String>,
    ) -> Ty<'db> {
        self.report(Finding::new(code, self.decl.at(at), message));
        Ty::Error
    }

    pub(super) fn report(&mut self, finding: Finding<'db>) {
        self.result.findings.push(finding);
    }

    fn check_null_is_in_union(&mut self) {
        let body = self.body;
        let mut in_union: FxHashSet<TypeId> = FxHashSet::default();
        for ty in body.types.values() {
            if let TypeExpr::Union(members) = ty {
                in_union.extend(members.iter().filter(|&&id| body[id] == TypeExpr::Null));
            }
        }
        for (id, ty) in body.types.iter() {
            if *ty == TypeExpr::Null && !in_union.contains(&id) {
                let message =
                    "`null` alone is not a type. Put `?` after the type that may be null.";
                self.error(codes::INVALID_TYPE, id, message);
            }
        }
    }

    /// Reports a `type` that refers to itself in a way that no finite value can satisfy.
    fn check_not_cyclic(&mut self) {
        let (db, decl) = (self.db, self.decl);
        if let Some(cycle) = cycle_error(db, decl) {
            return self.report(cyclic_type(db, decl, cycle));
        }
        if !self.result.findings.is_empty() || !is_recursive(db, decl) {
            return;
        }
        // A member may still be defined by nothing but itself, as in `type a = { b: a.b }`. That
        // shows as an access that has the error type although nothing was reported.
        let is_circular = |(id, ty): (TypeId, &TypeExpr)| {
            ty.accessed().is_some_and(|base| {
                self.result.ty(id) == Ty::Error && self.result.ty(base) != Ty::Error
            })
        };
        if self.body.types.iter().any(is_circular) && !decl.header(db).is_broken {
            self.report(cyclic_type(db, decl, &CycleError::Cycle(vec![decl])));
        }
    }

    fn lower_unrecorded(&mut self, id: TypeId, decorators: &[ExprId]) -> Ty<'db> {
        let db = self.db;
        match &self.body[id] {
            TypeExpr::Missing => Ty::Error,
            TypeExpr::Null => Ty::Null,
            TypeExpr::Bool(value) => Ty::new(db, Kind::BoolLiteral(*value)),
            TypeExpr::Int(value) => Ty::new(db, Kind::IntLiteral(*value)),
            TypeExpr::Str(text) => Ty::string_literal(db, text.clone()),
            TypeExpr::Interpolation => self.error(
                codes::TYPE_NOT_LITERAL,
                id,
                "A string in a type cannot contain `${...}`.",
            ),
            TypeExpr::Name(name) => self.lower_name(id, name),
            TypeExpr::Member { .. }
            | TypeExpr::Rest(_)
            | TypeExpr::Items(_)
            | TypeExpr::Index { .. } => self.lower_access(id),
            TypeExpr::Generic { .. } => match self.lower_generic(id) {
                Ty::Error => Ty::Error,
                body => {
                    let message = "The whole body of a resource is not a type. Pick a part, such \
                                   as `.properties`.";
                    self.error(codes::WHOLE_RESOURCE_AS_TYPE, id, message);
                    body
                }
            },
            TypeExpr::Resource(name) => self.lower_resource(id, *name),
            TypeExpr::Object(members) => self.lower_object(members),
            TypeExpr::Tuple(members) => Ty::new(
                db,
                Kind::Tuple(
                    members
                        .iter()
                        .map(|it| self.lower_member(it.ty, &it.decorators))
                        .collect(),
                ),
            ),
            TypeExpr::Array(item) => Ty::array_of(db, self.lower_item(*item)),
            TypeExpr::Nullable(base) => self.lower(*base, decorators).or_null(db),
            TypeExpr::NonNull(base) => self.lower(*base, decorators).non_null(db),
            TypeExpr::Unary { op, operand } => match (op, self.lower(*operand, &[]).kind(db)) {
                (_, Kind::Error) => Ty::Error,
                (UnaryOp::Not, Kind::BoolLiteral(value)) => Ty::new(db, Kind::BoolLiteral(!value)),
                (UnaryOp::Minus, Kind::IntLiteral(value)) => {
                    Ty::new(db, Kind::IntLiteral(value.saturating_neg()))
                }
                _ => self.error(
                    codes::TYPE_NOT_LITERAL,
                    id,
                    "In a type, `!` needs `true` or `false`, and `-` needs a number.",
                ),
            },
            TypeExpr::Union(members) => self.lower_union(id, members, decorators, false),
        }
    }

    fn lower_name(&mut self, id: TypeId, name: &Name) -> Ty<'db> {
        let db = self.db;
        let is_a_value = || format!("`{name}` is a value, but a type is needed here.");
        let is_a_namespace =
            || format!("`{name}` is a namespace. Name a type in it, as in `{name}.someType`.");
        let Some(target) = self.bindings.ty(id) else {
            return match name.as_str() {
                "sys" | "az" => self.error(codes::NAMESPACE_AS_TYPE, id, is_a_namespace()),
                _ => self
                    .built_in(id, name)
                    .unwrap_or_else(|| self.report_unknown_type(id, name)),
            };
        };
        match target.kind(db) {
            DeclKind::Type => match declared_type(db, target) {
                Ty::Error
                    if self.decl.kind(db) != DeclKind::Type && !target.header(db).is_broken =>
                {
                    self.error(
                        codes::INVALID_REFERENCE,
                        id,
                        format!("The type `{name}` has an error, so it cannot be used yet."),
                    )
                }
                ty => ty,
            },
            DeclKind::ImportedName => match imported(db, target) {
                Some(export) if export.kind == DeclKind::Type => exported_type(db, export),
                Some(_) => self.error(codes::VALUE_AS_TYPE, id, is_a_value()),
                None => self.error(
                    codes::VALUE_AS_TYPE,
                    id,
                    format!("`{name}` could not be imported, so it cannot be used yet."),
                ),
            },
            DeclKind::ImportedAll | DeclKind::Extension => {
                self.error(codes::NAMESPACE_AS_TYPE, id, is_a_namespace())
            }
            _ => self.error(codes::VALUE_AS_TYPE, id, is_a_value()),
        }
    }

    /// The name at `id`, if it is that of a type which must contain itself.
    pub(super) fn cyclic_name(&self, id: TypeId) -> Option<&'db Name> {
        let target = self.bindings.ty(id)?;
        let is_cyclic = matches!(cycle_error(self.db, target), Some(CycleError::Cycle(_)));
        (is_cyclic && self.decl.kind(self.db) == DeclKind::Type).then(|| target.name(self.db))
    }

    pub(super) fn built_in(&mut self, id: TypeId, name: &str) -> Option<Ty<'db>> {
        Some(match name {
            "any" => Ty::Any,
            "array" => Ty::Array,
            "bool" => Ty::Bool,
            "int" => Ty::Int,
            "object" => Ty::Object,
            "string" => Ty::String,
            "resourceInput" | "resourceOutput" => self.error(
                codes::MISSING_TYPE_ARGUMENT,
                id,
                format!(
                    "`{name}` needs a resource type, as in `{name}<'type@version'>.properties`."
                ),
            ),
            _ => return None,
        })
    }

    pub(super) fn report_unknown_type(&mut self, id: TypeId, name: &Name) -> Ty<'db> {
        let (db, file) = (self.db, self.decl.file(self.db));
        let is_type =
            |decl: &Decl<'db>| matches!(decl.kind(db), DeclKind::Type | DeclKind::ImportedName);
        let declared = symbols(db, file)
            .globals()
            .filter(is_type)
            .map(|decl| decl.name(db).as_str());
        let is_searched = self.budget.try_search_names(declarations(db, file).len());
        let guess = if is_searched {
            closest(name, declared.chain(BUILT_IN_TYPES))
        } else {
            None
        };
        let hint = if guess.is_some() {
            ""
        } else {
            " Declare it with `type`, or import it."
        };
        let finding = Finding::new(
            codes::UNKNOWN_TYPE,
            self.decl.at(id),
            format!("There is no type called `{name}`.{hint}"),
        );
        self.report(finding.suggesting(guess));
        Ty::Error
    }

    fn lower_object(&mut self, members: &[TypeMember]) -> Ty<'db> {
        let mut properties: Vec<Property<'db>> = Vec::with_capacity(members.len());
        let mut rest = Rest::Unlisted;
        for member in members {
            let ty = self.lower_member(member.ty, &member.decorators);
            match &member.name {
                Some(name) => properties.push(Property {
                    description: description(self.body, &member.decorators).cloned(),
                    origin: Some(Origin::Bicep(self.decl.at(name.span))),
                    ..Property::new(
                        name.text.clone(),
                        ty,
                        required_flag(self.body, Some(member.ty)),
                    )
                }),
                None => rest = Rest::Typed(ty),
            }
        }
        Object::new(properties, rest).intern(self.db)
    }

    /// Only the items of an array may mix types, as in `('a' | 1)[]`.
    fn lower_item(&mut self, id: TypeId) -> Ty<'db> {
        match &self.body[id] {
            TypeExpr::Union(members) if !self.defers_members => {
                let ty = self.lower_union(id, members, &[], true);
                self.record(id, ty)
            }
            _ => self.lower_member(id, &[]),
        }
    }

    fn lower_member(&mut self, id: TypeId, decorators: &[ExprId]) -> Ty<'db> {
        if self.defers_members {
            Ty::deferred(self.db, DeferredSource::Member(self.decl, id))
        } else {
            self.lower_decorated(id, decorators)
        }
    }

    fn lower_decorated(&mut self, id: TypeId, decorators: &[ExprId]) -> Ty<'db> {
        constrained(self.db, self.body, decorators, self.lower(id, decorators))
    }
}

/// The result of `declared_type` if it ends up depending on itself.
fn circular<'db>(_db: &'db dyn Db, _id: salsa::Id, _decl: Decl<'db>) -> Ty<'db> {
    Ty::Error
}

fn cyclic_type<'db>(
    db: &'db dyn Db,
    decl: Decl<'db>,
    cycle_error: &CycleError<'db>,
) -> Finding<'db> {
    const WAY_OUT: &str =
        "so no value could ever be complete. Make a property on the way nullable with `?`.";
    let place = decl.at(Anchor::Name);
    match cycle_error {
        CycleError::Cycle(members) if members.len() == 1 => Finding::new(
            codes::RECURSIVE_TYPE,
            place,
            format!("`{}` must contain itself, {WAY_OUT}", decl.name(db)),
        ),
        CycleError::Cycle(members) => {
            let names = super::list(members.iter().map(|member| member.name(db)));
            Finding::new(
                codes::TYPE_CYCLE,
                place,
                format!("{names} must contain each other, {WAY_OUT}"),
            )
        }
        CycleError::TooDeep => Finding::too_deep(place),
    }
}

//! From type expressions and their decorators to the schemas of parameters, outputs and
//! `definitions`.
//!
//! A schema follows the type as it is written, not as it was inferred, so that a named type stays a
//! `$ref` (see `type_paths`). An open enum is the exception: it is written out from its inferred
//! type, with its values as suggestions in `metadata`, because the definition that it names may
//! have `allowedValues`.

use serde_json::Value;

use super::type_paths::TypeSource;
use super::{DeclContext, Lowering};
use crate::arm::{Expression, Object, object};
use crate::builtins::{Layout, bicep_text};
use crate::config::config;
use crate::db::Db;
use crate::hir::{Decl, DeclKind, Expr, ExprId, TypeExpr, TypeId, TypeMember};
use crate::resolve::bindings;
use crate::template::{DERIVED_KEY, SUGGESTIONS_KEY, escape_pointer, field};
use crate::types::{Kind, Ty, annotations, constrained};

impl<'db> Lowering<'db> {
    pub(super) fn declared_schema(&mut self, context: &DeclContext<'db>) -> Object {
        let Some(ty) = context.body.annotation else {
            return Object::default();
        };
        if let TypeExpr::Resource(_) = context.body[ty] {
            return self.resource_schema(context, ty);
        }
        self.decorated(context.decl, ty, &context.body.decorators)
    }

    pub(super) fn schema(&mut self, decl: Decl<'db>, id: TypeId) -> Object {
        self.within_limits(decl.at(id), |lowering| lowering.written_schema(decl, id))
    }

    /// Applies `@metadata` and `@description`.
    pub(super) fn add_metadata(
        &mut self,
        decl: Decl<'db>,
        decorators: &[ExprId],
        owner: &mut Object,
    ) {
        let body = decl.body(self.db);
        let mut argument = |name: &str| {
            let argument = *body.find_decorator(decorators, name)?.1.args.first()?;
            Some(self.expression(&DeclContext::of(self.db, decl), argument))
        };
        if let Some(metadata) = argument("metadata") {
            if owner.get("metadata").is_none() {
                owner.push("metadata", Object::default());
            }
            for (key, value) in metadata.into_object().0 {
                owner.annotate(
                    key.as_str()
                        .or(key.as_lookup().map(|(_, it)| it))
                        .unwrap_or_default(),
                    value,
                );
            }
        }
        if let Some(description) = argument("description") {
            owner.annotate(
                "description",
                unindented(description.as_str().unwrap_or_default()).as_str(),
            );
        }
    }

    /// Whether an array of this item type lists its `allowedValues` and has no `items`.
    pub(super) fn lists_items(&self, decl: Decl<'db>, item: TypeId) -> bool {
        let db = self.db;
        let is_listed = |ty: &Ty<'db>| ty.is_literal(db);
        let written = &decl.body(db)[item];
        !matches!(
            written,
            TypeExpr::Name(_) | TypeExpr::Nullable(_) | TypeExpr::NonNull(_)
        ) && written.accessed().is_none()
            && annotations(db, decl)
                .ty(item)
                .members(db)
                .iter()
                .all(is_listed)
    }

    /// The schema of the type `id`, with `decorators` applied.
    fn decorated(&mut self, decl: Decl<'db>, id: TypeId, decorators: &[ExprId]) -> Object {
        let (db, body) = (self.db, decl.body(self.db));
        let mut schema = self.schema(decl, id);
        for &decorator in decorators {
            let Expr::Call(call) = &body[decorator] else {
                continue;
            };
            match (call.name.text.as_str(), &*call.args) {
                // Official quirk: `@sys.allowed` may stand on a type's member, and is ignored.
                ("allowed", _)
                    if body.annotation != Some(id) || decl.kind(db) != DeclKind::Param => {}
                (
                    name @ ("minLength" | "maxLength" | "minValue" | "maxValue" | "allowed"),
                    &[argument],
                ) => {
                    let key = if name == "allowed" {
                        "allowedValues"
                    } else {
                        name
                    };
                    schema.set(key, self.expression(&DeclContext::of(db, decl), argument));
                }
                ("secure", _) => match schema.get("type").and_then(Expression::as_str) {
                    Some("string") => schema.set("type", "securestring"),
                    Some("object") => schema.set("type", "secureObject"),
                    _ => _ = self.unsupported(decl.at(decorator), "`@secure` on this type"),
                },
                ("sealed", _) => schema.set("additionalProperties", false),
                _ => {}
            }
        }
        self.add_suggestions(decl, id, decorators, &mut schema);
        self.add_validation(decl, decorators, &mut schema);
        self.add_metadata(decl, decorators, &mut schema);
        schema
    }

    /// Applies the decorators that make an open enum, whose values are suggested and not enforced.
    fn add_suggestions(
        &mut self,
        decl: Decl<'db>,
        id: TypeId,
        decorators: &[ExprId],
        schema: &mut Object,
    ) {
        let (db, body) = (self.db, decl.body(self.db));
        let has_decorator = |name: &str| body.find_decorator(decorators, name).is_some();
        if !["recommended", "recommend", "openEnum"]
            .into_iter()
            .any(has_decorator)
        {
            return;
        }
        let open = constrained(db, body, decorators, annotations(db, decl).ty(id));
        if mentions(schema, &["$ref", "allowedValues", SUGGESTIONS_KEY]) {
            if may_hide_validation(db, decl, schema) {
                let what = "suggestions for a named type while `@validate` is enabled";
                self.unsupported(decl.at(id), what);
            }
            *schema = open_schema(db, open);
        }
        suggest(db, open, schema);
    }

    /// Applies `@validate`, as a list of its lambda and its message.
    fn add_validation(&mut self, decl: Decl<'db>, decorators: &[ExprId], schema: &mut Object) {
        let (db, body) = (self.db, decl.body(self.db));
        for &decorator in decorators {
            let Some((_, call)) = body.find_decorator(&[decorator], "validate") else {
                continue;
            };
            if schema.get("validate").is_some() {
                self.unsupported(decl.at(decorator), "two `@validate` on one value");
            }
            let arguments: Vec<_> = call
                .args
                .iter()
                .map(|&it| self.expression(&DeclContext::of(db, decl), it))
                .collect();
            schema.set("validate", arguments);
        }
    }

    fn written_schema(&mut self, decl: Decl<'db>, id: TypeId) -> Object {
        let (db, body) = (self.db, decl.body(self.db));
        let ty = || annotations(db, decl).ty(id);
        let is_built_in = |name: TypeId| {
            matches!(body[name], TypeExpr::Name(_)) && bindings(db, decl).ty(name).is_none()
        };
        match &body[id] {
            TypeExpr::Name(_) if is_built_in(id) => typed(db, ty()),
            TypeExpr::Member { base, .. } if is_built_in(*base) => typed(db, ty()),
            TypeExpr::Nullable(base) | TypeExpr::NonNull(base) => {
                let mut schema = self.schema(decl, *base);
                schema.set("nullable", matches!(body[id], TypeExpr::Nullable(_)));
                schema
            }
            TypeExpr::Object(members) => self.object_schema(decl, members),
            TypeExpr::Tuple(items) => {
                let items: Vec<Expression> = items
                    .iter()
                    .map(|it| self.member_schema(decl, it))
                    .collect();
                Object::from_iter([
                    ("type", "array".into()),
                    ("prefixItems", items.into()),
                    ("items", false.into()),
                ])
            }
            TypeExpr::Array(item) => self.array_schema(decl, *item, ty()),
            TypeExpr::Union(_) if matches!(ty().non_null(db).kind(db), Kind::Tagged(_)) => {
                self.tagged_schema(decl, id)
            }
            TypeExpr::Union(_) if is_open(db, ty()) => {
                let mut schema = open_schema(db, ty());
                suggest(db, ty(), &mut schema);
                schema
            }
            TypeExpr::Union(_)
            | TypeExpr::Str(_)
            | TypeExpr::Int(_)
            | TypeExpr::Bool(_)
            | TypeExpr::Unary { .. } => {
                let mut schema = typed(db, ty());
                schema.push("allowedValues", allowed_values(db, ty().non_null(db)));
                if ty().is_nullable(db) {
                    schema.push("nullable", true);
                }
                schema
            }
            _ => self.referring_schema(decl, id),
        }
    }

    fn member_schema(&mut self, decl: Decl<'db>, member: &TypeMember) -> Expression {
        self.decorated(decl, member.ty, &member.decorators).into()
    }

    fn object_schema(&mut self, decl: Decl<'db>, members: &[TypeMember]) -> Object {
        let (mut properties, mut rest) = (Object::default(), None);
        for member in members {
            match &member.name {
                Some(name) => properties.push(&name.text, self.member_schema(decl, member)),
                None => rest = Some(("additionalProperties", self.member_schema(decl, member))),
            }
        }
        [("type", "object".into()), ("properties", properties.into())]
            .into_iter()
            .chain(rest)
            .collect()
    }

    fn array_schema(&mut self, decl: Decl<'db>, item: TypeId, whole: Ty<'db>) -> Object {
        let (db, item_type) = (self.db, annotations(self.db, decl).ty(item));
        let mut schema = typed(db, Ty::Array);
        if self.lists_items(decl, item) {
            schema.push("allowedValues", allowed_values(db, item_type));
        } else if matches!(decl.body(db)[item], TypeExpr::Union(_)) && is_open(db, item_type) {
            schema = open_schema(db, whole);
            suggest(db, whole, &mut schema);
        } else {
            schema.push("items", self.schema(decl, item));
        }
        schema
    }

    fn tagged_schema(&mut self, decl: Decl<'db>, id: TypeId) -> Object {
        let (db, ty) = (self.db, annotations(self.db, decl).ty(id));
        let Kind::Tagged(tagged) = ty.non_null(db).kind(db) else {
            return Object::default();
        };
        let mut mapping = Object::default();
        self.add_variants(decl, id, &tagged.tag, &mut mapping);
        let discriminator = object([
            ("propertyName", (&tagged.tag).into()),
            ("mapping", mapping.into()),
        ]);
        Object::from_iter([("type", "object".into()), ("discriminator", discriminator)])
    }

    /// A member that is a tagged union itself gives each of its own.
    fn add_variants(&mut self, decl: Decl<'db>, id: TypeId, tag: &str, mapping: &mut Object) {
        let db = self.db;
        if let TypeExpr::Union(members) = &decl.body(db)[id] {
            let add = |&it: &TypeId| {
                self.within_limits(decl.at(it), |lowering| {
                    lowering.add_variants(decl, it, tag, mapping)
                })
            };
            return members.iter().for_each(add);
        }
        let object = annotations(db, decl).ty(id).as_object(db);
        if let Some(value) = object.and_then(|object| object.property(tag)?.ty.as_str(db)) {
            return mapping.set(value, self.schema(decl, id));
        }
        let json_variants =
            |schema: &'db Value| field(field(schema, "discriminator")?, "mapping")?.as_object();
        match self
            .locate_type(decl, id)
            .and_then(|location| self.resolved(location))
            .map(|location| location.source)
        {
            Some(TypeSource::Declared(decl, id))
                if matches!(decl.body(db)[id], TypeExpr::Union(_)) =>
            {
                self.add_variants(decl, id, tag, mapping)
            }
            Some(TypeSource::Json(file, schema)) if json_variants(schema).is_some() => {
                for (value, variant) in json_variants(schema).into_iter().flatten() {
                    mapping.set(value, self.copied_schema(file, variant));
                }
            }
            Some(TypeSource::Derived(source, is_output))
                if let Kind::Tagged(tagged) = annotations(db, decl).ty(id).kind(db) =>
            {
                for (value, variant) in &tagged.variants {
                    let source =
                        format!("{source}/discriminator/mapping/{}", escape_pointer(value));
                    mapping.set(value, derived_schema(db, *variant, &source, is_output));
                }
            }
            _ => _ = self.unsupported(decl.at(id), "this member of a tagged union"),
        }
    }

    /// A type's name, or a part of a type.
    fn referring_schema(&mut self, decl: Decl<'db>, id: TypeId) -> Object {
        let db = self.db;
        match self
            .locate_type(decl, id)
            .map(|location| (location.pointer, location.source))
        {
            Some((Some(pointer), _)) => Object::from_iter([("$ref", pointer.as_str().into())]),
            Some((None, TypeSource::Derived(source, is_output))) => {
                derived_schema(db, annotations(db, decl).ty(id), &source, is_output)
            }
            Some((None, TypeSource::Declared(owner, part))) if (owner, part) != (decl, id) => {
                let member = owner
                    .body(db)
                    .type_members()
                    .find(|member| member.ty == part);
                self.decorated(owner, part, member.map_or(&[], |member| &member.decorators))
            }
            _ => self
                .unsupported(
                    decl.at(id),
                    "this type, because a template cannot point at it",
                )
                .into_object(),
        }
    }

    /// A resource is passed as its id.
    fn resource_schema(&mut self, context: &DeclContext<'db>, id: TypeId) -> Object {
        let db = self.db;
        let types = context
            .body
            .value
            .map(|value| context.inference.ty(value).non_null(db));
        let resource = [annotations(db, context.decl).ty(id)]
            .into_iter()
            .chain(types)
            .find_map(|ty| ty.as_resource(db));
        let mut schema = typed(db, Ty::String);
        schema.annotate(
            "resourceType",
            resource
                .map(ToString::to_string)
                .unwrap_or_default()
                .as_str(),
        );
        self.add_metadata(context.decl, &context.body.decorators, &mut schema);
        schema
    }
}

/// Without the indentation that all lines after the first share, which only lays out the source.
fn unindented(text: &str) -> String {
    let indent = |line: &str| line.len() - line.trim_start_matches([' ', '\t']).len();
    let shared = text
        .lines()
        .skip(1)
        .filter(|line| !line.trim().is_empty())
        .map(indent)
        .min()
        .unwrap_or(0);
    let mut lines = text.split_inclusive('\n');
    // Official quirk: the first line keeps its indentation.
    let mut result = lines.next().unwrap_or_default().to_owned();
    result.extend(lines.map(|line| &line[indent(line).min(shared)..]));
    result
}

/// Only the `type`, which `any` lacks.
fn typed<'db>(db: &'db dyn Db, ty: Ty<'db>) -> Object {
    let name = match ty.non_null(db).base(db) {
        Some(Ty::String) => "string",
        Some(Ty::Int) => "int",
        Some(Ty::Bool) => "bool",
        Some(Ty::Array) => "array",
        Some(Ty::Object) => "object",
        _ => return Object::default(),
    };
    Object::from_iter([("type", name.into())])
}

fn derived_schema<'db>(db: &'db dyn Db, ty: Ty<'db>, source: &str, is_output: bool) -> Object {
    let mut schema = typed(db, ty);
    let output = is_output.then(|| ("output", true.into()));
    schema.annotate(
        DERIVED_KEY,
        object([("source", source.into())].into_iter().chain(output)),
    );
    schema
}

fn is_open<'db>(db: &'db dyn Db, ty: Ty<'db>) -> bool {
    ty.choices(db).is_some_and(|choices| choices.is_open)
}

/// Whether writing `schema` out from its type could lose a `@validate`, which types do not carry.
fn may_hide_validation(db: &dyn Db, decl: Decl<'_>, schema: &Object) -> bool {
    config(db, decl.file(db)).feature("userDefinedConstraints") && mentions(schema, &["$ref"])
}

/// Whether one of `words` stands anywhere in `schema`.
fn mentions(schema: &Object, words: &[&str]) -> bool {
    let is_word = |part: &Expression| part.as_str().is_some_and(|it| words.contains(&it));
    schema
        .0
        .iter()
        .any(|(key, value)| is_word(key) || value.any(&is_word))
}

/// An open enum, or an array of one, written out: what it refers to may be closed.
fn open_schema<'db>(db: &'db dyn Db, ty: Ty<'db>) -> Object {
    let members = ty.non_null(db).members(db);
    let plain = members
        .iter()
        .copied()
        .find(|member| member.choices(db).is_none())
        .unwrap_or(ty);
    let mut schema = typed(db, plain);
    if plain.is_secure(db) {
        schema.set("type", "securestring");
    }
    if let Kind::Array { item, .. } = plain.kind(db) {
        schema.push("items", open_schema(db, *item));
    }
    let (length, range) = (plain.length(db), plain.range(db));
    let limits = [
        ("minLength", length.min),
        ("maxLength", length.max),
        ("minValue", range.min),
        ("maxValue", range.max),
    ];
    schema.0.extend(
        limits
            .into_iter()
            .filter_map(|(key, limit)| Some((key.into(), limit?.into()))),
    );
    if ty.is_nullable(db) {
        schema.push("nullable", true);
    }
    schema
}

/// Lists the values of an open enum, or of the items of an array of one, in `metadata`.
fn suggest<'db>(db: &'db dyn Db, ty: Ty<'db>, schema: &mut Object) {
    let choices = ty
        .non_null(db)
        .item(db)
        .unwrap_or(ty)
        .choices(db)
        .into_iter()
        .flat_map(|choices| choices.values);
    let values: Vec<Expression> = choices
        .filter_map(|it| it.constant(db))
        .map(|value| (&value).into())
        .collect();
    schema.annotate(SUGGESTIONS_KEY, values);
}

/// The values of a union of literals.
fn allowed_values<'db>(db: &'db dyn Db, ty: Ty<'db>) -> Vec<Expression> {
    let mut values: Vec<Value> = ty
        .members(db)
        .iter()
        .filter_map(|member| member.constant(db))
        .collect();
    // Official quirk: they are sorted by their spelling in Bicep.
    values.sort_by_cached_key(spelling);
    values.dedup();
    values.iter().map(Expression::from).collect()
}

fn spelling(value: &Value) -> String {
    match value {
        // Official quirk: an empty object is spelt with a space, so it comes before the others.
        Value::Object(members) if members.is_empty() => "{ }".to_owned(),
        _ => bicep_text(value, Layout::OneLine),
    }
}

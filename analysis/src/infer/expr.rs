//! The entry point for inferring an expression, and the rules for literals, lambdas and loops.
//!
//! Literals get the most exact type: `[1, 'a']` is a tuple of two literal types.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use tricep_codes as codes;

use super::{Checker, position, type_of};
use crate::finding::Origin;
use crate::hir::{Entry, Expr, ExprId, LocalId, Name};
use crate::limits;
use crate::types::{Bounds, Flags, Kind, Object, Property, Rest, StringType, Ty};

/// What is known of an object literal from the entries inferred so far.
#[derive(Default)]
struct ObjectLiteral<'db> {
    properties: IndexMap<Name, Property<'db>, FxBuildHasher>,
    /// The types of the values whose names are not known: computed keys and open spreads.
    unnamed: Vec<Ty<'db>>,
    has_error: bool,
}

impl<'db> Checker<'db> {
    /// Infers and records the type of `expr`. `expected` is recorded for the editor and handed on
    /// to the parts of `expr`; it never changes the result.
    pub(super) fn infer_expr(&mut self, expr: ExprId, expected: Ty<'db>) -> Ty<'db> {
        self.result.expected[position(expr)] = expected;
        let expected = self.pay_for_expectation(expr, expected);
        let ty = self.infer_by_kind(expr, expected);
        self.record_type(expr, ty)
    }

    pub(super) fn record_type(&mut self, expr: ExprId, ty: Ty<'db>) -> Ty<'db> {
        let ty = self.pay_for_use(expr, ty.resolved(self.db));
        self.result.types[position(expr)] = ty;
        ty
    }

    /// Whether `ty` can be a condition. Reports it if not.
    pub(super) fn check_condition(&mut self, condition: ExprId, ty: Ty<'db>) -> bool {
        let fits = ty.non_null(self.db).fits(self.db, Ty::Bool);
        if fits {
            self.warn_if_nullable(condition, ty, Ty::Bool);
        } else {
            self.error(
                codes::CONDITION_NOT_BOOLEAN,
                condition,
                format!(
                    "A condition must be `bool`, but this is `{}`.",
                    self.display_redacted(ty)
                ),
            );
        }
        fits
    }

    /// A lambda whose parameters have these types; any further ones are `any`.
    pub(super) fn infer_lambda(
        &mut self,
        expr: ExprId,
        given: &[Ty<'db>],
        expected: Ty<'db>,
    ) -> Ty<'db> {
        let Expr::Lambda { ref params, body } = self.body[expr] else {
            return self.infer_expr(expr, Ty::Any);
        };
        for (index, &param) in params.iter().enumerate() {
            self.result.locals[position(param)] = given.get(index).copied().unwrap_or(Ty::Any);
        }
        let ty = match self.infer_expr(body, expected) {
            Ty::Error => Ty::Error,
            returns => Ty::new(
                self.db,
                Kind::Lambda {
                    arity: params.len(),
                    returns,
                },
            ),
        };
        self.record_type(expr, ty)
    }

    fn infer_by_kind(&mut self, expr: ExprId, expected: Ty<'db>) -> Ty<'db> {
        let db = self.db;
        match self.body[expr] {
            Expr::Missing => Ty::Error,
            Expr::Null => Ty::Null,
            Expr::Bool(value) => Ty::new(db, Kind::BoolLiteral(value)),
            Expr::Int(value) => Ty::new(db, Kind::IntLiteral(value)),
            Expr::Str(ref text) => Ty::string_literal(db, text.clone()),
            Expr::Interpolation {
                ref segments,
                ref holes,
            } => self.infer_interpolation(segments, holes),
            Expr::Array(ref items) => self.infer_array(items, expected),
            Expr::Spread(operand) => self.infer_expr(operand, expected),
            Expr::Object(ref entries) => self.infer_object(expr, entries, expected),
            Expr::Name(ref name) => self.infer_name(expr, name),
            Expr::Local(local) => self.result.local(local),
            Expr::Member { .. } | Expr::Index { .. } => self.infer_access(expr),
            Expr::Child { base, ref name } => self.infer_child(expr, base, name),
            Expr::Call(ref call) => self.infer_call(expr, call, expected),
            Expr::NonNull(operand) => self.infer_expr(operand, expected).non_null(db),
            Expr::Unary { op, operand } => self.infer_unary(expr, op, operand),
            Expr::Binary { op, left, right } => self.infer_binary(expr, op, left, right, expected),
            Expr::Ternary {
                condition,
                then,
                otherwise,
            } => self.infer_ternary(condition, then, otherwise, expected),
            Expr::Lambda { .. } => self.infer_lambda(expr, &[], Ty::Any),
            Expr::For {
                item,
                index,
                iterable,
                body,
            } => self.infer_loop(item, index, iterable, body, expected),
            Expr::If { condition, body } => {
                let ty = self.infer_expr(condition, Ty::Bool);
                self.check_condition(condition, ty);
                self.infer_expr(body, expected)
            }
        }
    }

    fn infer_interpolation(&mut self, segments: &[Name], holes: &[ExprId]) -> Ty<'db> {
        let db = self.db;
        let types: Vec<Ty<'db>> = holes
            .iter()
            .map(|&hole| self.infer_expr(hole, Ty::Any))
            .collect();
        if types.contains(&Ty::Error) {
            return if self.is_broken {
                Ty::String
            } else {
                Ty::Error
            };
        }
        let folded = self.fold_interpolation(segments, &types);
        let fixed: usize = segments
            .iter()
            .map(|segment| segment.encode_utf16().count())
            .sum();
        let length = types
            .iter()
            .fold(Bounds::exactly(fixed as i64), |sum, &ty| {
                sum.joined(self.printed_length(ty))
            });
        // A minimum of 0 says nothing, and would cause warnings that the text may be too short.
        let length = Bounds {
            min: length.min.filter(|&min| min != 0),
            ..length
        };
        let secure = types.iter().any(|ty| ty.is_secure(db));
        if let Some(text) = folded {
            return Ty::string_literal(db, text);
        }
        let text = StringType {
            length,
            secure,
            ..StringType::default()
        };
        self.propagate_loose(&types, Ty::new(db, Kind::String(text)))
    }

    /// The text of an interpolated string, if every hole is a known string or integer.
    fn fold_interpolation(&mut self, segments: &[Name], holes: &[Ty<'db>]) -> Option<String> {
        let mut text = segments[0].to_string();
        for (hole, segment) in holes.iter().zip(&segments[1..]) {
            match hole.kind(self.db) {
                Kind::StringLiteral(part) if text.len() + part.len() <= limits::FOLDED_SIZE => {
                    self.pay_for_text(part);
                    text.push_str(part);
                }
                Kind::IntLiteral(number) => text.push_str(&number.to_string()),
                _ => return None,
            }
            text.push_str(segment);
        }
        Some(text)
    }

    fn infer_array(&mut self, items: &[ExprId], expected: Ty<'db>) -> Ty<'db> {
        let db = self.db;
        let expected = expected.non_null(db);
        let expected_item = self.expected_item(expected);
        let mut types: Vec<Ty<'db>> = Vec::with_capacity(items.len());
        let mut is_tuple = true;
        for &item in items {
            if let Expr::Spread(_) = self.body[item] {
                let spread = self.infer_expr(item, expected);
                if let Kind::Tuple(inner) = spread.kind(db)
                    && types.len() + inner.len() <= limits::SPREAD_ITEMS
                {
                    types.extend(inner);
                    continue;
                }
                is_tuple = false;
                let item_type = self.item_of(spread);
                types.push(
                    item_type
                        .unwrap_or_else(|| self.report_invalid_spread(item, spread, "an array")),
                );
            } else if let Kind::Tuple(wanted) = expected.kind(db) {
                types.push(
                    self.infer_expr(item, wanted.get(types.len()).copied().unwrap_or(Ty::Any)),
                );
            } else {
                types.push(self.infer_expr(item, expected_item));
            }
        }
        if types.contains(&Ty::Error) && !self.is_broken {
            return Ty::Error;
        }
        if is_tuple {
            return Ty::new(db, Kind::Tuple(types.into()));
        }
        Ty::array_of(db, Ty::hinted_union(db, types))
    }

    fn infer_object(&mut self, expr: ExprId, entries: &[Entry], expected: Ty<'db>) -> Ty<'db> {
        let db = self.db;
        let expected = self.expected_variant(expr, expected.hint_or_self(db).non_null(db));
        self.result.expected[position(expr)] = expected;
        let mut literal = ObjectLiteral::default();
        for entry in entries {
            match *entry {
                Entry::Property { key, value, .. } => {
                    self.add_property(&mut literal, expr, key, value, expected)
                }
                Entry::Spread(operand) => self.add_spread(&mut literal, operand, expected),
            }
        }
        if literal.has_error && !self.is_broken {
            return Ty::Error;
        }
        let rest = if literal.unnamed.is_empty() {
            Rest::Closed
        } else {
            Rest::Typed(Ty::union(db, literal.unnamed))
        };
        Object::new(literal.properties.into_values().collect(), rest).intern(db)
    }

    /// Infers the entry `key: value` of the literal `object`, of which `expected` is expected.
    fn add_property(
        &mut self,
        literal: &mut ObjectLiteral<'db>,
        object: ExprId,
        key: ExprId,
        value: ExprId,
        expected: Ty<'db>,
    ) {
        let (db, body) = (self.db, self.body);
        self.record_type(key, Ty::String);
        let name = body
            .string(key)
            .or_else(|| self.infer_expr(key, Ty::Any).as_str(db));
        let ty = self.infer_expr(value, self.expected_property(expected, name));
        literal.has_error |= ty == Ty::Error || self.result.ty(key) == Ty::Error;
        let Some(name) = name else {
            literal.unnamed.push(ty);
            return;
        };
        if literal.properties.contains_key(name) {
            // Overriding a spread is fine. Writing a key twice is an error, which `checks` reports.
            let mut same_keys = body.properties(object).filter(|(other, ..)| *other == name);
            literal.has_error |= same_keys.nth(1).is_some();
        }
        let property = Property {
            origin: Some(Origin::Bicep(self.decl.at(key))),
            ..Property::new(name.clone(), ty, Flags::REQUIRED)
        };
        literal.properties.insert(name.clone(), property);
    }

    fn add_spread(&mut self, literal: &mut ObjectLiteral<'db>, operand: ExprId, expected: Ty<'db>) {
        let db = self.db;
        let mut spread = self.infer_expr(operand, expected);
        if !spread.fits(db, Ty::Object) {
            spread = self.report_invalid_spread(operand, spread, "an object");
        }
        self.budget.spend(spread.copy_cost(db));
        literal.has_error |= spread == Ty::Error;
        let Some(object) = spread.as_object(db) else {
            literal.unnamed.push(Ty::Any);
            return;
        };
        let copies = object
            .properties()
            .iter()
            .map(|it| (it.name.clone(), it.clone()));
        literal.properties.extend(copies);
        match object.rest {
            Rest::Closed => {}
            Rest::Unlisted => literal.unnamed.push(Ty::Any),
            Rest::Typed(rest) => literal.unnamed.push(rest),
        }
    }

    fn infer_loop(
        &mut self,
        item: LocalId,
        index: Option<LocalId>,
        iterable: ExprId,
        body: ExprId,
        expected: Ty<'db>,
    ) -> Ty<'db> {
        let db = self.db;
        let mut source = self.infer_expr(iterable, Ty::Any);
        if source.is_nullable(db) && source.non_null(db).item(db).is_some() {
            self.warn_if_nullable(iterable, source, Ty::Array);
            source = source.non_null(db);
        }
        let item_type = source.item(db).unwrap_or_else(|| {
            self.error(
                codes::LOOP_OVER_NON_ARRAY,
                iterable,
                format!(
                    "A loop runs over an array, but this is `{}`.",
                    self.display_redacted(source)
                ),
            )
        });
        self.result.locals[position(item)] = self.iteration_item(source).unwrap_or(item_type);
        if let Some(index) = index {
            let last = source
                .length(db)
                .max
                .filter(|&length| length > 0)
                .map(|length| length - 1);
            self.result.locals[position(index)] = Ty::int_in(
                db,
                Bounds {
                    min: Some(0),
                    max: last,
                },
            );
        }
        match self.infer_expr(body, self.expected_item(expected)) {
            ty if (ty == Ty::Error || item_type == Ty::Error) && !self.is_broken => Ty::Error,
            ty => Ty::array_of(db, ty),
        }
    }

    /// The type of the variable of a loop or lambda over `array`. For `[]` it is `any`.
    pub(super) fn iteration_item(&self, array: Ty<'db>) -> Option<Ty<'db>> {
        match self.item_of(array)? {
            Ty::Never => Some(Ty::Any),
            item => Some(item),
        }
    }

    /// The type of any item, as loops, spreads and functions see it.
    pub(super) fn item_of(&self, array: Ty<'db>) -> Option<Ty<'db>> {
        let item = array.item(self.db)?;
        // Official quirk: the items of a union of arrays, as in `list ?? []`, are `any`.
        if matches!(array.kind(self.db), Kind::Union(_)) {
            return Some(item.as_hint(self.db));
        }
        Some(item)
    }

    fn report_invalid_spread(&mut self, at: ExprId, ty: Ty<'db>, wanted: &str) -> Ty<'db> {
        self.error(
            codes::INVALID_SPREAD,
            at,
            format!(
                "Only {wanted} can be spread here, but this is `{}`.",
                self.display_redacted(ty)
            ),
        )
    }

    pub(super) fn expected_item(&self, expected: Ty<'db>) -> Ty<'db> {
        expected.non_null(self.db).item(self.db).unwrap_or(Ty::Any)
    }

    fn expected_property(&self, expected: Ty<'db>, name: Option<&Name>) -> Ty<'db> {
        let db = self.db;
        match (expected.kind(db), name) {
            (Kind::Any, _) => Ty::Any,
            (Kind::Tagged(tagged), Some(name)) if *name == tagged.tag => tagged.tag_property(db).ty,
            _ => match name.and_then(|name| expected.property(db, name)) {
                Some(property) => property.ty,
                None => expected
                    .as_object(db)
                    .and_then(|object| object.rest.ty())
                    .unwrap_or(Ty::Any),
            },
        }
    }

    /// The variant that the literal `object` picks by its tag, or else `expected` itself.
    fn expected_variant(&mut self, object: ExprId, expected: Ty<'db>) -> Ty<'db> {
        let db = self.db;
        let Kind::Tagged(tagged) = expected.kind(db) else {
            return expected;
        };
        let tag = self.body.property(object, &tagged.tag).and_then(|value| {
            match self.bindings.value(value) {
                Some(target) => type_of(db, target).as_str(db),
                None => self.body.string(value),
            }
        });
        let Some(variant) = tag.and_then(|tag| tagged.variant(db, tag)?.as_object(db)) else {
            return expected;
        };
        // The tag itself still accepts the value of any variant.
        let widened = |it: &Property<'db>| {
            if it.name == tagged.tag {
                tagged.tag_property(db)
            } else {
                it.clone()
            }
        };
        variant
            .with_properties(variant.properties().iter().map(widened).collect())
            .intern(db)
    }
}

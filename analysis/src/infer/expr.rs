//! The type of each expression, and of literals and loops in particular.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use tricep_codes as codes;

use super::{Checker, position, type_of};
use crate::finding::Origin;
use crate::hir::{Entry, Expr, ExprId, LocalId, Name};
use crate::limits;
use crate::types::{Bounds, Flags, Kind, Object, Property, Rest, Text, Ty};

impl<'db> Checker<'db> {
    /// `expected` is only recorded and handed inward; it never changes the result.
    pub(super) fn expr(&mut self, expr: ExprId, expected: Ty<'db>) -> Ty<'db> {
        self.result.expected[position(expr)] = expected;
        let expected = self.pay_for_expectation(expr, expected);
        let ty = self.compute(expr, expected);
        self.record(expr, ty)
    }

    pub(super) fn record(&mut self, expr: ExprId, ty: Ty<'db>) -> Ty<'db> {
        let ty = self.pay_for_use(expr, ty.forced(self.db));
        self.result.types[position(expr)] = ty;
        ty
    }

    pub(super) fn condition(&mut self, condition: ExprId, ty: Ty<'db>) -> bool {
        let fits = ty.non_null(self.db).fits(self.db, Ty::Bool);
        if fits {
            self.maybe_null(condition, ty, Ty::Bool);
        } else {
            self.error(
                codes::CONDITION_NOT_BOOLEAN,
                condition,
                format!(
                    "A condition must be `bool`, but this is `{}`.",
                    self.shown(ty)
                ),
            );
        }
        fits
    }

    /// A lambda whose parameters have these types; any further ones are `any`.
    pub(super) fn lambda(&mut self, expr: ExprId, given: &[Ty<'db>], expected: Ty<'db>) -> Ty<'db> {
        let Expr::Lambda { ref params, body } = self.body[expr] else {
            return self.expr(expr, Ty::Any);
        };
        for (index, &param) in params.iter().enumerate() {
            self.result.locals[position(param)] = given.get(index).copied().unwrap_or(Ty::Any);
        }
        let ty = match self.expr(body, expected) {
            Ty::Error => Ty::Error,
            returns => Ty::new(
                self.db,
                Kind::Lambda {
                    arity: params.len(),
                    returns,
                },
            ),
        };
        self.record(expr, ty)
    }

    fn compute(&mut self, expr: ExprId, expected: Ty<'db>) -> Ty<'db> {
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
            } => self.interpolation(segments, holes),
            Expr::Array(ref items) => self.array(items, expected),
            Expr::Spread(operand) => self.expr(operand, expected),
            Expr::Object(ref entries) => self.object(expr, entries, expected),
            Expr::Name(ref name) => self.name(expr, name),
            Expr::Local(local) => self.result.local(local),
            Expr::Member { .. } | Expr::Index { .. } => self.access(expr),
            Expr::Child { base, ref name } => self.child(expr, base, name),
            Expr::Call(ref call) => self.call(expr, call, expected),
            Expr::NonNull(operand) => self.expr(operand, expected).non_null(db),
            Expr::Unary { op, operand } => self.unary(expr, op, operand),
            Expr::Binary { op, left, right } => self.binary(expr, op, left, right, expected),
            Expr::Ternary {
                condition,
                then,
                otherwise,
            } => self.ternary(condition, then, otherwise, expected),
            Expr::Lambda { .. } => self.lambda(expr, &[], Ty::Any),
            Expr::For {
                item,
                index,
                iterable,
                body,
            } => self.for_loop(item, index, iterable, body, expected),
            Expr::If { condition, body } => {
                let ty = self.expr(condition, Ty::Bool);
                self.condition(condition, ty);
                self.expr(body, expected)
            }
        }
    }

    fn interpolation(&mut self, segments: &[Name], holes: &[ExprId]) -> Ty<'db> {
        let db = self.db;
        let types: Vec<Ty<'db>> = holes.iter().map(|&hole| self.expr(hole, Ty::Any)).collect();
        if types.contains(&Ty::Error) {
            return if self.is_broken {
                Ty::String
            } else {
                Ty::Error
            };
        }
        let mut text = Some(segments[0].to_string());
        for (ty, segment) in types.iter().zip(&segments[1..]) {
            text = text.and_then(|text| match ty.kind(db) {
                Kind::StringLiteral(part) if text.len() + part.len() <= limits::FOLDED_SIZE => {
                    self.pay_for_text(part);
                    Some(text + part + segment)
                }
                Kind::IntLiteral(number) => Some(text + &number.to_string() + segment),
                _ => None,
            });
        }
        let fixed: usize = segments
            .iter()
            .map(|segment| segment.encode_utf16().count())
            .sum();
        let length = types
            .iter()
            .fold(Bounds::exactly(fixed as i64), |sum, &ty| {
                sum.joined(self.printed_length(ty))
            });
        let is_known = length.min != Some(0);
        let length = Bounds {
            min: length.min.filter(|_| is_known),
            ..length
        };
        let secure = types.iter().any(|ty| ty.is_secure(db));
        text.map_or_else(
            || {
                self.computed_from(
                    &types,
                    Ty::new(
                        db,
                        Kind::String(Text {
                            length,
                            secure,
                            ..Text::default()
                        }),
                    ),
                )
            },
            |text| Ty::string_literal(db, text),
        )
    }

    fn array(&mut self, items: &[ExprId], expected: Ty<'db>) -> Ty<'db> {
        let db = self.db;
        let expected = expected.non_null(db);
        let expected_item = self.expected_item(expected);
        let mut types: Vec<Ty<'db>> = Vec::with_capacity(items.len());
        let mut is_tuple = true;
        for &item in items {
            if let Expr::Spread(_) = self.body[item] {
                let spread = self.expr(item, expected);
                if let Kind::Tuple(inner) = spread.kind(db)
                    && types.len() + inner.len() <= limits::SPREAD_ITEMS
                {
                    types.extend(inner);
                    continue;
                }
                is_tuple = false;
                let item_type = self.item_of(spread);
                types.push(item_type.unwrap_or_else(|| self.bad_spread(item, spread, "an array")));
            } else if let Kind::Tuple(wanted) = expected.kind(db) {
                types.push(self.expr(item, wanted.get(types.len()).copied().unwrap_or(Ty::Any)));
            } else {
                types.push(self.expr(item, expected_item));
            }
        }
        match () {
            _ if types.contains(&Ty::Error) && !self.is_broken => Ty::Error,
            _ if is_tuple => Ty::new(db, Kind::Tuple(types.into())),
            _ => Ty::array_of(db, Ty::hinted_union(db, types)),
        }
    }

    fn object(&mut self, expr: ExprId, entries: &[Entry], expected: Ty<'db>) -> Ty<'db> {
        let db = self.db;
        let expected = self.expected_variant(expr, expected.unhinted(db).non_null(db));
        self.result.expected[position(expr)] = expected;
        let mut properties: IndexMap<Name, Property<'db>, FxBuildHasher> = IndexMap::default();
        let mut unnamed: Vec<Ty<'db>> = Vec::new();
        let mut has_error = false;
        for entry in entries {
            match *entry {
                Entry::Property { key, value, .. } => {
                    self.record(key, Ty::String);
                    let name = self
                        .body
                        .string(key)
                        .or_else(|| self.expr(key, Ty::Any).as_str(db));
                    let ty = self.expr(value, self.expected_property(expected, name));
                    has_error |= ty == Ty::Error || self.result.ty(key) == Ty::Error;
                    let Some(name) = name else {
                        unnamed.push(ty);
                        continue;
                    };
                    // `checks` reports the repeated key.
                    has_error |= properties.contains_key(name)
                        && self
                            .body
                            .properties(expr)
                            .filter(|(other, ..)| *other == name)
                            .nth(1)
                            .is_some();
                    let origin = Some(Origin::Bicep(self.decl.at(key)));
                    properties.insert(
                        name.clone(),
                        Property {
                            origin,
                            ..Property::new(name.clone(), ty, Flags::REQUIRED)
                        },
                    );
                }
                Entry::Spread(operand) => {
                    let mut spread = self.expr(operand, expected);
                    if !spread.fits(db, Ty::Object) {
                        spread = self.bad_spread(operand, spread, "an object");
                    }
                    self.budget.spend(spread.copy_cost(db));
                    has_error |= spread == Ty::Error;
                    match spread.as_object(db) {
                        Some(object) => {
                            properties.extend(
                                object
                                    .properties()
                                    .iter()
                                    .map(|it| (it.name.clone(), it.clone())),
                            );
                            unnamed.extend(if object.rest == Rest::Unlisted {
                                Some(Ty::Any)
                            } else {
                                object.rest.ty()
                            });
                        }
                        None => unnamed.push(Ty::Any),
                    }
                }
            }
        }
        if has_error && !self.is_broken {
            return Ty::Error;
        }
        let rest = if unnamed.is_empty() {
            Rest::Closed
        } else {
            Rest::Typed(Ty::union(db, unnamed))
        };
        Object::new(properties.into_values().collect(), rest).intern(db)
    }

    fn for_loop(
        &mut self,
        item: LocalId,
        index: Option<LocalId>,
        iterable: ExprId,
        body: ExprId,
        expected: Ty<'db>,
    ) -> Ty<'db> {
        let db = self.db;
        let mut source = self.expr(iterable, Ty::Any);
        if source.is_nullable(db) && source.non_null(db).item(db).is_some() {
            self.maybe_null(iterable, source, Ty::Array);
            source = source.non_null(db);
        }
        let item_type = source.item(db).unwrap_or_else(|| {
            self.error(
                codes::LOOP_OVER_NON_ARRAY,
                iterable,
                format!(
                    "A loop runs over an array, but this is `{}`.",
                    self.shown(source)
                ),
            )
        });
        self.result.locals[position(item)] = self.element(source).unwrap_or(item_type);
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
        match self.expr(body, self.expected_item(expected)) {
            ty if (ty == Ty::Error || item_type == Ty::Error) && !self.is_broken => Ty::Error,
            ty => Ty::array_of(db, ty),
        }
    }

    /// What a loop or a lambda gets.
    pub(super) fn element(&self, array: Ty<'db>) -> Option<Ty<'db>> {
        match self.item_of(array)? {
            Ty::Never => Some(Ty::Any),
            item => Some(item),
        }
    }

    /// The type of any item, as loops, spreads and functions see it.
    pub(super) fn item_of(&self, array: Ty<'db>) -> Option<Ty<'db>> {
        let item = array.item(self.db)?;
        // Official quirk: of one array among several, as in `list ?? []`, nothing is assumed.
        if matches!(array.kind(self.db), Kind::Union(_)) {
            return Some(item.as_hint(self.db));
        }
        Some(item)
    }

    fn bad_spread(&mut self, at: ExprId, ty: Ty<'db>, wanted: &str) -> Ty<'db> {
        self.error(
            codes::INVALID_SPREAD,
            at,
            format!(
                "Only {wanted} can be spread here, but this is `{}`.",
                self.shown(ty)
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

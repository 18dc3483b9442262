//! What a built-in function returns, where its arguments say more than its signature.

use indexmap::IndexMap;

use super::call::Arguments;
use super::{Checker, ReferenceCall};
use crate::builtins::{self, Evaluate, Function, FunctionFlags, Overload, Spec, Value};
use crate::files::FileKind;
use crate::hir::{Call, Expr, ExprId, Name};
use crate::limits;
use crate::types::{Bounds, Flags, Kind, Object, Property, Rest, Ty};

impl<'db> Checker<'db> {
    pub(super) fn builtin_result(
        &mut self,
        expr: ExprId,
        call: &Call,
        function: &Function,
        overload: &Overload,
        args: &[Ty<'db>],
    ) -> Ty<'db> {
        let db = self.db;
        match function.name {
            "nameof" => return self.name_of(call.args[0]),
            "any" => return args[0].as_hint(db),
            // Whether the value is among those allowed is checked once it is read.
            "readEnvironmentVariable" => return Ty::String.loosened(db),
            "reference" => {
                return ReferenceCall::at(db, self.decl.written(expr))
                    .and_then(|it| it.shape(db))
                    .unwrap_or(Ty::Object);
            }
            "providers" => self.warn(
                "BCP241",
                call.name.span,
                "`providers` is deprecated. Name the API versions and locations yourself.",
                None,
            ),
            "substring" => self.check_substring(call, args),
            "externalInput" => call
                .args
                .iter()
                .for_each(|&arg| _ = self.require_literal(arg)),
            "flatten"
                if args[0]
                    .non_null(db)
                    .item(db)
                    .is_some_and(|item| item.non_null(db).item(db).is_none()) =>
            {
                return self.error(
                    "BCP309",
                    call.args[0],
                    "Only an array whose items are all arrays can be flattened.",
                );
            }
            _ if function.flags.contains(FunctionFlags::LOADS_FILE) => {
                return self.loaded(call, function, args);
            }
            _ => {}
        }
        // The official compiler folds `concat` only for arrays.
        let joins_text = function.name == "concat" && matches!(overload.returns, Spec::String);
        if let Some(evaluate) = function
            .evaluate
            .filter(|_| !function.flags.contains(FunctionFlags::NOT_FOLDED) && !joins_text)
            && let Some(values) = self.constants(args)
        {
            if function.name == "json" {
                match evaluate(&values) {
                    Ok(value) => {
                        self.pay_for_value(&value);
                        return Ty::of_data(db, &value);
                    }
                    Err(error) if error.is_unsupported => {}
                    Err(_) => {
                        return self.error("BCP186", call.args[0], "This text is not valid JSON.");
                    }
                }
            } else if let Some(value) = self.evaluated(expr, function.name, evaluate, &values) {
                return Ty::of_value(db, &value);
            }
        }
        let args: Arguments<'db> = args.iter().map(|ty| ty.non_null(db)).collect();
        let derived = match overload.returns {
            Spec::String | Spec::StringOfLength(..) => self.text_result(function.name, &args),
            _ => self.collection_result(function.name, &args),
        };
        self.computed_from(
            &args,
            derived.unwrap_or_else(|| Ty::of_spec(db, &overload.returns)),
        )
    }

    /// Text that a parameter file computes from the environment is loose too, and is checked once it is known.
    pub(super) fn computed_from(&self, inputs: &[Ty<'db>], result: Ty<'db>) -> Ty<'db> {
        let db = self.db;
        let is_loose = |ty: &Ty<'db>| ty.item(db).unwrap_or(*ty).is_loose_string(db);
        if self.decl.file(db).kind(db) != FileKind::Parameters || !inputs.iter().any(is_loose) {
            return result;
        }
        match *result.kind(db) {
            Kind::String(_) => Ty::String.loosened(db),
            Kind::Array {
                item: Ty::String,
                length,
                loose,
            } => Ty::new(
                db,
                Kind::Array {
                    item: Ty::String.loosened(db),
                    length,
                    loose,
                },
            ),
            _ => result.loosened(db),
        }
    }

    /// Folds a call on constants, and warns if it is bound to fail.
    pub(super) fn evaluated(
        &mut self,
        expr: ExprId,
        name: &str,
        evaluate: Evaluate,
        values: &[Value],
    ) -> Option<Value> {
        let result = evaluate(values);
        if let Some(error) = result.as_ref().err().filter(|error| !error.is_unsupported) {
            self.warn(
                "BCP234",
                expr,
                format!("`{name}` fails on these values. {}", error.message),
                None,
            );
        }
        let value = result.ok()?;
        self.pay_for_value(&value);
        let size = builtins::check_size(&value).ok()?;
        (size <= limits::FOLDED_SIZE).then_some(value)
    }

    /// The types of the parameters of the lambda at `index`, and what is expected of its result.
    pub(super) fn lambda_context(
        &self,
        function: &str,
        index: usize,
        args: &[Ty<'db>],
        expected: Ty<'db>,
    ) -> (Vec<Ty<'db>>, Ty<'db>) {
        let db = self.db;
        let source = args.first().map_or(Ty::Any, |ty| ty.non_null(db));
        let item = self.element(source).unwrap_or(Ty::Any);
        let expected_value = expected
            .non_null(db)
            .as_object(db)
            .and_then(|object| object.rest.ty())
            .unwrap_or(Ty::Any);
        match (function, index) {
            ("map", _) => (vec![item, Ty::Int], self.expected_item(expected)),
            ("filter", _) => (vec![item, Ty::Int], Ty::Bool),
            ("sort", _) => (vec![item, item], Ty::Bool),
            ("reduce", _) => (
                vec![
                    args.get(1).map_or(Ty::Any, |initial| initial.as_hint(db)),
                    item,
                    Ty::Int,
                ],
                expected,
            ),
            ("toObject", 2) => (vec![item], expected_value),
            ("toObject" | "groupBy", _) => (vec![item], Ty::Any),
            ("mapValues", _) => (vec![self.values_of(source)], expected_value),
            _ => (Vec::new(), Ty::Any),
        }
    }

    fn name_of(&mut self, arg: ExprId) -> Ty<'db> {
        let name = match &self.body[arg] {
            Expr::Name(name) => Some(name),
            Expr::Local(local) => Some(&self.body[*local].name.text),
            Expr::Child { name, .. } => Some(&name.text),
            _ => self.body.named_access(arg).map(|(_, name)| name),
        };
        match name {
            Some(name) => Ty::string_literal(self.db, name.clone()),
            None => self.error(
                "BCP408",
                arg,
                "`nameof` needs a symbol or a property, whose name it gives.",
            ),
        }
    }

    fn collection_result(&mut self, function: &str, args: &[Ty<'db>]) -> Option<Ty<'db>> {
        let db = self.db;
        let first = *args.first()?;
        let array = |item: Ty<'db>, length: Bounds| {
            Ty::new(
                db,
                Kind::Array {
                    item,
                    length,
                    loose: false,
                },
            )
        };
        let returned = |index: usize| match args.get(index)?.kind(db) {
            Kind::Lambda { returns, .. } => Some(*returns),
            _ => None,
        };
        let dictionary = |value: Ty<'db>| Object::new(Vec::new(), Rest::Typed(value)).intern(db);
        let all_items = || {
            let items: Option<Vec<Ty<'db>>> = args.iter().map(|&ty| self.item_of(ty)).collect();
            Some(Ty::hinted_union(db, items?))
        };
        Some(match function {
            "map" => Ty::array_of(db, returned(1)?),
            "filter" | "sort" | "distinct" | "take" | "skip" => {
                Ty::array_of(db, self.item_of(first)?)
            }
            "reduce" => returned(2)?,
            "toObject" => dictionary(returned(2).or(self.item_of(first))?),
            "groupBy" => dictionary(Ty::array_of(db, returned(2).or(self.item_of(first))?)),
            "mapValues" => dictionary(returned(1)?),
            "flatten" => Ty::array_of(db, self.flattened_item(first)?),
            "concat" => Ty::array_of(db, all_items()?),
            "union" if args.iter().all(|ty| ty.fits(db, Ty::Object)) => self.merged(args),
            "union" => Ty::array_of(db, all_items()?.as_hint(db)),
            "first" | "last" => match first.kind(db) {
                Kind::Tuple(items) => {
                    *if function == "first" {
                        items.first()
                    } else {
                        items.last()
                    }?
                }
                Kind::Union(_) => self.item_of(first)?,
                _ if first.length(db).min.is_some_and(|least| least > 0) => first.item(db)?,
                _ => first.item(db)?.or_null(db),
            },
            "split" => array(
                Ty::String,
                Bounds {
                    min: Some(1),
                    max: None,
                },
            ),
            "range" => {
                let (start, count) = (first.range(db), args.get(1)?.range(db));
                let last = start
                    .max
                    .zip(count.max)
                    .and_then(|(start, count)| start.checked_add(count.max(1) - 1));
                array(
                    Ty::int_in(
                        db,
                        Bounds {
                            min: start.min,
                            max: last,
                        },
                    ),
                    count,
                )
            }
            "length" => match first.length(db) {
                Bounds {
                    min: Some(min),
                    max: Some(max),
                } if min == max => Ty::new(db, Kind::IntLiteral(min)),
                Bounds { min, max } => Ty::int_in(
                    db,
                    Bounds {
                        min: min.or(Some(0)),
                        max,
                    },
                ),
            },
            "objectKeys" => Ty::array_of(db, self.keys_of(first)),
            "items" => {
                let fields = [
                    ("key", self.keys_of(first)),
                    ("value", self.entry_value(first)),
                ];
                let entry = fields.map(|(name, ty)| Property::new(name, ty, Flags::REQUIRED));
                Ty::array_of(db, Object::new(entry.into(), Rest::Closed).intern(db))
            }
            _ => return None,
        })
    }

    fn flattened_item(&self, arrays: Ty<'db>) -> Option<Ty<'db>> {
        let db = self.db;
        let item = arrays.item(db)?.non_null(db).item(db)?;
        match arrays.kind(db) {
            Kind::Union(_) => Some(item.as_hint(db)),
            _ => Some(item),
        }
    }

    /// The `value` of an entry of `items`. Unless the values are of one kind, which one a key has is not known.
    fn entry_value(&self, object: Ty<'db>) -> Ty<'db> {
        let db = self.db;
        let values = self.values_of(object);
        let is_one_type = !matches!(values.non_null(db).kind(db), Kind::Union(_));
        if is_one_type || matches!(values.base(db), Some(Ty::String | Ty::Int | Ty::Bool)) {
            values
        } else {
            values.as_hint(db)
        }
    }

    fn keys_of(&self, ty: Ty<'db>) -> Ty<'db> {
        match ty.as_object(self.db) {
            Some(object) if object.rest == Rest::Closed && !object.properties().is_empty() => {
                Ty::union(
                    self.db,
                    object
                        .properties()
                        .iter()
                        .map(|it| Ty::string_literal(self.db, it.name.clone())),
                )
            }
            _ => Ty::String,
        }
    }

    fn values_of(&self, ty: Ty<'db>) -> Ty<'db> {
        let Some(object) = ty.as_object(self.db) else {
            return Ty::Any;
        };
        match Ty::union(
            self.db,
            object
                .properties()
                .iter()
                .map(|it| it.ty)
                .chain(object.rest.ty()),
        ) {
            Ty::Never => Ty::Any,
            values if object.rest == Rest::Unlisted => values.as_hint(self.db),
            values => values,
        }
    }

    /// `union` of objects is just `object` to the checker; its properties are hints.
    fn merged(&mut self, args: &[Ty<'db>]) -> Ty<'db> {
        let db = self.db;
        if !args
            .iter()
            .all(|ty| self.budget.try_spend(ty.copy_cost(db)))
        {
            return Ty::Error;
        }
        let all = args
            .iter()
            .flat_map(|ty| ty.unhinted(db).objects(db))
            .flat_map(|object| object.properties());
        let hinted = |it: &Property<'db>| {
            (
                it.name.clone(),
                Property {
                    ty: it.ty.as_hint(db),
                    flags: Flags::HINT,
                    ..it.clone()
                },
            )
        };
        let properties: IndexMap<Name, Property<'db>> = all.map(hinted).collect();
        Object::new(properties.into_values().collect(), Rest::Typed(Ty::Any))
            .named("object")
            .intern(db)
    }
}

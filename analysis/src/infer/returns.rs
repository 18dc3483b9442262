//! The result of a built-in function, where its arguments say more than its signature does.
//!
//! The table of functions names a `ResultRule` for each, and this module implements the rules. A
//! call on constants is folded to its value. Otherwise the rule derives a type from the arguments'
//! types, as `first` of a `string[]` gives `string | null`.

use indexmap::IndexMap;
use tricep_codes as codes;

use super::call::Arguments;
use super::{Checker, ReferenceCall};
use crate::builtins::{
    self, Evaluate, Function, FunctionFlags, LambdaInput, LambdaOutput, Overload, ResultRule, Spec,
    Value,
};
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
        self.check_flags(call, function);
        match function.result {
            ResultRule::NameOfInput => return self.name_of(call.args[0]),
            ResultRule::Unchecked => return args[0].as_hint(db),
            // Whether the value is among those allowed is checked once it is read.
            ResultRule::EnvironmentText => return Ty::String.loosened(db),
            ResultRule::ResourceProperties => {
                let reference = ReferenceCall::at(db, self.decl.expr_ref(expr));
                return reference.and_then(|it| it.shape(db)).unwrap_or(Ty::Object);
            }
            ResultRule::Loaded(_) => return self.infer_load(call, function, args),
            ResultRule::Substring => self.check_substring(call, args),
            ResultRule::Flattened if self.has_items_other_than_arrays(args[0]) => {
                let message = "Only an array whose items are all arrays can be flattened.";
                return self.error(codes::NOT_FLATTENABLE, call.args[0], message);
            }
            _ => {}
        }
        if let Some(folded) = self.fold_call(expr, call, function, overload, args) {
            return folded;
        }
        let args: Arguments<'db> = args
            .iter()
            .map(|ty| ty.non_null(db).without_suggestions(db))
            .collect();
        let derived = match overload.returns {
            Spec::String | Spec::StringOfLength(..) => self.text_result(function.result, &args),
            _ => self.collection_result(function.result, &args),
        };
        let result = derived.unwrap_or_else(|| Ty::from_spec(db, &overload.returns));
        self.propagate_loose(&args, result)
    }

    fn check_flags(&mut self, call: &Call, function: &Function) {
        if function.flags.contains(FunctionFlags::DEPRECATED) {
            let message = format!(
                "`{}` is deprecated. Name the API versions and locations yourself.",
                function.name
            );
            self.warn(codes::DEPRECATED_FUNCTION, call.name.span, message);
        }
        if function.flags.contains(FunctionFlags::LITERAL_ARGUMENTS) {
            for &arg in &call.args {
                self.require_literal(arg);
            }
        }
    }

    fn has_items_other_than_arrays(&self, array: Ty<'db>) -> bool {
        let item = array.non_null(self.db).item(self.db);
        item.is_some_and(|item| item.non_null(self.db).item(self.db).is_none())
    }

    /// The type of the call's value, if its arguments are constants and the official compiler folds
    /// it too.
    fn fold_call(
        &mut self,
        expr: ExprId,
        call: &Call,
        function: &Function,
        overload: &Overload,
        args: &[Ty<'db>],
    ) -> Option<Ty<'db>> {
        let evaluate = function.evaluate?;
        // Official quirk: `concat` is folded only for arrays.
        let joins_text =
            function.result == ResultRule::Concatenated && overload.returns == Spec::String;
        if joins_text || function.flags.contains(FunctionFlags::NOT_FOLDED) {
            return None;
        }
        let values = self.constants(args)?;
        if function.result != ResultRule::ParsedJson {
            let value = self.evaluate_constants(expr, function.name, evaluate, &values)?;
            return Some(Ty::from_value(self.db, &value));
        }
        match evaluate(&values) {
            Ok(value) => {
                self.pay_for_value(&value);
                Some(Ty::from_loaded_data(self.db, &value))
            }
            Err(error) if error.is_unsupported => None,
            Err(_) => Some(self.error(
                codes::INVALID_JSON,
                call.args[0],
                "This text is not valid JSON.",
            )),
        }
    }

    /// Makes `result` loose if a parameter file computes it from a loose string, such as an
    /// environment variable. Its value is checked later, once it is known.
    pub(super) fn propagate_loose(&self, inputs: &[Ty<'db>], result: Ty<'db>) -> Ty<'db> {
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
    pub(super) fn evaluate_constants(
        &mut self,
        expr: ExprId,
        name: &str,
        evaluate: Evaluate,
        values: &[Value],
    ) -> Option<Value> {
        let result = evaluate(values);
        if let Some(error) = result.as_ref().err().filter(|error| !error.is_unsupported) {
            self.warn(
                codes::FUNCTION_FAILS,
                expr,
                format!("`{name}` fails on these values. {}", error.message),
            );
        }
        let value = result.ok()?;
        self.pay_for_value(&value);
        let size = builtins::check_size(&value).ok()?;
        (size <= limits::FOLDED_SIZE).then_some(value)
    }

    /// `args` are the arguments before the lambda.
    pub(super) fn lambda_input(&self, input: LambdaInput, args: &[Ty<'db>]) -> Ty<'db> {
        let db = self.db;
        let source = args.first().map_or(Ty::Any, |ty| ty.non_null(db));
        match input {
            LambdaInput::Item => self.iteration_item(source).unwrap_or(Ty::Any),
            LambdaInput::Index => Ty::Int,
            LambdaInput::PropertyValue => self.values_of(source),
            LambdaInput::Accumulator => args.get(1).map_or(Ty::Any, |initial| initial.as_hint(db)),
        }
    }

    /// `expected` is what is expected of the call.
    pub(super) fn lambda_output(&self, output: LambdaOutput, expected: Ty<'db>) -> Ty<'db> {
        match output {
            LambdaOutput::Any => Ty::Any,
            LambdaOutput::Bool => Ty::Bool,
            LambdaOutput::Result => expected,
            LambdaOutput::ItemOfResult => self.expected_item(expected),
            LambdaOutput::PropertyOfResult => {
                let object = expected.non_null(self.db).as_object(self.db);
                object.and_then(|it| it.rest.ty()).unwrap_or(Ty::Any)
            }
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
                codes::NAMEOF_WITHOUT_NAME,
                arg,
                "`nameof` needs a symbol or a property, whose name it gives.",
            ),
        }
    }

    /// The result of a function on arrays or objects. `None` if the arguments say no more than the
    /// signature does.
    fn collection_result(&mut self, rule: ResultRule, args: &[Ty<'db>]) -> Option<Ty<'db>> {
        let db = self.db;
        let first = *args.first()?;
        // What the lambda at this position among the arguments returns.
        let returned = |index: usize| match args.get(index)?.kind(db) {
            Kind::Lambda { returns, .. } => Some(*returns),
            _ => None,
        };
        let dictionary = |value: Ty<'db>| Object::new(Vec::new(), Rest::Typed(value)).intern(db);
        let all_items = || {
            let items: Option<Vec<Ty<'db>>> = args.iter().map(|&ty| self.item_of(ty)).collect();
            Some(Ty::hinted_union(db, items?))
        };
        Some(match rule {
            ResultRule::MappedItems => Ty::array_of(db, returned(1)?),
            ResultRule::SameItems | ResultRule::Prefix | ResultRule::Suffix => {
                Ty::array_of(db, self.item_of(first)?)
            }
            ResultRule::Accumulated => returned(2)?,
            ResultRule::ItemsByKey => dictionary(returned(2).or(self.item_of(first))?),
            ResultRule::GroupsByKey => {
                dictionary(Ty::array_of(db, returned(2).or(self.item_of(first))?))
            }
            ResultRule::MappedValues => dictionary(returned(1)?),
            ResultRule::Flattened => Ty::array_of(db, self.flattened_item(first)?),
            ResultRule::Concatenated => Ty::array_of(db, all_items()?),
            ResultRule::Merged if args.iter().all(|ty| ty.fits(db, Ty::Object)) => {
                self.merge_objects(args)
            }
            ResultRule::Merged => Ty::array_of(db, all_items()?.as_hint(db)),
            ResultRule::FirstItem | ResultRule::LastItem => self.end_item(rule, first)?,
            ResultRule::Pieces => self.array_with_length(Ty::String, Bounds::at_least(1)),
            ResultRule::Range => self.range_result(first, *args.get(1)?),
            ResultRule::Length => self.length_result(first),
            ResultRule::Keys => Ty::array_of(db, self.keys_of(first)),
            ResultRule::Entries => {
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

    fn array_with_length(&self, item: Ty<'db>, length: Bounds) -> Ty<'db> {
        let kind = Kind::Array {
            item,
            length,
            loose: false,
        };
        Ty::new(self.db, kind)
    }

    /// The result of `first` or `last`, which is null for an empty array.
    fn end_item(&self, rule: ResultRule, array: Ty<'db>) -> Option<Ty<'db>> {
        let db = self.db;
        match array.kind(db) {
            Kind::Tuple(items) if rule == ResultRule::FirstItem => items.first().copied(),
            Kind::Tuple(items) => items.last().copied(),
            Kind::Union(_) => self.item_of(array),
            _ => {
                let item = array.item(db)?;
                let is_never_empty = array.length(db).min.is_some_and(|min| min > 0);
                Some(if is_never_empty {
                    item
                } else {
                    item.or_null(db)
                })
            }
        }
    }

    /// The result of `range(start, count)`.
    fn range_result(&self, start: Ty<'db>, count: Ty<'db>) -> Ty<'db> {
        let start = start.range(self.db);
        let count = count.range(self.db);
        let max = match (start.max, count.max) {
            (Some(start), Some(count)) => start.checked_add(count.max(1) - 1),
            _ => None,
        };
        let item = Ty::int_in(self.db, Bounds { max, ..start });
        self.array_with_length(item, count)
    }

    /// The result of `length`, which is a literal where only one length is possible.
    fn length_result(&self, value: Ty<'db>) -> Ty<'db> {
        let Bounds { min, max } = value.length(self.db);
        if let Some(length) = min
            && min == max
        {
            return Ty::new(self.db, Kind::IntLiteral(length));
        }
        let min = min.or(Some(0));
        Ty::int_in(self.db, Bounds { min, max })
    }

    fn flattened_item(&self, arrays: Ty<'db>) -> Option<Ty<'db>> {
        let db = self.db;
        let item = arrays.item(db)?.non_null(db).item(db)?;
        match arrays.kind(db) {
            Kind::Union(_) => Some(item.as_hint(db)),
            _ => Some(item),
        }
    }

    /// The `value` of an entry of `items`. Unless the values are of one kind, which one a key has
    /// is not known.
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

    /// The result of `union` on objects. It is checked as a plain `object`; its properties are
    /// hints.
    fn merge_objects(&mut self, args: &[Ty<'db>]) -> Ty<'db> {
        let db = self.db;
        if !args
            .iter()
            .all(|ty| self.budget.try_spend(ty.copy_cost(db)))
        {
            return Ty::Error;
        }
        let all = args
            .iter()
            .flat_map(|ty| ty.hint_or_self(db).objects(db))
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

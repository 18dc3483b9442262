//! What calls do with the objects and arrays that are passed to them.

use super::Depth;
use super::shapes::{Maker, Shape, Value};
use super::trace::{Slot, Tracer};
use crate::search::Identity;
use crate::search::identity::Pin;
use tricep_analysis::hir::{Call, Decl, Expr, ExprId};
use tricep_analysis::infer::{Callee, infer};
use tricep_analysis::resolve::ExprRef;

impl<'db> Tracer<'db> {
    pub(super) fn call(&mut self, at: ExprRef<'db>, call: &'db Call) -> Value {
        let db = self.db;
        // A lambda is visited when its function gives values to its parameters.
        let (lambdas, others): (Vec<ExprId>, Vec<ExprId>) = call
            .args
            .iter()
            .partition(|&&arg| matches!(at.with_expr(arg).node(db), Expr::Lambda { .. }));
        let args: Vec<Value> = others
            .iter()
            .map(|&arg| self.value(at.with_expr(arg)))
            .collect();
        if let Some(receiver) = call.receiver {
            self.value(at.with_expr(receiver));
        }
        let pin = match infer(db, at.decl).callee(at.expr) {
            Some(Callee::User(export)) => match export.decl {
                Some(function) => return self.user_function(function, args),
                None => Pin::ReachesTemplate,
            },
            Some(Callee::Builtin { name, .. }) => {
                let result = match lambdas[..] {
                    [] => self.collection_function(at, name, &others, &args),
                    _ => self.lambda_function(at, name, &lambdas, &args),
                };
                if let Some(result) = result {
                    return result;
                }
                Pin::BecomesValue
            }
            _ => Pin::ReachesAzure,
        };
        for arg in args {
            self.escape(at.place(), arg, pin, Depth::NestedKeys);
        }
        self.external(at)
    }

    fn user_function(&mut self, function: Decl<'db>, args: Vec<Value>) -> Value {
        for (&param, arg) in function.body(self.db).params.iter().zip(args) {
            self.store(Slot::Local(function, param), arg);
        }
        self.load(Slot::Decl(function))
    }

    /// `None` for a function that is not known to keep keys as keys.
    fn collection_function(
        &mut self,
        at: ExprRef<'db>,
        name: &str,
        exprs: &[ExprId],
        args: &[Value],
    ) -> Option<Value> {
        let (place, first) = (at.place(), args.first()?);
        let items = self.shapes.items(first);
        Some(match name {
            "empty" | "length" | "nameof" => Value::new(),
            "any" | "skip" | "take" => first.clone(),
            "concat" => args.iter().flatten().copied().collect(),
            "first" | "last" => items,
            // The argument is either the array or its item.
            "array" => self.shapes.array(place, first | &items),
            "flatten" => {
                let inner_items = self.shapes.items(&items);
                self.shapes.array(place, inner_items)
            }
            "union" | "intersection" => self.merged(at, args.to_vec(), Depth::NestedKeys),
            "shallowMerge" => self.merged(at, vec![items.clone(), items], Depth::OwnKeys),
            "distinct" => {
                self.matching(place, items.clone(), items, Depth::NestedKeys);
                first.clone()
            }
            "contains" | "indexOf" | "lastIndexOf" => {
                self.matching(place, items, args.get(1)?.clone(), Depth::NestedKeys);
                if name == "contains" {
                    match at.decl.body(self.db).string(exprs[1]) {
                        Some(key) => self.read(at, first, key, true),
                        None => self.computed_read(at, first, exprs[1]),
                    };
                }
                Value::new()
            }
            "objectKeys" => {
                self.escape(place, first.clone(), Pin::BecomesValue, Depth::OwnKeys);
                Value::new()
            }
            "items" => {
                self.escape(place, first.clone(), Pin::BecomesValue, Depth::OwnKeys);
                let (mut pair, built_in) = (Shape::default(), Identity::BuiltIn("property"));
                pair.add_field("key", built_in.clone(), Value::new());
                pair.add_field("value", built_in, self.shapes.all_values(first));
                let pair = self.shapes.define(Maker::Object(place), pair);
                self.shapes.array(place, pair)
            }
            _ => return None,
        })
    }

    fn lambda_function(
        &mut self,
        at: ExprRef<'db>,
        name: &str,
        lambdas: &[ExprId],
        args: &[Value],
    ) -> Option<Value> {
        let (place, first, lambda) = (at.place(), args.first()?, at.with_expr(lambdas[0]));
        let items = self.shapes.items(first);
        Some(match name {
            "map" => {
                let results = self.apply(lambda, &[&items]);
                self.shapes.array(place, results)
            }
            "filter" => {
                self.apply(lambda, &[&items]);
                first.clone()
            }
            "sort" => {
                self.apply(lambda, &[&items, &items]);
                first.clone()
            }
            "reduce" => {
                let initial = args.get(1)?;
                let next = self.apply(lambda, &[initial, &items]);
                self.pass_to(lambda, &[&next]);
                initial | &next
            }
            "toObject" | "groupBy" => {
                self.apply(lambda, &[&items]);
                let other_values = match lambdas.get(1) {
                    Some(&value_of) => self.apply(at.with_expr(value_of), &[&items]),
                    None if name == "groupBy" => first.clone(),
                    None => items,
                };
                let object = Shape {
                    other_values,
                    unknown_keys: Some(place),
                    ..Shape::default()
                };
                self.shapes.define(Maker::Object(place), object)
            }
            "mapValues" => {
                let values = self.shapes.all_values(first);
                let object = Shape {
                    other_values: self.apply(lambda, &[&values]),
                    keys_of: self.shapes.key_owners(first),
                    ..Shape::default()
                };
                self.shapes.define(Maker::Object(place), object)
            }
            _ => return None,
        })
    }

    fn apply(&mut self, lambda: ExprRef<'db>, args: &[&Value]) -> Value {
        self.pass_to(lambda, args);
        self.value(lambda)
    }

    fn pass_to(&mut self, lambda: ExprRef<'db>, args: &[&Value]) {
        if let Expr::Lambda { params, .. } = lambda.node(self.db) {
            for (&param, &arg) in params.iter().zip(args) {
                self.store(Slot::Local(lambda.decl, param), arg.clone());
            }
        }
    }
}

//! Loops and lambdas, and the variables that they bind.

use tricep_analysis::arm::Expression;
use tricep_analysis::arm::eval::Kind;
use tricep_analysis::edit::singular;

use super::Writer;
use crate::identity::Depth;
use crate::names::{hint, identifier, is_built_in};
use crate::read::values::{INDEX, arguments_of, index_of};

const INDEX_NAMES: [&str; 3] = ["i", "j", "k"];

pub(super) enum Local {
    Loop(LoopVariables),
    Lambda {
        /// As the template spells it.
        name: String,
        symbol: String,
        /// The loop of modules whose items it takes.
        module: Option<usize>,
    },
}

pub(super) struct LoopVariables {
    id: i64,
    count: Expression,
    index: String,
    /// The array whose length is the count, and the name of its item.
    item: Option<(Expression, String)>,
    uses_index: bool,
    uses_item: bool,
    /// It is written with `map`.
    is_lambda: bool,
}

impl Local {
    fn binds(&self, wanted: &str) -> bool {
        match self {
            Local::Loop(it) => {
                it.index == wanted || it.item.as_ref().is_some_and(|it| it.1 == wanted)
            }
            Local::Lambda { symbol, .. } => symbol == wanted,
        }
    }
}

impl Writer<'_> {
    /// The first of `wanted` that hides nothing, or else the first with a number.
    pub(super) fn local_name(&mut self, wanted: &[&str], beside: &str) -> String {
        let numbered = (2..).map(|number| format!("{}{number}", wanted[0]));
        let mut names = wanted.iter().map(|it| (*it).to_owned()).chain(numbered);
        let own = self
            .place
            .function_parameters
            .iter()
            .flat_map(|it| it.values());
        let is_free = |name: &String| {
            self.names.is_free(name)
                && !is_built_in(name)
                && name != beside
                && !own.clone().any(|it| it == name)
                && !self.place.locals.iter().any(|it| it.binds(name))
        };
        let name = names.find(is_free).unwrap_or_default();
        self.local_names.insert(name.clone());
        name
    }

    pub(super) fn open_loop(&mut self, id: i64, count: &Expression, is_lambda: bool) {
        let array = arguments_of(count, "length").and_then(|args| args.first());
        let array = array.filter(|it| matches!(self.template.kind(it), None | Some(Kind::Array)));
        let item = array.map(|array| {
            let own = identifier(&singular(&identifier(&hint(array))));
            let name = match arguments_of(array, "range") {
                Some(_) => self.local_name(&INDEX_NAMES, ""),
                None => self.local_name(&[&own, &format!("{own}Item")], ""),
            };
            (array.clone(), name)
        });
        let index = self.local_name(&INDEX_NAMES, item.as_ref().map_or("", |it| &it.1));
        self.place.locals.push(Local::Loop(LoopVariables {
            id,
            count: count.clone(),
            index,
            item,
            uses_index: false,
            uses_item: false,
            is_lambda,
        }));
    }

    /// The variables of the innermost loop, and what it runs over.
    pub(super) fn close_loop(&mut self, count: &Expression) -> (String, String) {
        let Some(Local::Loop(variables)) = self.place.locals.pop() else {
            unreachable!("loops and lambdas are closed in order")
        };
        match variables.item.filter(|_| variables.uses_item) {
            Some((array, item)) if variables.uses_index => {
                (format!("({item}, {})", variables.index), self.text(&array))
            }
            Some((array, item)) => (item, self.text(&array)),
            None => {
                let is_quoted = self.template.kind(count) == Some(Kind::String);
                let count = match is_quoted {
                    true => self.plain_call("int", std::slice::from_ref(count)),
                    false => self.text(count),
                };
                (
                    variables.index,
                    format!("{}(0, {count})", self.qualified("range")),
                )
            }
        }
    }

    /// The variables, the array and the item of a `FOR` with these arguments.
    fn loop_parts(&mut self, args: &[Expression], is_lambda: bool) -> (String, String, String) {
        let [Expression::Int(id), count, item] = args else {
            unreachable!("the reader makes each loop")
        };
        self.open_loop(*id, count, is_lambda);
        let item = self.text(item);
        let (variables, array) = self.close_loop(count);
        (variables, array, item)
    }

    pub(super) fn for_expression(&mut self, args: &[Expression]) -> String {
        let (variables, array, item) = self.loop_parts(args, false);
        format!("[for {variables} in {array}: {item}]")
    }

    /// For where Bicep allows no `for`.
    pub(super) fn mapped_loop(&mut self, args: &[Expression]) -> String {
        let (variables, array, item) = self.loop_parts(args, true);
        format!("{}({array}, {variables} => {item})", self.qualified("map"))
    }

    fn loop_variables(&mut self, id: i64) -> Option<&mut LoopVariables> {
        self.place.locals.iter_mut().find_map(|local| match local {
            Local::Loop(it) if it.id == id => Some(it),
            _ => None,
        })
    }

    pub(super) fn loop_index(&mut self, id: i64) -> String {
        let Some(variables) = self.loop_variables(id) else {
            self.refuse("Bicep cannot count the items of this resource's parent here.");
            return String::new();
        };
        variables.uses_index = true;
        variables.index.clone()
    }

    /// The variable that stands for `array[key]`, if a loop has one.
    pub(super) fn loop_item(&mut self, array: &Expression, key: &Expression) -> Option<String> {
        let variables = self.loop_variables(loop_of(key)?)?;
        let (_, name) = variables.item.as_ref().filter(|it| it.0 == *array)?;
        variables.uses_item = true;
        Some(name.clone())
    }

    /// Whether `index` is that of a loop around this place which has `count` items.
    pub(super) fn is_index_below(&self, index: &Expression, count: &Expression) -> bool {
        self.place.locals.iter().any(|local| {
            matches!(local, Local::Loop(it) if loop_of(index) == Some(it.id)
                && *self.template.resolve(&it.count, Depth::Variables) == *count)
        })
    }

    /// Bicep lets no variable of a lambda pick a resource.
    pub(super) fn uses_lambda_variable(&self, value: &Expression) -> bool {
        let is_mapped = |part: &Expression| {
            let mut locals = self.place.locals.iter();
            locals
                .any(|it| matches!(it, Local::Loop(it) if it.is_lambda && *part == index_of(it.id)))
        };
        value.any(&|part| arguments_of(part, "lambdaVariables").is_some() || is_mapped(part))
    }

    pub(super) fn lambda(&mut self, args: &[Expression], module: Option<usize>) -> String {
        let Some((body, names)) = args.split_last() else {
            self.refuse("This `lambda` has no body.");
            return String::new();
        };
        let (outer, mut symbols) = (self.place.locals.len(), Vec::new());
        for name in names.iter().filter_map(Expression::as_str) {
            let own = identifier(name);
            let symbol = self.local_name(&[&own, &format!("{own}Item")], "");
            let module = module.filter(|_| symbols.is_empty());
            symbols.push(symbol.clone());
            let name = name.to_owned();
            self.place.locals.push(Local::Lambda {
                name,
                symbol,
                module,
            });
        }
        let body = self.text(body);
        self.place.locals.truncate(outer);
        match symbols.as_slice() {
            [only] => format!("{only} => {body}"),
            _ => format!("({}) => {body}", symbols.join(", ")),
        }
    }

    /// Its symbol, and the loop of modules whose items it takes.
    pub(super) fn find_lambda_variable(&self, wanted: &str) -> Option<(String, Option<usize>)> {
        self.place
            .locals
            .iter()
            .rev()
            .find_map(|local| match local {
                Local::Lambda {
                    name,
                    symbol,
                    module,
                } if name.eq_ignore_ascii_case(wanted) => Some((symbol.clone(), *module)),
                _ => None,
            })
    }

    pub(super) fn lambda_variable(&mut self, name: &str) -> String {
        self.find_lambda_variable(name)
            .map(|it| it.0)
            .unwrap_or_else(|| {
                self.refuse(format!("No lambda around this has the variable `{name}`."));
                String::new()
            })
    }
}

/// The loop whose index `value` is.
pub(super) fn loop_of(value: &Expression) -> Option<i64> {
    match arguments_of(value, INDEX)? {
        [Expression::Int(id)] => Some(*id),
        _ => None,
    }
}

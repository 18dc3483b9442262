//! Built-in functions and decorators. One table gives each its signature, its description and its evaluation.

mod decorators;
mod evaluate;
mod load;
mod signature;
mod table;
#[cfg(test)]
mod tests;

use std::sync::LazyLock;

use rustc_hash::FxHashMap;
pub use serde_json::Value;

pub use self::decorators::{Decorator, Targets, decorator, decorators};
pub use self::evaluate::{
    EvalError, access, apply_higher_order, check_size, float_text, footprint, parse_json,
};
pub use self::load::{LoadFault, filter_steps, load, load_notice, search_steps};
pub use self::signature::{
    Arity, Evaluate, Field, Function, FunctionFlags, Namespace, Overload, Param, ScopeSet, Spec,
};

/// The function that Bicep calls `name`. Every name such as `listKeys` gives one entry, named `list*`.
pub fn function(name: &str) -> Option<&'static Function> {
    static BY_NAME: LazyLock<FxHashMap<&str, &Function>> = LazyLock::new(|| {
        functions()
            .map(|function| (function.name, function))
            .collect()
    });
    BY_NAME
        .get(name)
        .copied()
        .or_else(|| name.starts_with("list").then_some(&table::az::LIST))
}

/// Whether the first argument of the built-in function `name` is a path.
pub fn loads_file(name: &str) -> bool {
    name.starts_with("load")
        && function(name).is_some_and(|it| it.flags.contains(FunctionFlags::LOADS_FILE))
}

/// Every function of `sys` and `az`, apart from `list*`.
pub fn functions() -> impl Iterator<Item = &'static Function> + Clone {
    use table::{az, collections, compile_time, text};
    [
        text::FUNCTIONS,
        collections::FUNCTIONS,
        compile_time::FUNCTIONS,
        az::FUNCTIONS,
    ]
    .into_iter()
    .flatten()
}

/// The function that a template calls `name`, in any letter case. Those behind Bicep's operators are here too.
pub fn arm_function(name: &str) -> Option<&'static Function> {
    static BY_NAME: LazyLock<FxHashMap<String, &Function>> = LazyLock::new(|| {
        functions()
            .chain(table::operators::FUNCTIONS)
            .map(|it| (it.name.to_ascii_lowercase(), it))
            .collect()
    });
    let name = name.to_ascii_lowercase();
    BY_NAME.get(&name).copied().or_else(|| function(&name))
}

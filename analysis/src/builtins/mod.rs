//! Bicep's built-in functions and decorators.
//!
//! The checker, the editor, the emitter and the evaluator all need to know the same functions. So each
//! is described once, by a `Function` in a static table. Only `resolve::transfers`, which lies below
//! this module, also lists some: those that pass on their arguments. A row holds:
//!
//! - the description and the `Overload`s, for checking arguments, hovers and signature help;
//! - `FunctionFlags`, which say where the function may be called;
//! - its typing rules: a `ResultRule`, and an `Expectation` on each parameter;
//! - its evaluation, if the arguments alone decide the result.
//!
//! Take `take(['a', 'b'], 1)`. The checker finds the row with `function`, and picks the overload for
//! arrays. Both arguments are constants, so it runs the evaluation and types the call as `['a']`.
//! Otherwise `ResultRule::Prefix` would give an array of the same items. A parameter file runs the
//! same evaluation, found with `arm_function`, as does anything else that evaluates a template.
//!
//! Three things must stay true. The table knows nothing of the checker's types: it describes them as
//! `Spec`s, which lets it be `const` and lie below `types`. An evaluation gives Azure's result, quirks
//! included, and never quotes an argument in an error, since that may be a secret. And only the `load*`
//! functions touch the database.
//!
//! Typing rules are named by an enum, and not held as function pointers, because their code needs the
//! checker, which lies above this module. The compiler still proves that `infer` handles every rule.

mod decorators;
mod evaluate;
mod load;
mod print;
mod signature;
mod table;
#[cfg(test)]
mod tests;
mod typing;

use std::sync::LazyLock;

use rustc_hash::FxHashMap;
pub use serde_json::Value;
use smol_str::StrExt;

pub use self::decorators::{Decorator, Targets, decorator, decorators};
pub(crate) use self::evaluate::letters::same_ignoring_case;
pub use self::evaluate::{EvalError, access};
pub(crate) use self::evaluate::{
    apply_higher_order, check_size, float_text, footprint, parse_json,
};
pub use self::load::{LoadFinding, load};
pub(crate) use self::load::{filter_steps, load_notices, search_steps};
pub use self::print::{Layout, Printable, Shape, bicep_text};
pub use self::signature::{
    Arity, Evaluate, Field, Function, FunctionFlags, Namespace, Overload, Param, Replacement,
    ScopeSet, Spec,
};
pub use self::typing::{Expectation, LambdaInput, LambdaOutput, Loader, ResultRule};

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
        .or_else(|| is_list_function(name).then_some(&table::az::LIST))
}

/// Whether a function or a resource's method of this name calls an action in Azure, as `listKeys` does.
pub fn is_list_function(name: &str) -> bool {
    name.starts_with("list")
}

/// What the built-in function `name` makes of its first argument, if that is a path.
pub(crate) fn loader(name: &str) -> Option<Loader> {
    match function(name)?.result {
        ResultRule::Loaded(loader) => Some(loader),
        _ => None,
    }
}

/// Whether the first argument of the built-in function `name` is a path.
pub fn loads_file(name: &str) -> bool {
    loader(name).is_some()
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
    let name = name.to_ascii_lowercase_smolstr();
    BY_NAME
        .get(name.as_str())
        .copied()
        .or_else(|| function(&name))
}

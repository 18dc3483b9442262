//! Adds a rejected value to the list that rejects it.
//!
//! ```bicep
//! module vm 'vm.bicep' = { params: { os: $0'freebsd' } }
//! //- vm.bicep
//! @allowed([
//!   'win10'
//!   'linux' // any distribution
//! ])
//! param os string
//! ```
//! Add `'freebsd'` to the values of `os` in vm.bicep
//! ```bicep
//! //- vm.bicep
//! @allowed([
//!   'win10'
//!   'linux' // any distribution
//!   'freebsd'
//! ])
//! param os string
//! ```

use tricep_syntax::quote;

use crate::assists::Kind;
use crate::assists::context::{Context, Problem};
use crate::assists::enums::ClosedList;
use tricep_analysis::hir::{Anchor, Expr};
use tricep_analysis::secrets::{hides_value_at, hides_values_in_messages};

pub(super) fn offer<'db>(cx: &mut Context<'_, 'db>, problem: Problem<'db>) -> Option<()> {
    let (db, place, list) = (
        cx.db,
        problem.finding?.place,
        ClosedList::rejecting(cx, problem)?,
    );
    let Anchor::Expr(expr) = place.anchor else {
        return None;
    };
    let at = place.decl.expr_ref(expr);
    if hides_value_at(db, at) || hides_values_in_messages(db, place.decl) {
        return None;
    }
    // Only what the source spells out: a computed value may come from the environment.
    let value = match at.resolve_value(db).node(db) {
        Expr::Str(text) => quote(text),
        Expr::Int(number) => number.to_string(),
        _ => return None,
    };
    let title = format!("Add `{value}` to the values of {}", list.label(db, cx.file));
    let edit = list.adding(db, &value)?;
    cx.offer_tried(Kind::Fix, title, || vec![edit])
}

#[cfg(test)]
mod tests {
    use crate::assists::tests::{check, check_absent};

    #[test]
    fn the_value_joins_a_list_of_any_layout() {
        check(
            "Add `3`",
            "@allowed([1, 2])\nparam a int = $03",
            "@allowed([1, 2, 3])\nparam a int = 3",
        );
        check(
            "Add `'it\\'s'`",
            "param a 'x' | 'y' = $0'it\\'s'",
            "param a 'x' | 'y' | 'it\\'s' = 'it\\'s'",
        );
        check_absent("Add `3`", "param a 'x' | 'y' = $03");
    }

    #[test]
    fn the_value_of_a_secure_parameter_stays_out_of_its_list() {
        let file = "module m 'm.bicep' = { params: { pin: $0'9' } }\n\
                    //- m.bicep\n@secure()\n@allowed(['1', '2'])\nparam pin string";
        check_absent("Add `'9'`", file);
        check_absent("Extract a parameter", file);
    }
}

//! Known values outside the suggestions of an open enum.

use crate::lints::shared::open_enums::KINDS;
use crate::lints::{Check, Context, Lint};
use tricep_analysis::types::list;

pub(super) static LINT: Lint = Lint {
    code: "value-not-recommended",
    is_official: false,
    documentation: "
A known value that is not among the suggestions of an open enum.

Such a value is valid, so the rule is off unless you want each one looked at. It covers `@recommended`, `@openEnum`,
`'a' | string`, and the open enums in Azure's resource types.",
    bad: "
@recommended(['win10', 'linux'])
param os string = 'win11'",
    good: "
@recommended(['win10', 'linux'])
param os string = 'win10'",
    check: Check::Declaration(&KINDS, check),
    ..Lint::OFF
};

fn check(context: &mut Context<'_>) {
    let (db, body) = (context.db, context.body);
    for expr in body
        .value
        .into_iter()
        .flat_map(|value| body.descendants(value))
    {
        if !context.is_operand(expr)
            && let Some(first) = context.unsuggested(expr).first()
        {
            let suggestions = list(first.suggestions.iter().map(|it| it.display(db)));
            context.report(
                expr,
                format!("This gives a value that is accepted but not suggested. The suggestions are {suggestions}."),
            );
        }
    }
}

//! Moves an expression into a variable.
//!
//! ```bicep
//! param prefix string
//!
//! // For the logs.
//! resource storage 'Microsoft.Storage/storageAccounts@2023-05-01' existing = {
//!   name: $0'${prefix}logs'$0
//! }
//! ```
//! Extract a variable
//! ```bicep
//! param prefix string
//!
//! var storageName = '${prefix}logs'
//!
//! // For the logs.
//! resource storage 'Microsoft.Storage/storageAccounts@2023-05-01' existing = {
//!   name: storageName
//! }
//! ```

use crate::assists::Kind;
use crate::assists::context::Context;
use crate::assists::extraction::{movable, name_for, outdented, reads_at_runtime};
use tricep_analysis::edit::declare_above;
use tricep_analysis::hir::{DeclKind, Expr};

pub(super) fn offer(cx: &mut Context<'_, '_>) -> Option<()> {
    let (db, at) = (cx.db, movable(cx)?);
    let body = at.decl.body(db);
    // A variable may be a loop, but not hold one, and its loop runs before anything is deployed.
    let has_bad_loop = body.descendants(at.expr).any(|it| {
        matches!(body[it], Expr::For { .. }) && (it != at.expr || reads_at_runtime(db, at))
    });
    if has_bad_loop || (at.decl.kind(db) == DeclKind::Var && body.value == Some(at.expr)) {
        return None;
    }
    cx.offer(Kind::Extract, "Extract a variable", || {
        let name = name_for(db, at);
        vec![
            declare_above(db, at.decl, &format!("var {name} = {}", outdented(db, at))),
            at.place().replace(db, name),
        ]
    })
}

#[cfg(test)]
mod tests {
    use crate::assists::tests::{check, check_absent};

    const TITLE: &str = "Extract a variable";

    #[test]
    fn the_value_keeps_its_comments_and_strings() {
        check(
            TITLE,
            "output a object = {\n  $0tags: {\n    b: 1 // why\n  }\n}",
            "var tags = {\n  b: 1 // why\n}\n\noutput a object = {\n  tags: tags\n}",
        );
        check(
            TITLE,
            "output a array = [\n  $0'''\n  text'''\n]",
            "var a = '''\n  text'''\n\noutput a array = [\n  a\n]",
        );
    }

    #[test]
    fn the_name_hides_nothing() {
        check(
            TITLE,
            "var a = { range: $01 }",
            "var aRange = 1\n\nvar a = { range: aRange }",
        );
        check(
            TITLE,
            "var a = map([], b => { b: $01 })",
            "var aB = 1\n\nvar a = map([], b => { b: aB })",
        );
    }

    #[test]
    fn a_loop_variable_is_not_left_behind() {
        check_absent(TITLE, "var a = [for i in [1]: $0i + 1$0]");
        check(
            TITLE,
            "output a array = $0map([1], i => i)",
            "var a = map([1], i => i)\n\noutput a array = a",
        );
    }

    #[test]
    fn what_a_condition_protects_stays_under_it() {
        check_absent(TITLE, "param a array\noutput b int = empty(a) ? 0 : $0a[0]");
        check_absent(
            TITLE,
            "param a { b: { c: int } }?\noutput d int? = $0a.?b$0.c",
        );
    }

    #[test]
    fn secrets_keys_and_structure_stay() {
        check_absent(TITLE, "@secure()\nparam a string\nvar b = { c: $0'x${a}' }");
        check_absent(TITLE, "var b = { $0'c'$0: 1 }");
        check_absent(TITLE, "param a int = $01 + 1");
        let nested = "resource d 'Microsoft.Resources/deployments@2024-03-01' = { properties: { template: { a: $01 } } }";
        check_absent(TITLE, nested);
        check_absent(
            TITLE,
            "module m 'm.bicep' = { $0params: {} }\n//- m.bicep\n",
        );
    }
}

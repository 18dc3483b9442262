//! Text shown inside the code: computed values, inferred types, the names of roles, and a reminder under `@onlyIfNotExists`.

use rowan::{TextRange, TextSize};

use super::markdown::shortened;
use super::secrets::{hides_values, showable_at};
use tricep_analysis::builtins::{Layout, bicep_text};
use tricep_analysis::db::Db;
use tricep_analysis::deployment::{WritePolicy, write_policy};
use tricep_analysis::files::File;
use tricep_analysis::hir::{Decl, DeclKind, Expr, ExprId, declarations, line_index};
use tricep_analysis::infer::{findings_if_over_budget, infer};
use tricep_analysis::secrets::hides_value_at;
use tricep_analysis::suggestions::roles_in;
use tricep_analysis::types::{Kind, Ty, literal_value};

const LABEL_LENGTH: usize = 60;
/// From this many lines on, a resource's decorators may be out of sight at its end.
const LONG_RESOURCE: u32 = 15;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HintKind {
    Value,
    Type,
    Reminder,
    Role,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hint {
    pub offset: TextSize,
    pub label: String,
    pub kind: HintKind,
}

/// The hints of the `wanted` kinds that lie in `within`, in order.
pub fn inlay_hints(db: &dyn Db, file: File, within: TextRange, wanted: &[HintKind]) -> Vec<Hint> {
    let mut hints = Vec::new();
    for &decl in declarations(db, file)
        .iter()
        .filter(|decl| decl.source(db).full.intersect(within).is_some())
    {
        for &kind in wanted {
            let labels = match kind {
                HintKind::Value | HintKind::Type if findings_if_over_budget(db, file).is_some() => {
                    continue;
                }
                HintKind::Value => values(db, decl),
                HintKind::Type => types(db, decl),
                HintKind::Role => roles(db, decl),
                HintKind::Reminder => Vec::from_iter(reminder(db, decl)),
            };
            let visible = labels
                .into_iter()
                .filter(|(offset, _)| within.contains_inclusive(*offset));
            hints.extend(visible.map(|(offset, label)| Hint {
                offset,
                label: shortened(&label, LABEL_LENGTH),
                kind,
            }));
        }
    }
    hints.sort_by_key(|hint| hint.offset);
    hints
}

/// After the value of a declaration or a property that is computed, but known while compiling.
fn values<'db>(db: &'db dyn Db, decl: Decl<'db>) -> Vec<(TextSize, String)> {
    if hides_values(db, decl) {
        return Vec::new();
    }
    let (body, inference) = (decl.body(db), infer(db, decl));
    let is_hidden = |it: ExprId| {
        hides_value_at(db, decl.expr_ref(it))
            || inference
                .expected(it)
                .is_some_and(|it| it.contains_secrets(db))
    };
    let properties = body
        .exprs
        .iter()
        .flat_map(|(object, _)| body.properties(object))
        .map(|(.., value)| value);
    let computed = properties.chain(body.value).filter(|&it| {
        !matches!(body[it], Expr::Object(_) | Expr::Array(_) | Expr::If { .. })
            && literal_value(body, it).is_none()
    });
    let hint = |expr: ExprId| {
        let value = inference
            .ty(expr)
            .constant(db)
            .filter(|_| !is_hidden(expr))?;
        Some((
            decl.source(db).range(expr).end(),
            format!("= {}", bicep_text(&value, Layout::OneLine)),
        ))
    };
    computed.filter_map(hint).collect()
}

/// After the name of a variable whose type is neither written nor plain from a literal.
fn types<'db>(db: &'db dyn Db, decl: Decl<'db>) -> Vec<(TextSize, String)> {
    let (body, source, inference) = (decl.body(db), decl.source(db), infer(db, decl));
    let is_plain = |value: ExprId| {
        matches!(
            body[value],
            Expr::Object(_) | Expr::Array(_) | Expr::Interpolation { .. }
        ) || literal_value(body, value).is_some()
    };
    let value = body
        .value
        .filter(|&it| decl.kind(db) == DeclKind::Var && body.annotation.is_none() && !is_plain(it));
    let locals = body
        .locals
        .iter()
        .filter(|(_, local)| local.annotation.is_none() && !local.name.text.is_empty());
    let locals =
        locals.map(|(id, it)| (source.range(it.name.span), it.binder, inference.local(id)));
    let hint = |(name, expr, ty): (TextRange, Option<ExprId>, Ty<'db>)| {
        let ty = showable_at(db, decl, expr, ty);
        let ty = if ty.is_literal(db) {
            ty.base(db).unwrap_or(ty)
        } else {
            ty
        };
        (!matches!(ty.kind(db), Kind::Any | Kind::Error)).then(|| (name.end(), ty.display(db)))
    };
    locals
        .chain(value.map(|value| (source.name, Some(value), inference.ty(value))))
        .filter_map(hint)
        .collect()
}

/// After a string that ends with the GUID of a built-in role.
fn roles<'db>(db: &'db dyn Db, decl: Decl<'db>) -> Vec<(TextSize, String)> {
    roles_in(decl.body(db))
        .map(|(string, name)| (decl.source(db).range(string).end(), name.to_owned()))
        .collect()
}

fn reminder<'db>(db: &'db dyn Db, decl: Decl<'db>) -> Option<(TextSize, String)> {
    let WritePolicy::IfMissing { condition } = write_policy(db, decl) else {
        return None;
    };
    let (lines, whole) = (line_index(db, decl.file(db)), decl.source(db).whole);
    let label = match condition.is_none() {
        true => "@onlyIfNotExists: applied only at creation",
        false => "@onlyIfNotExists(...): may be applied only at creation",
    };
    (lines.line(whole.end()) - lines.line(whole.start()) + 1 >= LONG_RESOURCE)
        .then(|| (whole.end(), label.to_owned()))
}

#[cfg(test)]
mod tests {
    use expect_test::{Expect, expect};

    use super::*;
    use tricep_analysis::testing::Fixture;

    fn check(text: &str, kind: HintKind, expected: Expect) {
        let fixture = Fixture::new(text);
        let mut shown = fixture.file.text(&fixture.db).to_owned();
        for hint in inlay_hints(
            &fixture.db,
            fixture.file,
            TextRange::up_to(TextSize::of(&*shown)),
            &[kind],
        )
        .iter()
        .rev()
        {
            shown.insert_str(hint.offset.into(), &format!("«{}»", hint.label));
        }
        expected.assert_eq(&shown.replace("//\n", ""));
    }

    #[test]
    fn values_that_are_computed_and_not_secret() {
        let text = "param unknown string
var app = 'shop'
var names = { site: '${app}-web', other: '${unknown}-web', count: 2 * 3 }
@secure()
param password string = toUpper('a')
@secure()
param keys object = { first: toUpper('a') }
";
        check(
            text,
            HintKind::Value,
            expect![[r#"
            param unknown string
            var app = 'shop'
            var names = { site: '${app}-web'«= 'shop-web'», other: '${unknown}-web', count: 2 * 3«= 6» }
            @secure()
            param password string = toUpper('a')
            @secure()
            param keys object = { first: toUpper('a') }
        "#]],
        );
    }

    #[test]
    fn values_in_parameter_files_hide_what_comes_from_secrets() {
        let text = "//- main.bicepparam
using 'main.bicep'
param password = toUpper('a')
param copy = '${password}!'
param size = 1 + 1
//- main.bicep
@secure()
param password string
param copy string
param size int
";
        check(
            text,
            HintKind::Value,
            expect![[r#"
            using 'main.bicep'
            param password = toUpper('a')
            param copy = '${password}!'
            param size = 1 + 1«= 2»
        "#]],
        );
    }

    #[test]
    fn types_that_are_not_plain() {
        let text = "param ports int[]\nvar a = 1\nvar b = a + 1\nvar c = [for (port, i) in ports: map(['x'], n => port)]\n";
        check(
            text,
            HintKind::Type,
            expect![[r#"
            param ports int[]
            var a = 1
            var b«int» = a + 1
            var c«int[][]» = [for (port«int», i«int») in ports: map(['x'], n«string» => port)]
        "#]],
        );
    }

    #[test]
    fn only_long_resources_get_the_reminder() {
        let resource = |name: &str, lines| {
            format!(
                "@onlyIfNotExists()\nresource {name} 'a/b@1' = {{\n{}}}\n",
                "//\n".repeat(lines)
            )
        };
        check(
            &(resource("short", 12) + &resource("long", 13)),
            HintKind::Reminder,
            expect![[r#"
            @onlyIfNotExists()
            resource short 'a/b@1' = {
            }
            @onlyIfNotExists()
            resource long 'a/b@1' = {
            }«@onlyIfNotExists: applied only at creation»
        "#]],
        );
    }
}

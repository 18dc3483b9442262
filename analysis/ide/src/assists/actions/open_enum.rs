//! Turns a closed list into suggestions, at its declaration or from a value that it rejects.
//!
//! ```bicep
//! @sys.all$0owed([
//!   'win10' // the default image
//!   'linux'
//! ])
//! param os string
//! ```
//! Change `@allowed` to `@recommended` on `os`
//! ```bicep
//! @sys.recommended([
//!   'win10' // the default image
//!   'linux'
//! ])
//! param os string
//! ```

use crate::assists::Kind;
use crate::assists::context::{Context, Problem};
use crate::assists::enums::{Annotated, ClosedList, extend_union};
use tricep_analysis::edit::decorator_name;

pub(super) fn offer(cx: &mut Context<'_, '_>) -> Option<()> {
    open(cx, ClosedList::of(cx.db, Annotated::at_cursor(cx)?)?)
}

pub(super) fn offer_for_value<'db>(cx: &mut Context<'_, 'db>, problem: Problem<'db>) -> Option<()> {
    open(cx, ClosedList::rejecting(cx, problem)?)
}

fn open<'db>(cx: &mut Context<'_, 'db>, list: ClosedList<'db>) -> Option<()> {
    let (db, label) = (cx.db, list.label(cx.db, cx.file));
    if cx.is_portable(list.annotated().decl.file(db)) {
        let edits = list.annotated().site(db).to_metadata(db)?;
        let title = format!("Only suggest the values of {label}, in `@metadata`");
        return cx.offer_tried(Kind::Fix, title, || edits);
    }
    match list {
        ClosedList::Allowed(Annotated { decl, .. }, call) => {
            let name = call.receiver.map_or_else(
                || decorator_name(db, decl, "recommended"),
                |_| "recommended".into(),
            );
            let title = format!("Change `@allowed` to `@recommended` on {label}");
            cx.offer_tried(Kind::Fix, title, || {
                vec![decl.at(call.name.span).replace(db, name)]
            })
        }
        ClosedList::Union(union) => {
            let base = union.choices(db)?.values[0].base(db)?.display(db);
            let title = format!("Add `| {base}` to {label}, to accept other values");
            cx.offer_tried(Kind::Fix, title, || vec![extend_union(db, union, &base)])
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::assists::tests::{check, check_absent, check_refused};

    #[test]
    fn a_union_gets_its_base_type() {
        check(
            "Add `| string`",
            "param a 'x'$0 | 'y' = 'x'",
            "param a 'x' | 'y' | string = 'x'",
        );
        check(
            "Add `| int` to `b`",
            "type a = { $0b: (1 | 2)[]? }",
            "type a = { b: (1 | 2 | int)[]? }",
        );
        check(
            "Add `|",
            "type $0a =\n  | 'x'\n  | 'y' // why\n",
            "type a =\n  | 'x'\n  | 'y' // why\n  | string\n",
        );
    }

    #[test]
    fn a_hidden_decorator_is_qualified() {
        let rest = "(['x'])\nparam recommended string";
        check(
            "Change",
            &format!("$0@allowed{rest}"),
            &format!("@sys.recommended{rest}"),
        );
    }

    #[test]
    fn only_closed_lists_of_strings_or_integers_open() {
        check_absent("Add `|", "param a $0'x' | string");
        check_absent("Add `|", "@openEnum()\nparam a $0'x' | 'y'");
        check_absent("Add `|", "param a $0true | false");
        check_absent("Change", "@$0allowed([{ a: 1 }])\nparam a object");
        check_absent("Change", "@$0allowed(['a', 1])\nparam a array");
        check_refused(
            "Add `|",
            "type $0a = 'x' | 'y'\nparam b { c: a }\noutput d 'x' | 'y' = b.c",
        );
    }

    #[test]
    fn a_rejected_value_leads_through_aliases_and_imports() {
        let module = "//- m.bicep\nimport * as t from 't.bicep'\nimport { disk as d } from 't.bicep'\n\
                      param a { *: t.os[] }?\nparam b d.kind?\n@allowed(['x'])\nparam c array = []\n";
        let types =
            "//- t.bicep\n@export()\ntype os = 'x' | 'y'\n@export()\ntype disk = { kind: os }\n";
        let call = |params: &str| {
            format!("module m 'm.bicep' = {{ params: {{ {params} }} }}\n{module}{types}")
        };
        let opened = types.replace("'y'", "'y' | string");
        check(
            "Add `| string` to `os` in t.bicep",
            &call("a: { k: [$0'zzz'] }"),
            &opened,
        );
        check(
            "Add `| string` to `os` in t.bicep",
            &call("b: $0'zzz'"),
            &opened,
        );
        check(
            "Change",
            &call("c: [$0'zzz']"),
            &module.replace("allowed", "recommended"),
        );
        check(
            "Add `|",
            &format!("//- p.bicepparam\nusing 'm.bicep'\nparam b = $0'zzz'\n{module}{types}"),
            &opened,
        );
    }

    #[test]
    fn a_default_or_an_argument_leads_to_its_list() {
        check("Add `|", "param a 1 | 2 = $03", "param a 1 | 2 | int = 3");
        let rest = ") int => a\noutput b int = f(";
        check(
            "Add `|",
            &format!("func f(a 1 | 2{rest}$03)"),
            &format!("func f(a 1 | 2 | int{rest}3)"),
        );
    }

    #[test]
    fn the_module_cache_is_never_edited() {
        let path = "../home/.bicep/br/source/m.bicep";
        let cached = "//- ~/.bicep/br/source/m.bicep\nparam a 'x' | 'y'";
        check_absent(
            "Add `",
            &format!("module m '{path}' = {{ params: {{ a: $0'zzz' }} }}\n{cached}"),
        );
        check_absent("", &cached.replace("'x'", "$0'x'"));
    }
}

//! Tests of lowering.

use std::fmt::Write;

use expect_test::{Expect, expect};
use tricep_syntax::MAX_DEPTH;
use tricep_syntax::testing::{SAMPLE, damaged_sample, deep_declarations};

use super::*;
use crate::testing::Fixture;

/// Shows each declaration's header, then its expressions and types with the text that they map to.
fn check(text: &str, expected: Expect) {
    let Fixture { db, file, .. } = Fixture::new(text);
    let mut shown = String::new();
    for decl in declarations(&db, file) {
        let (header, body, source) = (decl.header(&db), decl.body(&db), decl.source(&db));
        let flags = [
            (header.is_existing, " existing"),
            (header.is_loop, " loop"),
            (header.is_conditional, " conditional"),
            (header.is_exported, " exported"),
            (header.is_broken, " broken"),
        ];
        let flags: String = flags
            .iter()
            .filter(|flag| flag.0)
            .map(|flag| flag.1)
            .collect();
        let parent = decl.parent(&db).map(|parent| parent.kind(&db));
        _ = writeln!(
            shown,
            "{:?} {:?} {:?} in {parent:?}{flags}",
            decl.kind(&db),
            decl.name(&db),
            header.target
        );
        let exprs = body
            .exprs
            .iter()
            .map(|(id, expr)| (format!("{expr:?}"), source.range(id)));
        for (node, range) in exprs.chain(
            body.types
                .iter()
                .map(|(id, ty)| (format!("{ty:?}"), source.range(id))),
        ) {
            let node = node
                .replace("Idx::<Expr>", "")
                .replace("Idx::<TypeExpr>", "")
                .replace("Idx::<Local>", "");
            _ = writeln!(
                shown,
                "  {}: {:?}",
                node.split(" {").next().unwrap_or(&node),
                &file.text(&db)[range]
            );
        }
    }
    expected.assert_eq(&shown);
}

#[test]
fn children_follow_their_parents() {
    let text = "import { a, 'b-c' as d } from 'e'\nextension az as f\n@sys.export()\ntype g = (-1)?
resource h 'i' existing = [for j in k: if (j) { resource l 'm' = { n: j } }]";
    check(
        text,
        expect![[r#"
        Import "" Some("e") in None
          Str("e"): "'e'"
        ImportedName "a" Some("a") in Some(Import)
        ImportedName "d" Some("b-c") in Some(Import)
        Extension "f" Some("az") in None
        Type "g" None in None exported
          Name("sys"): "sys"
          Call(Call: "sys.export()"
          Int(-1): "-1"
          Nullable((0)): "(-1)?"
        Resource "h" Some("i") in None existing loop conditional
          Str("i"): "'i'"
          Name("k"): "k"
          Local((0)): "j"
          Object([]): "{ resource l 'm' = { n: j } }"
          If: "if (j) { resource l 'm' = { n: j } }"
          For: "[for j in k: if (j) { resource l 'm' = { n: j } }]"
        Resource "l" Some("m") in Some(Resource)
          Str("m"): "'m'"
          Str("n"): "n"
          Name("j"): "j"
          Object([Property: "{ n: j }"
    "#]],
    );
}

#[test]
fn parameter_files_are_lowered() {
    check(
        "//- a.bicepparam\nusing none\nparam a = -9223372036854775808\nextensionConfig b with {}",
        expect![[r#"
        Using "" None in None
        ParamValue "a" None in None
          Int(-9223372036854775808): "-9223372036854775808"
        ExtensionConfig "b" None in None
          Object([]): "{}"
    "#]],
    );
}

#[test]
fn a_local_is_visible_only_in_its_body() {
    check(
        "func a(b int) array => [for b in b: [map(b, b => b), b]]\nvar c = [d => d, d]",
        expect![[r#"
        Func "a" None in None
          Local((0)): "b"
          Local((1)): "b"
          Local((2)): "b"
          Lambda: "b => b"
          Call(Call: "map(b, b => b)"
          Local((1)): "b"
          Array([(4), (5)]): "[map(b, b => b), b]"
          For: "[for b in b: [map(b, b => b), b]]"
          Name("int"): "int"
          Name("array"): "array"
        Var "c" None in None
          Local((0)): "d"
          Lambda: "d => d"
          Name("d"): "d"
          Array([(1), (2)]): "[d => d, d]"
    "#]],
    );
}

#[test]
fn what_is_missing_is_marked() {
    check(
        "output a\nvar b = f(, c.)\nvar d = { e }\nmodule g\nparam h int =",
        expect![[r#"
        Output "a" None in None broken
          Missing: ""
          Missing: ""
        Var "b" None in None broken
          Missing: ""
          Name("c"): "c"
          Member: "c."
          Call(Call: "f(, c.)"
        Var "d" None in None broken
          Str("e"): "e"
          Missing: ""
          Object([Property: "{ e }"
        Module "g" None in None broken
          Missing: ""
          Missing: ""
        Param "h" None in None broken
          Missing: ""
          Name("int"): "int"
    "#]],
    );
}

#[test]
fn the_innermost_declaration_is_found() {
    let name_at = |text: &str| {
        let fixture = Fixture::new(text);
        decl_at(&fixture.db, fixture.file, fixture.cursor())
            .map(|decl| decl.name(&fixture.db).to_string())
    };
    assert_eq!(
        name_at("resource a 'b' = {\n  @c($0)\n  resource d 'e' = {}\n}").as_deref(),
        Some("d")
    );
    assert_eq!(
        name_at("resource a 'b' = {\n  resource d 'e' = {}\n  $0\n}").as_deref(),
        Some("a")
    );
    assert_eq!(name_at("var a = $0\nvar b = 1").as_deref(), Some("a"));
    assert_eq!(name_at("var a = 1\n$0\nvar b = 1"), None);
}

#[test]
fn moving_a_declaration_changes_only_its_source_map() {
    let bodies = |text: &str| {
        let Fixture { db, file, .. } = Fixture::new(text);
        Vec::from_iter(
            declarations(&db, file)
                .iter()
                .map(|it| (it.header(&db).clone(), it.body(&db).clone())),
        )
    };
    assert_eq!(
        bodies(SAMPLE),
        bodies(&format!("// a\n{}", SAMPLE.replace(" = ", "  =\t")))
    );
}

#[test]
fn the_deepest_trees_fit_the_stack() {
    let run = || {
        for text in deep_declarations(MAX_DEPTH - 2) {
            let Fixture { db, file, .. } = Fixture::new(&text);
            assert!(!declarations(&db, file)[0].header(&db).is_broken);
        }
    };
    std::thread::Builder::new()
        .stack_size(4 << 20)
        .spawn(run)
        .unwrap()
        .join()
        .unwrap();
}

#[test]
fn any_text_keeps_the_invariants_of_a_body() {
    let mut random = fastrand::Rng::with_seed(4);
    let mut fixture = Fixture::new("");
    for _ in 0..300 {
        let text = damaged_sample(|limit| random.usize(..limit));
        let file = fixture.edit("main.bicep", &text);
        let db = &fixture.db;
        assert!(
            declarations(db, file).is_sorted_by_key(|decl| decl.source(db).full.start()),
            "{text}"
        );
        for decl in declarations(db, file) {
            let (body, source) = (decl.body(db), decl.source(db));
            for (id, expr) in body.exprs.iter() {
                let outer = body
                    .parent(id)
                    .map_or(source.full, |parent| source.range(parent));
                assert!(outer.contains_range(source.range(id)), "{text}");
                assert!(
                    body.descendants(id)
                        .all(|inner| body.ancestors(inner).any(|around| around == id)),
                    "{text}"
                );
                assert!(
                    *expr != Expr::Missing || !parse(db, file).errors().is_empty(),
                    "{text}"
                );
            }
        }
    }
}

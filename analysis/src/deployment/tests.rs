//! The model's answers, written as source text with `where` for the turn of a loop.

use std::fmt::Write;

use expect_test::{Expect, expect};

use super::*;
use crate::db::Db;
use crate::hir::{Decl, declarations};
use crate::resolve::ExprRef;
use crate::testing::Fixture;

/// Describes the declaration called `subject`.
fn check(
    text: &str,
    describe: impl for<'db> Fn(&'db dyn Db, Decl<'db>) -> String,
    expected: Expect,
) {
    let fixture = Fixture::new(text);
    let db: &dyn Db = &fixture.db;
    let subject = declarations(db, fixture.file)
        .iter()
        .find(|decl| decl.name(db) == "subject")
        .unwrap();
    expected.assert_eq(&describe(db, *subject));
}

fn operand<'db>(db: &'db dyn Db, it: &ExprRef<'db>) -> String {
    let mut text = it.decl.at(it.expr).text(db).to_owned();
    if let Some(iteration) = &it.iteration(db) {
        write!(
            text,
            " where {} is at {}",
            it.decl.name(db),
            operand(db, iteration)
        )
        .unwrap();
    }
    text
}

fn reference<'db>(db: &'db dyn Db, it: &Reference<'db>) -> String {
    let index = it
        .index
        .as_ref()
        .map_or(String::new(), |index| format!("[{}]", operand(db, index)));
    format!("{}{index}", it.target.name(db))
}

fn waits<'db>(db: &'db dyn Db, decl: Decl<'db>) -> String {
    let listed = |naming| {
        dependencies(db, decl, naming)
            .iter()
            .map(|it| reference(db, it))
            .collect::<Vec<_>>()
    };
    format!(
        "classic: {}; symbolic: {}",
        listed(Naming::Classic).join(", "),
        listed(Naming::Symbolic).join(", ")
    )
}

fn ids<'db>(db: &'db dyn Db, decl: Decl<'db>) -> String {
    scope(db, decl)
        .operands()
        .map(|it| operand(db, it))
        .collect::<Vec<_>>()
        .join("; ")
}

#[test]
fn an_index_is_carried_through_variables_and_existing_resources() {
    check(
        "resource parents 'A.B/c@2020-01-01' = [for i in range(0, 2): { name: 'p${i}' }]
         resource children 'A.B/c/d@2020-01-01' existing = [for j in range(0, 4): { parent: parents[j % 2], name: 'c' }]
         var ids = [for k in range(0, 3): children[k + 1].id]
         resource subject 'A.B/e@2020-01-01' = { name: 's', properties: { id: ids[2] } }",
        waits,
        expect![
            "classic: parents[j % 2 where children is at k + 1 where ids is at 2]; symbolic: parents[j % 2 where children is at k + 1 where ids is at 2]"
        ],
    );
}

#[test]
fn an_index_from_a_property_loop_means_the_whole_loop() {
    check(
        "resource all 'A.B/c@2020-01-01' = [for i in range(0, 2): { name: 'p${i}' }]
         resource subject 'A.B/e@2020-01-01' = { name: all[0].name, properties: { ids: [for i in [1]: all[i].id] } }",
        waits,
        expect!["classic: all; symbolic: all"],
    );
}

#[test]
fn only_a_symbolic_template_waits_for_an_existing_resource_and_only_to_read_it() {
    check(
        "resource made 'A.B/c@2020-01-01' = { name: 'made' }
         resource read 'A.B/d@2020-01-01' existing = { name: made.name }
         resource named 'A.B/d@2020-01-01' existing = { name: 'named' }
         resource subject 'A.B/e@2020-01-01' = { name: named.name, properties: read.properties }",
        waits,
        expect!["classic: made; symbolic: read"],
    );
}

#[test]
fn a_module_waits_for_what_names_an_existing_resource_at_runtime() {
    check(
        "resource made 'A.B/c@2020-01-01' = { name: 'made' }
         resource late 'A.B/d@2020-01-01' existing = { name: made.properties.other }
         module subject 'm.bicep' = { dependsOn: [late] }\n//- m.bicep\n",
        waits,
        expect!["classic: made; symbolic: made"],
    );
}

#[test]
fn a_child_has_the_scope_of_its_ancestor() {
    check(
        "resource groups 'Microsoft.Resources/resourceGroups@2024-03-01' existing = [for it in ['a', 'b']: {
           scope: subscription('sub')
           name: it
         }]
         resource parents 'A.B/c@2020-01-01' existing = [for i in range(0, 2): { scope: groups[i], name: 'p' }]
         resource subject 'A.B/c/d@2020-01-01' existing = { parent: parents[1], name: 'c' }",
        ids,
        expect!["'sub'; it where groups is at i where parents is at 1"],
    );
}

#[test]
fn a_scope_is_found_inside_variables() {
    check(
        "var scopes = { all: [tenant(), resourceGroup('sub', 'group')] }
         resource subject 'A.B/c@2020-01-01' existing = { scope: scopes.all[1], name: 'c' }",
        ids,
        expect!["'sub'; 'group'"],
    );
}

#[test]
fn a_circle_has_no_parents_and_no_dependencies() {
    check(
        "resource other 'A.B/c/d@2020-01-01' existing = { parent: subject, name: 'c' }
         resource subject 'A.B/c/d@2020-01-01' existing = { parent: other, name: 'c' }",
        |db, decl| {
            format!(
                "{} {} {}",
                ancestors(db, decl).count(),
                is_inlined(db, decl),
                waits(db, decl)
            )
        },
        expect!["0 false classic: ; symbolic: "],
    );
}

/// Compares the prover with every assignment of three parameters.
#[test]
fn a_guard_is_accepted_exactly_when_it_implies_the_condition() {
    fn formula(random: &mut fastrand::Rng, depth: u32) -> (String, u8) {
        if depth == 0 {
            let (name, table) = [("a", 0xAA), ("b", 0xCC), ("c", 0xF0)][random.usize(..3)];
            return (name.into(), table);
        }
        let [(x, p), (y, q), (z, r)] = [(); 3].map(|()| {
            let inner = random.u32(..depth);
            formula(random, inner)
        });
        match random.u8(..4) {
            0 => (format!("!{x}"), !p),
            1 => (format!("({x} && {y})"), p & q),
            2 => (format!("({x} || {y})"), p | q),
            _ => (format!("({x} ? {y} : {z})"), (p & q) | (!p & r)),
        }
    }
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..200 {
        let ((condition, needed), (guard, given)) =
            (formula(&mut random, 2), formula(&mut random, 3));
        let text = format!(
            "param a bool\nparam b bool\nparam c bool\nvar guard = {guard}
             resource target 'A.B/c@2020-01-01' = if ({condition}) {{ name: 'c' }}
             var subject = guard ? null : target"
        );
        let fixture = Fixture::new(&text);
        let subject = *declarations(&fixture.db, fixture.file).last().unwrap();
        let target = subject
            .body(&fixture.db)
            .exprs
            .iter()
            .nth_back(1)
            .unwrap()
            .0;
        assert_eq!(
            is_guarded(&fixture.db, subject, target),
            !given & !needed == 0,
            "{text}"
        );
    }
}

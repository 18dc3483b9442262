//! The edits of `tricep eject`, which rewrites the dialect as standard Bicep.
//!
//! [`next_step`] is asked again after its edits are applied, until it has none. Most of the dialect goes in the first
//! step. Each `@onlyIfNotExists(condition)` takes one of its own. An overridden `@allowed` may take more: its value is
//! added to the list that rejects it, and may then be rejected by a list that the module passes it on to.
//! A list that cannot be edited is in a JSON template or a registry,
//! so the relaxed copy that a build would embed becomes a file.

use indexmap::IndexSet;

use super::context::is_editable;
use super::enums::ClosedList;
use tricep_analysis::arm::{template_text, with_allowed_overridden};
use tricep_analysis::builtins::{Layout, bicep_text};
use tricep_analysis::db::Db;
use tricep_analysis::deployment::{Read, ReadForm};
use tricep_analysis::edit::TextEdit;
use tricep_analysis::files::{File, FileKind};
use tricep_analysis::finding::{Finding, FixHint, Severity};
use tricep_analysis::hir::{Anchor, Decl, DeclKind, ExprId, declarations};
use tricep_analysis::infer::infer;
use tricep_analysis::interface::using;
use tricep_analysis::portability::{Addition, additions};
use tricep_analysis::resolve::link;
use tricep_analysis::secrets::{hides_value_at, hides_values_in_messages, reported_findings};
use tricep_analysis::types::list;
use tricep_codes::Tags;
use tricep_compiler::diagnostics::unused_suppressions;
use tricep_syntax::quote;

/// The rules that have nothing to report in standard Bicep.
const DIALECT_RULES: [&str; 2] = ["allowed-value-overridden", "always-modified"];

#[derive(Default)]
pub struct Step {
    /// They may be for other files, or create one. Steps of different files may share an edit.
    pub edits: Vec<TextEdit>,
    /// What behaves differently afterwards, a sentence each.
    pub differences: Vec<String>,
}

impl Step {
    fn rewrite<'db>(&mut self, db: &'db dyn Db, decl: Decl<'db>, addition: Addition<'db>) {
        if let Some(rewrite) = addition.rewrite(db, decl) {
            self.edits.extend(rewrite.fix.edits);
            self.differences.extend(rewrite.difference);
        }
    }
}

/// For a file that had no errors before the first step. What has no standard form is left as it is.
pub fn next_step(db: &dyn Db, file: File) -> Step {
    let (mut step, mut skip) = (Step::default(), None);
    for &decl in declarations(db, file) {
        for addition in additions(db, decl) {
            match addition {
                Addition::ConditionalSkip(..) => _ = skip.get_or_insert((decl, addition)),
                _ => step.rewrite(db, decl, addition),
            }
        }
        for finding in reported_findings(db, decl) {
            if finding.severity == Severity::Error
                && matches!(finding.fix_hint, Some(FixHint::NotAllowed { .. }))
            {
                _ = allow_values(db, &finding, &mut step)
                    .or_else(|| copy_module(db, decl, &mut step));
            }
        }
    }
    // It copies a declaration and edits its users, so it must see every other edit done.
    if let Some((decl, addition)) = skip.filter(|_| step.edits.is_empty()) {
        step.rewrite(db, decl, addition);
    }
    step
}

/// Removes a code from a directive that only served the dialect. The removals of two codes may overlap.
pub fn next_removal(db: &dyn Db, file: File) -> Step {
    let is_for_dialect = |code: &str| {
        DIALECT_RULES.contains(&code)
            || tricep_codes::find(code).is_some_and(|it| it.code.has(Tags::OVERRIDABLE))
    };
    let mut unused = unused_suppressions(db, file).into_iter();
    let first = unused.find(|it| is_for_dialect(&file.text(db)[it.range]));
    Step {
        edits: first.map_or_else(Vec::new, |it| it.removal.edits),
        differences: Vec::new(),
    }
}

/// Sentences on the reads that the official compiler builds in another form.
pub fn fresh_reads(db: &dyn Db, file: File) -> Vec<String> {
    let (mut sentences, mut others) = (Vec::new(), IndexSet::new());
    for read in declarations(db, file)
        .iter()
        .flat_map(|&decl| fresh_reads_in(db, decl))
    {
        let Some((resource, property)) = read.declared().zip(read.property(db)) else {
            continue;
        };
        let resource = resource.name(db);
        if read.is_omitted_from_put_response(db) {
            sentences.push(format!(
                "Microsoft's compiler reads `{resource}.properties.{property}` from the answer to the PUT, which is known \
                 to lack it. Write `{resource}.?properties!.{property}`, a separate GET with any compiler."
            ));
        } else {
            others.insert(format!("{resource}.properties.{property}"));
        }
    }
    if !others.is_empty() {
        let others = list(others);
        sentences.push(format!("Microsoft's compiler reads {others} from the answer to the PUT, and not with a separate GET."));
    }
    sentences
}

fn fresh_reads_in<'db>(db: &'db dyn Db, decl: Decl<'db>) -> impl Iterator<Item = Read<'db>> {
    let body = decl.body(db);
    let ends_chain =
        |&expr: &ExprId| body.access(expr).is_some() && body.access_into(expr).is_none();
    let ends = body.exprs.iter().map(|(expr, _)| expr).filter(ends_chain);
    ends.filter_map(move |expr| Read::around(db, decl.expr_ref(expr)))
        .filter(move |read| read.form(db) == Some(ReadForm::Fresh))
}

/// Adds what `rejection` is about to the list that lacks it.
fn allow_values<'db>(db: &'db dyn Db, rejection: &Finding<'db>, step: &mut Step) -> Option<()> {
    let (decl, Anchor::Expr(expr)) = (rejection.place.decl, rejection.place.anchor) else {
        return None;
    };
    if hides_value_at(db, decl.expr_ref(expr)) || hides_values_in_messages(db, decl) {
        return None;
    }
    let file = decl.file(db);
    let closed = ClosedList::behind(db, rejection)
        .filter(|it| is_editable(db, file, it.annotated().decl.file(db)))?;
    let allowed = closed.annotated().choices(db)?.values;
    let given = infer(db, decl).ty(expr).non_null(db);
    let given = given.item(db).unwrap_or(given).choices(db)?.values;
    for value in given.into_iter().filter(|it| !allowed.contains(it)) {
        let value = bicep_text(&value.constant(db)?, Layout::OneLine);
        step.edits.push(closed.adding(db, &value)?);
        let label = closed.label(db, file);
        step.differences
            .push(format!("{label} now allows `{value}`, for every caller."));
    }
    Some(())
}

/// Points `caller`, a module or a parameter's value, at a relaxed copy of its JSON template.
fn copy_module<'db>(db: &'db dyn Db, caller: Decl<'db>, step: &mut Step) -> Option<()> {
    let file = caller.file(db);
    let (linking, callers, path) = match caller.kind(db) {
        DeclKind::Module => {
            let path = file
                .path(db)
                .with_extension(format!("{}.json", caller.name(db)));
            (caller, vec![caller], path)
        }
        _ => (
            using(db, file)?,
            declarations(db, file).to_vec(),
            file.path(db).with_extension("relaxed.json"),
        ),
    };
    let original = link(db, linking)
        .file()
        .filter(|it| it.kind(db) == FileKind::Json)?;
    let copy = Some(File::at(db, &path)).filter(|it| !it.exists(db))?;
    let relaxed =
        with_allowed_overridden(db, callers, template_text(db, original).as_ref().ok()?).ok()?;
    let (target, name) = (
        linking.at(linking.body(db).target?),
        path.file_name()?.to_str()?,
    );
    step.edits
        .push(TextEdit::insert(copy, 0.into(), relaxed.written() + "\n"));
    step.edits.push(target.replace(db, quote(name)));
    step.differences.push(format!(
        "{} is replaced by {name}, a copy without the overridden lists. The copy does not follow changes to the original.",
        target.text(db)
    ));
    Some(())
}

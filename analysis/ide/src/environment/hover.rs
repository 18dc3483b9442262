//! The hover section with the value of what is under the cursor, as a table where environments or module calls differ.

use std::sync::Arc;

use indexmap::IndexSet;
use rowan::{TextRange, TextSize};
use tricep_analysis::builtins::{Layout, bicep_text};
use tricep_analysis::db::Db;
use tricep_analysis::files::{File, FileKind};
use tricep_analysis::hir::{Decl, DeclKind, Expr, ExprId, decl_at};
use tricep_analysis::resolve::bindings;
use tricep_analysis::secrets::{hides_value_at, hides_values};
use tricep_analysis::types::literal_value;
use tricep_plan::{Plan, Value, concealed};

use super::calls::{Call, calls};
use super::skipped::{why_not_called, why_skipped};
use super::{Planned, Secrets};
use crate::hover::{Hover, hover_of};
use crate::markdown::{self, code, code_block, paragraphs, shortened};
use crate::symbol::{MentionSite, mention_at};

const CELL_LENGTH: usize = 80;
/// Of one loop.
const LISTED_VALUES: usize = 4;
/// Of one environment.
const LISTED_CALLS: usize = 6;
const BLOCK_LINES: usize = 24;
const BLOCK_LENGTH: usize = 2000;
/// A hover must be quick, so a larger value is only said to be large.
const MAX_VALUE_SIZE: usize = 256 << 10;

/// One environment to take values from.
#[derive(Clone)]
pub struct Sample {
    pub name: String,
    pub is_active: bool,
    pub planned: Arc<Planned>,
    pub secrets: Arc<Secrets>,
}

#[derive(Clone, Copy)]
enum Subject<'db> {
    /// A parameter, a variable or an output.
    Binding(Decl<'db>),
    /// A resource or a module, whose value is its name.
    Named(Decl<'db>),
    Expr(Decl<'db>, ExprId),
}

struct Row<'a> {
    sample: &'a Sample,
    /// Empty where all calls agree.
    call: String,
    outcome: Outcome,
}

#[derive(Clone)]
enum Outcome {
    /// Distinct, and safe to show.
    Values(Vec<Value>),
    NotDeployed(String),
    /// It stands for this many rows.
    Omitted(usize),
}

/// Adds the values to `hover`, or makes one for an operator or a string, which have none of their own.
pub fn with_values(
    db: &dyn Db,
    file: File,
    offset: TextSize,
    samples: &[Sample],
    hover: Option<Hover>,
) -> Option<Hover> {
    let Some((subject, range)) = subject_at(db, file, offset) else {
        return hover;
    };
    let rows = samples.iter().flat_map(|it| rows(db, file, subject, it));
    let rows: Vec<Row<'_>> = rows.collect();
    let Some(section) = section(&rows, matches!(subject, Subject::Named(_))) else {
        return hover;
    };
    let is_secret = |row: &Row<'_>| matches!(&row.outcome, Outcome::Values(all) if all.iter().any(Value::has_secret));
    // The type of a constant spells it out.
    let hover = match rows.iter().any(is_secret) {
        true => hover_of(db, file, offset, true),
        false => hover,
    };
    Some(match hover {
        Some(hover) => Hover {
            markdown: paragraphs([hover.markdown, section]),
            ..hover
        },
        None => Hover {
            range,
            markdown: section,
        },
    })
}

fn subject_at(db: &dyn Db, file: File, offset: TextSize) -> Option<(Subject<'_>, TextRange)> {
    let decl = decl_at(db, file, offset)?;
    let (body, source) = (decl.body(db), decl.source(db));
    let expr = match mention_at(db, file, offset).map(|it| it.site) {
        Some(MentionSite::Name) => return Some((declared(db, decl)?, source.name)),
        Some(MentionSite::Expr(expr)) => expr,
        Some(MentionSite::Key { value, .. }) => value,
        Some(_) => return None,
        None => source.expr_at(offset)?,
    };
    let range = source.range(expr);
    if let Expr::Name(_) = body[expr]
        && !hides_value_at(db, decl.expr_ref(expr))
        && let Some(subject) = bindings(db, decl).value(expr)
        && let Some(subject) = declared(db, subject)
    {
        return Some((subject, range));
    }
    // The plan records no expressions of a parameter file, and a literal is its own value.
    let is_computed = file.kind(db) == FileKind::Bicep && literal_value(body, expr).is_none();
    is_computed.then_some((Subject::Expr(decl, expr), range))
}

fn declared<'db>(db: &'db dyn Db, decl: Decl<'db>) -> Option<Subject<'db>> {
    match decl.kind(db) {
        DeclKind::Var if decl.file(db).kind(db) == FileKind::Parameters => None,
        DeclKind::Param | DeclKind::ParamValue | DeclKind::Var | DeclKind::Output => {
            Some(Subject::Binding(decl))
        }
        DeclKind::Resource | DeclKind::Module => Some(Subject::Named(decl)),
        _ => None,
    }
}

fn rows<'a, 'db>(
    db: &'db dyn Db,
    file: File,
    subject: Subject<'db>,
    sample: &'a Sample,
) -> Vec<Row<'a>> {
    let plan = &sample.planned.plan;
    let (Subject::Binding(decl) | Subject::Named(decl) | Subject::Expr(decl, _)) = subject;
    let calls = if file.kind(db) == FileKind::Parameters {
        vec![Call::new(db, plan, Plan::ROOT, Some(decl))]
    } else {
        // The condition of a nested resource lies in other declarations too.
        let only = decl.parent(db).is_none().then_some(decl);
        calls(db, plan, file, only)
    };
    let row = |call: String, outcome: Outcome| Row {
        sample,
        call,
        outcome,
    };
    if calls.is_empty() {
        let reason = why_not_called(db, plan, file).map(Outcome::NotDeployed);
        return Vec::from_iter(reason.map(|it| row(String::new(), it)));
    }
    let mut rows = Vec::new();
    for call in &calls {
        let outcome = outcome(db, call, subject, &sample.secrets);
        rows.extend(outcome.map(|it| row(call.path(), it)));
    }
    if all_agree(&rows) {
        rows.truncate(1);
        rows.iter_mut().for_each(|it| it.call.clear());
    } else if rows.len() > LISTED_CALLS {
        let omitted = Outcome::Omitted(rows.len() - LISTED_CALLS);
        rows.truncate(LISTED_CALLS);
        rows.push(row(String::new(), omitted));
    }
    rows
}

fn outcome<'db>(
    db: &'db dyn Db,
    call: &Call<'_, 'db>,
    subject: Subject<'db>,
    secrets: &Secrets,
) -> Option<Outcome> {
    let (decl, name, values, is_hidden) = match subject {
        Subject::Binding(decl) => {
            let values = Vec::from_iter(call.binding(decl));
            (decl, decl.name(db).as_str(), values, hides_values(db, decl))
        }
        Subject::Named(decl) => (decl, "", call.names(decl), false),
        Subject::Expr(decl, expr) => {
            let body = decl.body(db);
            let name = body.named_access(expr).map(|(_, name)| name);
            let name = name.or(body.name_of(expr)).map_or("", |it| it.as_str());
            let is_hidden = hides_values(db, decl) || hides_value_at(db, decl.expr_ref(expr));
            (decl, name, call.values(decl, expr), is_hidden)
        }
    };
    if values.is_empty() {
        return why_skipped(db, std::slice::from_ref(call), decl).map(Outcome::NotDeployed);
    }
    let mut seen = IndexSet::new();
    let mut shown = Vec::new();
    for value in values {
        // One more than is listed shows that there are more.
        if shown.len() > LISTED_VALUES {
            break;
        }
        let value = if value.size() > MAX_VALUE_SIZE {
            return None;
        } else if is_hidden {
            concealed(&value)
        } else {
            secrets.showable(name, &value)
        };
        if seen.insert(value.to_string()) {
            shown.push(value);
        }
    }
    Some(Outcome::Values(shown))
}

/// By what is shown, so that the table does not tell whether two secrets differ.
fn all_agree(rows: &[Row<'_>]) -> bool {
    let mut texts = rows.iter().map(|row| match &row.outcome {
        Outcome::Values(values) => values.iter().map(Value::to_string).collect(),
        Outcome::NotDeployed(reason) => vec![reason.clone()],
        Outcome::Omitted(_) => Vec::new(),
    });
    let first = texts.next();
    texts.all(|it| Some(it) == first)
}

fn section(rows: &[Row<'_>], is_name: bool) -> Option<String> {
    let first = rows.first()?;
    if all_agree(rows) {
        let names: Vec<String> = rows.iter().map(|it| environment(it.sample)).collect();
        return sentence(&names.join(", "), &first.outcome, is_name);
    }
    // A cell is too small for most objects, so the active environment's comes first in full.
    let mut active = rows.iter().filter(|it| it.sample.is_active);
    let in_full = match (active.next(), active.next()) {
        (Some(only), None) if long_value(&only.outcome).is_some() => {
            sentence(&environment(only.sample), &only.outcome, is_name)
        }
        _ => None,
    };
    let table = table(rows, is_name);
    Some(paragraphs(in_full.into_iter().chain([table])))
}

fn environment(sample: &Sample) -> String {
    let name = markdown::text(&sample.name);
    if sample.is_active {
        format!("**{name}**")
    } else {
        name
    }
}

fn sentence(environments: &str, outcome: &Outcome, is_name: bool) -> Option<String> {
    let lead = if is_name { "Name" } else { "Value" };
    let lead = format!("{lead} in {environments}:");
    if let Some(value) = long_value(outcome) {
        let text = bicep_text(value, Layout::Indented);
        let mut lines: Vec<&str> = text.lines().take(BLOCK_LINES + 1).collect();
        if let Some(last) = lines.get_mut(BLOCK_LINES) {
            *last = "...";
        }
        let block = code_block(&shortened(&lines.join("\n"), BLOCK_LENGTH));
        return Some(paragraphs([lead, block]));
    }
    match outcome {
        Outcome::Values(values) => Some(format!("{lead} {}", listed(values, code))),
        Outcome::NotDeployed(reason) => Some(format!("Not deployed in {environments}: {reason}.")),
        Outcome::Omitted(_) => None,
    }
}

fn long_value(outcome: &Outcome) -> Option<&Value> {
    match outcome {
        Outcome::Values(values) if let [only] = values.as_slice() => {
            (only.to_string().chars().count() > CELL_LENGTH).then_some(only)
        }
        _ => None,
    }
}

fn listed(values: &[Value], as_code: fn(&str) -> String) -> String {
    let first = values.iter().take(LISTED_VALUES);
    let texts = first.map(|it| as_code(&shortened(&it.to_string(), CELL_LENGTH)));
    let mut texts: Vec<String> = texts.collect();
    if values.len() > LISTED_VALUES {
        texts.push("...".to_owned());
    }
    texts.join(", ")
}

fn table(rows: &[Row<'_>], is_name: bool) -> String {
    let has_calls = rows.iter().any(|it| !it.call.is_empty());
    let line = |environment: &str, call: &str, value: &str| match has_calls {
        true => format!("| {environment} | {call} | {value} |"),
        false => format!("| {environment} | {value} |"),
    };
    let heading = if is_name { "name" } else { "value" };
    let mut lines = vec![
        line("environment", "module call", heading),
        line("---", "---", "---"),
    ];
    for row in rows {
        let value = match &row.outcome {
            Outcome::Values(values) => listed(values, code_in_cell),
            Outcome::NotDeployed(reason) if reason.contains('|') => {
                format!("not deployed: {}", markdown::text(reason))
            }
            Outcome::NotDeployed(reason) => format!("not deployed: {reason}"),
            Outcome::Omitted(count) => format!("and {count} more"),
        };
        let call = match row.call.as_str() {
            "" => String::new(),
            path => code_in_cell(path),
        };
        lines.push(line(&environment(row.sample), &call, &value));
    }
    lines.join("\n")
}

/// A bar ends a cell even inside code, and parsers disagree on how to escape it there.
fn code_in_cell(text: &str) -> String {
    if text.contains('|') {
        markdown::text(text)
    } else {
        code(text)
    }
}

//! Templates, resources and expressions that are too large for Resource Manager to accept.

use std::cmp::Reverse;
use std::fmt::Write;

use indexmap::IndexMap;
use tricep_analysis::arm::eval::Causes;
use tricep_analysis::arm::{Expression, Module, Object, source_template, template_text};
use tricep_analysis::db::Db;
use tricep_analysis::files::{File, FileKind};
use tricep_analysis::hir::{Decl, DeclKind, declarations_of};
use tricep_analysis::resolve::link;
use tricep_analysis::template::MAX_EXPRESSION_LENGTH;

use super::{Finding, TEMPLATE_TOO_LARGE};
use crate::{Plan, ResourceId, Subject};

const MEGABYTE: usize = 1 << 20;
const MAX_REQUEST_BYTES: usize = 4 * MEGABYTE;
const MAX_RESOURCE_BYTES: usize = MEGABYTE;
/// How many times longer than its `size` an expression can be as JSON, with names of functions and escapes.
const SIZE_MARGIN: usize = 3;
/// For a template's schema, version and generator.
const HEADER_BYTES: usize = 512;
const MAX_NAMED_MODULES: usize = 3;

pub(super) fn check(db: &dyn Db, plan: &Plan, findings: &mut Vec<Finding>) {
    findings.extend(large_template(db, plan));
    findings.extend(long_expressions(db, plan));
    findings.extend(
        plan.written()
            .into_iter()
            .filter_map(|id| large_resource(plan, id)),
    );
}

fn large_resource(plan: &Plan, id: ResourceId) -> Option<Finding> {
    let body = &plan[id].body;
    if body.size() * SIZE_MARGIN <= MAX_RESOURCE_BYTES || !body.is_known() || !plan.is_certain(id) {
        return None;
    }
    let bytes = body.to_json().to_string().len();
    (bytes > MAX_RESOURCE_BYTES).then(|| {
        let message = format!(
            "The resource has {}, and the limit for one is 1 MB.",
            megabytes(bytes)
        );
        Finding::new(TEMPLATE_TOO_LARGE, plan, Subject::Resource(id), message)
    })
}

/// Those of the outermost template. A module's are found when that is planned alone.
fn long_expressions(db: &dyn Db, plan: &Plan) -> Vec<Finding> {
    let root = &plan[Plan::ROOT];
    let Some(Ok(template)) = root.file.map(|file| source_template(db, file)) else {
        return Vec::new();
    };
    let mut findings = Vec::new();
    let mut check = |subject: &dyn Fn() -> Subject, definition: &Expression| {
        let length = longest_expression(definition);
        if length > MAX_EXPRESSION_LENGTH {
            let message = format!(
                "An expression here has {length} characters in the template, and the limit is {MAX_EXPRESSION_LENGTH}. Move its constant parts to variables."
            );
            let finding = Finding::new(TEMPLATE_TOO_LARGE, plan, subject(), message);
            findings.push(Finding {
                causes: Causes::default(),
                ..finding
            });
        }
    };
    for (name, definition) in template.variables.named() {
        check(&|| Subject::Variable(name.into()), definition);
    }
    for (name, definition) in template.outputs.named() {
        check(&|| Subject::Output(name.into()), definition);
    }
    for resource in &template.resources {
        let subject = || {
            let mut instances = root.resources.iter().copied();
            let instance = instances.find(|&id| plan[id].source == resource.source);
            instance.map_or(Subject::Template, Subject::Resource)
        };
        for (_, member) in &resource.body.0 {
            check(&subject, member);
        }
    }
    findings
}

/// The most characters between one pair of brackets, or 0 if that is far from the limit.
fn longest_expression(expression: &Expression) -> usize {
    match expression {
        Expression::Call(..) | Expression::Access(_) => {
            let mut text = String::new();
            if expression.size() * SIZE_MARGIN > MAX_EXPRESSION_LENGTH {
                _ = write!(text, "{expression}");
            }
            text.chars().count()
        }
        _ => {
            let mut longest = 0;
            expression.for_each_child(&mut |it| longest = longest.max(longest_expression(it)));
            longest
        }
    }
}

fn large_template(db: &dyn Db, plan: &Plan) -> Option<Finding> {
    let root = plan[Plan::ROOT].file?;
    if size_bound(db, root) <= MAX_REQUEST_BYTES
        || template_text(db, root).as_ref().ok()?.bytes() <= MAX_REQUEST_BYTES
        || compact_size(db, root) <= MAX_REQUEST_BYTES
    {
        return None;
    }
    let mut message = format!(
        "The template has {} without white space, and the limit is 4 MB.",
        megabytes(compact_size(db, root))
    );

    // From the declarations, since a call is embedded once whatever its condition and its count are.
    let mut calls: IndexMap<File, Vec<Decl<'_>>> = IndexMap::new();
    for module in declarations_of(db, root, DeclKind::Module) {
        if let Some(file) = link(db, module).file() {
            calls.entry(file).or_default().push(module);
        }
    }
    let weight = |file: File, calls: &[Decl<'_>]| compact_size(db, file) * calls.len();
    calls.sort_by_cached_key(|&file, calls| Reverse(weight(file, calls)));
    let mut heaviest = Vec::new();
    for (&file, calls) in calls.iter().take(MAX_NAMED_MODULES) {
        let (name, size) = (calls[0].name(db), megabytes(weight(file, calls)));
        heaviest.push(match calls.len() {
            1 => format!("`{name}` ({size})"),
            count => format!("`{name}` and its like ({count} calls, {size})"),
        });
    }
    if !heaviest.is_empty() {
        message += &format!(
            " Each module declaration holds a copy of its template, and a loop holds only one. The largest: {}.",
            heaviest.join(", ")
        );
    }

    let largest = calls.first().map(|(_, calls)| calls[0]);
    let is_largest = |&&id: &&ResourceId| plan[id].source.map(|it| it.decl(db)) == largest;
    let call = plan[Plan::ROOT].resources.iter().find(is_largest);
    let subject = call.map_or(Subject::Template, |&id| Subject::Resource(id));
    Some(Finding {
        causes: Causes::default(),
        ..Finding::new(TEMPLATE_TOO_LARGE, plan, subject, message)
    })
}

/// More than the template's length, from the form that the plan has made already. It spares nearly every file a build.
#[salsa::tracked(returns(copy))]
fn size_bound(db: &dyn Db, file: File) -> usize {
    if file.kind(db) == FileKind::Json {
        return file.text(db).len();
    }
    let Ok(template) = source_template(db, file) else {
        return 0;
    };
    let mut parts: Vec<&Object> = vec![
        &template.metadata,
        &template.definitions,
        &template.parameters,
        &template.variables,
        &template.outputs,
    ];
    parts.extend(template.functions.iter().map(|it| &it.output));
    let mut bound: usize = 0;
    for resource in &template.resources {
        parts.extend([&resource.identity, &resource.body]);
        // The dialect writes a decorated resource more than once.
        if !resource.options.is_empty() {
            parts.extend([&resource.body; 2]);
        }
        if let Some(Module::File { file, .. }) = resource.module {
            bound = bound.saturating_add(size_bound(db, file));
        }
    }
    let members = parts.into_iter().flat_map(|it| &it.0);
    let own: usize = members
        .flat_map(|(key, value)| [key, value])
        .map(Expression::size)
        .sum();
    bound.saturating_add(SIZE_MARGIN * own + HEADER_BYTES)
}

/// The tools that deploy a template send it without white space.
#[salsa::tracked(returns(copy))]
fn compact_size(db: &dyn Db, file: File) -> usize {
    let text = template_text(db, file).as_ref();
    text.map_or(0, |text| text.compact_bytes())
}

fn megabytes(bytes: usize) -> String {
    format!("{:.2} MB", bytes as f64 / MEGABYTE as f64)
}

//! Where the value of a read comes from at deployment time, and what it may lack.

use crate::markdown::{self, code};
use crate::symbol::{Mention, MentionSite};
use tricep_analysis::db::Db;
use tricep_analysis::deployment::{Availability, Read, ReadForm, ReadSource, is_guarded};
use tricep_analysis::edit::symbol_text;
use tricep_analysis::files::{File, FileKind};
use tricep_analysis::hir::{Decl, DeclKind, Expr, declarations_of};
use tricep_analysis::infer::{ReferenceCall, ReferenceTarget, TargetSyntax};
use tricep_analysis::resolve::link;
use tricep_analysis::types::resource_of;
use tricep_compiler::diagnostics::diagnostics;

pub(super) fn section<'db>(db: &'db dyn Db, mention: &Mention<'db>) -> Option<String> {
    let MentionSite::Expr(expr) = mention.site else {
        return None;
    };
    let here = mention.decl.expr_ref(expr);
    let read = Read::around(db, here)
        .filter(|_| !matches!(here.node(db), Expr::Name(_) | Expr::Child { .. }))?;
    let warning = |text: String| format!("**Warning:** {}", markdown::description(&text));
    let problem = read
        .missing(db)
        .map(|it| it.message(db, &read))
        .or_else(|| Some(read.partial(db)?.message(db, &read)));
    let has_problem = problem.is_some();
    let source = match &read.source {
        ReadSource::Symbol(resource, _) => by_symbol(db, &read, *resource, has_problem)?,
        ReadSource::Call(call) => by_call(db, &read, call, has_problem),
    };
    let mut parts = match problem {
        None => vec![source],
        // Editors put the diagnostics at the cursor above the hover's own text.
        Some(message) if is_reported_at(db, mention, &message) => {
            vec![format!("**Warning: partial read.** {source}")]
        }
        Some(message) => vec![warning(message), source],
    };
    if let ReadSource::Call(call) = &read.source
        && let Some(target) = &call.target
    {
        parts.extend(timing(db, call, target).map(warning));
    }
    Some(markdown::paragraphs(parts))
}

fn is_reported_at<'db>(db: &'db dyn Db, mention: &Mention<'db>, message: &str) -> bool {
    diagnostics(db, mention.decl.file(db))
        .iter()
        .any(|it| it.range.contains_range(mention.range) && it.message == message)
}

/// What can be said of a GET that has no warning, as a sentence with a space before it.
fn completeness<'db>(db: &'db dyn Db, read: &Read<'db>, has_problem: bool) -> &'static str {
    match read.availability(db) {
        _ if has_problem => "",
        Availability::Any => " The read is complete.",
        Availability::PutOnly | Availability::NotReturned => {
            " Azure leaves this property, or parts of it, out of its answer."
        }
    }
}

fn by_symbol<'db>(
    db: &'db dyn Db,
    read: &Read<'db>,
    resource: Decl<'db>,
    has_problem: bool,
) -> Option<String> {
    let (name, version) = (
        resource.name(db),
        &resource_of(db, resource).as_ref().ok()?.version,
    );
    let complete = completeness(db, read, has_problem);
    Some(match read.form(db)? {
        ReadForm::Get => format!("Read with a separate GET, in API version {version}.{complete}"),
        ReadForm::Fresh => format!(
            "Read with a separate GET, as `reference('{name}', '{version}', 'full')`.{complete} The official compiler \
             writes `reference('{name}')`, the provider's answer to the PUT, which may leave this property out."
        ),
        ReadForm::FromPutResponse(reason) if read.availability(db) != Availability::Any => {
            format!(
                "Read from the provider's answer to the PUT, as `reference('{name}')`, because {reason}."
            )
        }
        ReadForm::FromPutResponse(reason) => format!(
            "Read from the provider's answer to the PUT, as `reference('{name}')`{}. That holds what the provider cares to \
             echo. For a separate GET, write `{name}.?properties`.",
            if has_problem {
                String::new()
            } else {
                format!(", because {reason}")
            }
        ),
    })
}

fn by_call<'db>(
    db: &'db dyn Db,
    read: &Read<'db>,
    call: &ReferenceCall<'db>,
    has_problem: bool,
) -> String {
    let subject = call.target.as_ref().map_or_else(
        || "the resource".to_owned(),
        |target| code(&target.type_name),
    );
    let extent = match call.is_full {
        Some(true) => {
            "its `properties`, with `location`, `sku`, `kind`, `tags`, `identity`, `apiVersion` and `resourceId` around them"
        }
        Some(false) => {
            "only its `properties`; `'Full'` as a third argument adds `location`, `identity` and the rest"
        }
        None => "its `properties`, or the whole resource if the third argument is `'Full'`",
    };
    if !read.is_answered_by_put(db, call) {
        let is_record = call.version.is_none()
            && call
                .target
                .as_ref()
                .is_none_or(ReferenceTarget::is_deployment);
        let source = if is_record {
            "from the record of that deployment, once it has finished"
        } else {
            "with a separate GET"
        };
        return format!(
            "Reads {subject} {source}, and gives {extent}.{}",
            completeness(db, read, has_problem)
        );
    }
    let symbol = call
        .target
        .as_ref()
        .and_then(|target| symbol_text(db, call.call.decl, target));
    let advice = match symbol.zip(read.property(db)) {
        _ if read.availability(db) == Availability::PutOnly => {
            " Only that answer has this property, so do not add an API version.".to_owned()
        }
        _ if read.availability(db) == Availability::NotReturned => String::new(),
        _ if !has_problem => {
            " This property is set in the resource's body, so it is echoed.".to_owned()
        }
        Some((symbol, property)) => {
            format!(
                " You can also write {}.",
                code(&format!("{symbol}.properties.{property}"))
            )
        }
        None => String::new(),
    };
    format!("Reads {subject} from the answer to this deployment's PUT, and gives {extent}.{advice}")
}

/// Why the target may not be there when it is read.
fn timing<'db>(
    db: &'db dyn Db,
    call: &ReferenceCall<'db>,
    target: &ReferenceTarget<'db>,
) -> Option<String> {
    let Some(declared) = target.declared.filter(|it| !it.header(db).is_existing) else {
        let is_creator = |decl: &Decl<'db>| {
            link(db, *decl)
                .file()
                .is_some_and(|it| creates(db, it, &target.type_name))
        };
        let module = declarations_of(db, call.call.decl.file(db), DeclKind::Module)
            .find(is_creator)?
            .name(db);
        return Some(format!(
            "The module `{module}` creates a resource of this type. If it is this one, the GET does not wait for it, not \
             even with `dependsOn`. Read an output of `{module}`, or an `existing` resource with `dependsOn: [{module}]`."
        ));
    };
    let may_be_skipped = match target.syntax {
        TargetSyntax::Member(symbol) => !is_guarded(db, symbol.decl, symbol.expr),
        TargetSyntax::Symbol | TargetSyntax::Computed(..) => declared.header(db).is_conditional,
    };
    let outcome = match call.version {
        Some(_) => "the GET fails, or finds an old resource of the same name",
        None => "the deployment fails validation",
    };
    let name = declared.name(db);
    may_be_skipped.then(|| format!("If the condition of `{name}` is false, {outcome}. Read it only under the same condition, or with `{name}.?`."))
}

fn creates(db: &dyn Db, module: File, type_name: &str) -> bool {
    if module.kind(db) == FileKind::Json {
        return module
            .text(db)
            .contains(&format!("\"type\": \"{type_name}\""));
    }
    let mut deployed =
        declarations_of(db, module, DeclKind::Resource).filter(|it| !it.header(db).is_existing);
    deployed.any(|decl| {
        resource_of(db, decl)
            .as_ref()
            .is_ok_and(|it| it.name.eq_ignore_ascii_case(type_name))
    })
}

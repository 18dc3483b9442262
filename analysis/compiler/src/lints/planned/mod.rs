//! The findings of a plan as those of the linter: which file reports each, and where.
//!
//! Each `.bicep` file is planned alone, with every parameter unknown, and each parameter file with its values. So a
//! mistake comes up in the plan of every file that leads to it. It belongs to the innermost of those: the module itself
//! if it is wrong for any arguments, else the caller that passes them, else the parameter file.
//!
//! A [`Report`] has a *home* in the file that was planned, and an *origin*, the expression that fails, which may lie
//! in a module. The calls between them are its trail.
//!
//! Nothing here runs for `diagnostics`, so neither a build nor the answer to an edit waits for a plan.

mod fixes;
mod typos;

use tricep_analysis::arm::SourceRef;
use tricep_analysis::db::Db;
use tricep_analysis::files::{File, FileKind};
use tricep_analysis::finding::Place;
use tricep_analysis::hir::{Anchor, DeclKind, declarations_of};
use tricep_analysis::interface::using;
use tricep_plan::{Binding, Context, Finding, Offline, Options, Plan, Subject, plan_file};

use self::fixes::Reordering;
pub(super) use self::fixes::fix;
pub(super) use self::typos::respelling;

/// How many parameters beside the first are shown as causes.
const MAX_CAUSES: usize = 3;

#[derive(Clone, Debug, PartialEq, Eq, salsa::SalsaValue)]
pub(crate) struct Report<'db> {
    pub(crate) code: &'static str,
    pub(crate) message: String,
    /// Such as ``module `network`, resource `subnets[2]` ``. Empty for the outermost template as a whole.
    pub(crate) path: String,
    /// `None` if a JSON template was planned.
    pub(crate) home: Option<Place<'db>>,
    pub(crate) origin: Option<Place<'db>>,
    /// Whether the problem lies inside a JSON template, so that `origin` is only the call of that.
    pub(crate) is_in_json: bool,
    /// The other resources that take part, the trail, and the parameters, each with what to say there.
    pub(crate) stops: Vec<(Place<'db>, String)>,
    /// Whether the plan of a module, or of the template alone, has it too.
    pub(crate) is_inherited: bool,
    pub(crate) reordering: Option<Reordering<'db>>,
    /// For a typo, the string at fault and its right value.
    respelling: Option<(Place<'db>, String)>,
    /// The module of the outermost template that it lies in.
    call: Option<Place<'db>>,
}

/// The file must be one that can be planned.
#[salsa::tracked(returns(deref))]
pub(crate) fn reports<'db>(db: &'db dyn Db, file: File) -> Vec<Report<'db>> {
    let options = Options {
        context: Context::of(db, file),
        is_for_any_parameters: file.kind(db) != FileKind::Parameters,
        is_for_findings: true,
        ..Options::default()
    };
    match plan_file(db, file, &options, &mut Offline) {
        Ok(plan) => reports_of(db, file, &plan),
        Err(_) => Vec::new(),
    }
}

/// The report that the linter shows as `shown`.
fn report_behind<'db>(
    db: &'db dyn Db,
    shown: &tricep_analysis::finding::Finding<'db>,
) -> Option<&'db Report<'db>> {
    let mut all = reports(db, shown.place.decl.file(db)).iter();
    all.find(|it| it.home == Some(shown.place) && it.message == shown.message)
}

/// `plan` is one of `file`.
pub(crate) fn reports_of<'db>(db: &'db dyn Db, file: File, plan: &Plan) -> Vec<Report<'db>> {
    let findings = tricep_plan::findings(db, plan);
    let each = findings.iter();
    each.map(|finding| report(db, file, plan, finding))
        .collect()
}

pub(crate) fn report<'db>(
    db: &'db dyn Db,
    file: File,
    plan: &Plan,
    finding: &Finding,
) -> Report<'db> {
    let place = |source: SourceRef| source.place(db);
    let origin = finding.place(db, plan);
    let mut stops = Vec::new();
    for (other, note) in &finding.others {
        let deployment = plan[*other].deployment;
        let other = plan.place_of(db, deployment, &Subject::Name(*other));
        stops.extend(other.map(|it| (it, note.clone())));
    }
    let mut call = None;
    for step in plan.trail(finding.deployment) {
        call = plan[step].source.map(place);
        let note = format!("It is reached through `{}`.", plan[step].label());
        stops.extend(call.map(|it| (it, note)));
    }

    let home = if file.kind(db) == FileKind::Parameters {
        let causes = causes(db, file, plan, finding);
        let statement =
            using(db, file).map(|it| it.at(it.body(db).target.map_or(Anchor::Name, Anchor::Expr)));
        for (assignment, binding) in causes.iter().take(1 + MAX_CAUSES) {
            let note = format!("`{}` is {}.", binding.name, binding.value.quoted());
            stops.push((*assignment, note));
        }
        causes
            .first()
            .map(|(assignment, _)| *assignment)
            .or(statement)
    } else {
        origin.filter(|it| it.decl.file(db) == file).or(call)
    };

    let is_whole = finding.deployment == Plan::ROOT && finding.subject == Subject::Template;
    let template = plan[finding.deployment].file;
    let mut report = Report {
        code: finding.code,
        message: finding.message.clone(),
        path: if is_whole {
            String::new()
        } else {
            plan.path(finding.deployment, &finding.subject)
        },
        home,
        origin,
        is_in_json: template.is_none_or(|it| it.kind(db) == FileKind::Json),
        stops,
        is_inherited: is_inherited(db, file, plan, finding, origin),
        reordering: finding.fix_hint.and_then(|it| Reordering::of(db, plan, it)),
        respelling: None,
        call,
    };
    typos::locate(db, file, &finding.respellings, &mut report);
    report
}

/// The assignments in a parameter file that lead to the finding, the likeliest first.
fn causes<'db, 'p>(
    db: &'db dyn Db,
    file: File,
    plan: &'p Plan,
    finding: &Finding,
) -> Vec<(Place<'db>, &'p Binding)> {
    let parameters = &plan[Plan::ROOT].parameters;
    let mut causes = Vec::new();
    for binding in finding
        .causes
        .parameters()
        .filter_map(|it| parameters.get(it))
    {
        let mut assignments = declarations_of(db, file, DeclKind::ParamValue);
        let assignment = assignments.find(|it| it.name(db).eq_ignore_ascii_case(&binding.name));
        if let Some(assignment) = assignment {
            causes.push((assignment.at(Anchor::Name), binding));
        }
    }
    causes.sort_by_key(|(_, binding)| std::cmp::Reverse(suspicion(binding, &finding.message)));
    causes
}

/// An empty string is the commonest mistake. After it comes the longest value that the message quotes.
fn suspicion(binding: &Binding, message: &str) -> usize {
    match binding.value.as_str() {
        Some("") => usize::MAX,
        Some(text) if message.contains(text) => 1 + text.len(),
        // A switch only lets a mistake happen.
        _ => usize::from(binding.value.as_bool().is_none()),
    }
}

/// Whether a file between `file` and the finding reports the same mistake when it is planned alone.
fn is_inherited<'db>(
    db: &'db dyn Db,
    file: File,
    plan: &Plan,
    finding: &Finding,
    origin: Option<Place<'db>>,
) -> bool {
    let is_reported = |template: Option<File>, call: Option<Place<'db>>| {
        let Some(inner) = template.filter(|&it| it != file && it.kind(db) == FileKind::Bicep)
        else {
            return false;
        };
        let mut own = reports(db, inner).iter();
        own.any(|it| (it.code, it.origin, it.call) == (finding.code, origin, call))
    };
    is_reported(plan[finding.deployment].file, None)
        || plan.trail(finding.deployment).any(|step| {
            let call = &plan[step];
            is_reported(
                plan[call.deployment].file,
                call.source.map(|it| it.place(db)),
            )
        })
}

//! What is wrong with a plan: the failures that the planner met, and those that show only across the whole plan.
//!
//! The planner stops where Resource Manager would. [`findings`] adds what a resource provider would refuse, such as a
//! name, and what goes wrong only because two things run at the same time. For the latter, `order` answers whether one
//! resource waits for another, through any depth of modules.
//!
//! Nothing is reported on a guess. Ids are the same only if they are the same expression, and differ only if their
//! known parts do. Two resources are compared only if deploying one of them implies deploying the other, since two
//! unknown conditions may exclude each other. A dependency that is unknown counts as present.

mod duplicates;
mod ids;
mod names;
mod naming_rules;
mod open_enums;
mod order;
mod placeholders;
mod races;
mod size;
mod typos;

use std::cell::LazyCell;

use rustc_hash::{FxHashMap, FxHashSet};
use tricep_analysis::arm::SourceRef;
use tricep_analysis::arm::eval::Causes;
use tricep_analysis::db::Db;
use tricep_analysis::finding::Place;
use tricep_analysis::suggestions::LIKELY_TYPO;

pub use self::naming_rules::naming_rule;
use self::order::Order;
pub use self::typos::Respelling;
use crate::{
    Binding, Certainty, DeploymentId, Failure, FailureKind, Plan, ResourceId, SecretTexts, Subject,
};

pub const DEPLOYMENT_FAILS: &str = "deployment-fails";
pub const DEPLOYMENT_RACE: &str = "deployment-race";
pub const DUPLICATE_RESOURCE: &str = "duplicate-resource";
pub const INVALID_RESOURCE_NAME: &str = "invalid-resource-name";
pub const TEMPLATE_TOO_LARGE: &str = "template-too-large";

pub const FINDING_CODES: [&str; 6] = [
    DEPLOYMENT_FAILS,
    DEPLOYMENT_RACE,
    DUPLICATE_RESOURCE,
    INVALID_RESOURCE_NAME,
    LIKELY_TYPO,
    TEMPLATE_TOO_LARGE,
];

/// How many reported failures a new one is compared with, so that all take linear time.
const RECENT_FAILURES: usize = 16;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    /// One of `FINDING_CODES`.
    pub code: &'static str,
    /// One or more sentences. They never quote a secret.
    pub message: String,
    pub deployment: DeploymentId,
    pub subject: Subject,
    /// The expression responsible, if there is one in a Bicep file.
    pub source: Option<SourceRef>,
    /// Other resources that take part, and what to say at each.
    pub others: Vec<(ResourceId, String)>,
    /// The parameters of the outermost template that lead to it.
    pub causes: Causes,
    pub fix_hint: Option<FixHint>,
    /// For a typo, the strings that take part, the likeliest to be wrong first.
    pub respellings: Vec<Respelling>,
}

/// A change of order that removes a race.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FixHint {
    /// The loop that has this item should run one item at a time.
    OneAtATime(ResourceId),
    /// Both are in one deployment, and `awaited` does not wait for `waiter`.
    DependOn {
        waiter: ResourceId,
        awaited: ResourceId,
    },
    /// The `existing` resource that this expression reads should wait. A template without symbols has no entry for it.
    DelayRead {
        read: SourceRef,
        awaited: ResourceId,
    },
}

/// Each mistake once, however many loop items and module calls repeat it.
pub fn findings(db: &dyn Db, plan: &Plan) -> Vec<Finding> {
    let mut all = Vec::new();
    // What fails is planned on with unknowns, and so may fail again in ways that the user would never see.
    let mut failed = FxHashSet::default();
    let mut reported: FxHashMap<DeploymentId, Vec<&Failure>> = FxHashMap::default();
    for failure in &plan.failures {
        let resource = failure.subject.resource();
        let mut around = resource.into_iter().chain(plan.trail(failure.deployment));
        if is_beyond_doubt(plan, failure) && !around.any(|it| failed.contains(&it)) {
            let earlier = reported.entry(failure.deployment).or_default();
            let mut recent = earlier.iter().rev().take(RECENT_FAILURES);
            if !recent.any(|it| is_same_mistake(it, failure)) {
                earlier.push(failure);
                all.push(Finding::of_failure(plan, failure));
            }
        }
        failed.extend(resource);
    }
    for id in plan.written() {
        if !failed.contains(&id) && follows_from_outermost(plan, id) {
            all.extend(names::check(plan, id));
        }
    }
    typos::check(db, plan, &mut all);
    size::check(db, plan, &mut all);
    // The part that is missing may hold the very dependency that is looked for.
    if !plan.is_cut_short {
        db.unwind_if_revision_cancelled();
        let order = Order::new(plan);
        duplicates::check(plan, &order, &mut all);
        db.unwind_if_revision_cancelled();
        races::check(db, plan, &order, &mut all);
    }
    placeholders::drop_findings(plan, &mut all);
    drop_secret_causes(db, plan, &mut all);
    let mut seen = FxHashSet::default();
    all.retain(|finding| seen.insert(finding.occasion(db, plan)));
    all
}

/// A cause is shown with its value and its line, so a parameter that holds a secret is never named as one.
fn drop_secret_causes(db: &dyn Db, plan: &Plan, findings: &mut [Finding]) {
    let parameters = &plan[Plan::ROOT].parameters;
    let secrets = LazyCell::new(|| SecretTexts::of(db, plan));
    let is_secret = |it: &Binding| secrets.hides_parameter(&it.name, &it.value);
    for finding in findings {
        for position in finding.causes.parameters() {
            if parameters.get(position).is_some_and(is_secret) {
                finding.causes.remove_parameter(position);
            }
        }
    }
}

/// A bad scope or name is computed again for each resource that shares it, and for each that depends on one of those.
/// Such a failure has no expression of its own to correct.
fn is_same_mistake(earlier: &Failure, later: &Failure) -> bool {
    let is_generated = later.source.is_none() && later.kind == FailureKind::Invalid;
    let is_repeat = match (&earlier.subject, &later.subject) {
        (Subject::Name(_), Subject::Resource(_)) => true,
        (_, Subject::Name(_) | Subject::Resource(_)) => earlier.message == later.message,
        _ => false,
    };
    let is_shared = |cause: usize| earlier.causes.parameters().any(|it| it == cause);
    is_generated && is_repeat && later.causes.parameters().any(is_shared)
}

fn is_beyond_doubt(plan: &Plan, failure: &Failure) -> bool {
    let resource = failure.subject.resource().or(plan[failure.deployment].call);
    let Some(resource) = resource.filter(|_| failure.certainty != Certainty::Always) else {
        return true;
    };
    // A `fail` under a condition that may be false is how a template rejects bad input.
    let is_deliberate = failure.message.contains("a call of `fail`");
    !is_deliberate && follows_from_outermost(plan, resource)
}

/// Whether the resource is deployed whenever the declaration in the outermost template that leads to it is. A caller
/// is not to blame for what happens in a module under a condition that it may never meet.
fn follows_from_outermost(plan: &Plan, id: ResourceId) -> bool {
    plan.outwards(id).all(|step| {
        let resource = &plan[step];
        // A secret's value may be given, and may rule it out, though the plan cannot look.
        let is_own = resource.deployment == Plan::ROOT && !resource.condition.has_secret();
        is_own || resource.is_certain()
    })
}

impl Finding {
    /// The expression or the declaration responsible. Inside a JSON module it is the nearest call in a Bicep file.
    pub fn place<'db>(&self, db: &'db dyn Db, plan: &Plan) -> Option<Place<'db>> {
        match self.source {
            Some(source) => Some(source.place(db)),
            None => plan.place_of(db, self.deployment, &self.subject),
        }
    }

    /// The same for findings that differ only in a loop item, or in a module call other than the outermost.
    fn occasion<'db>(&self, db: &'db dyn Db, plan: &Plan) -> impl Eq + std::hash::Hash + use<'db> {
        let outermost_call = plan.trail(self.deployment).last();
        let place = self.place(db, plan);
        (
            self.code,
            place,
            outermost_call.and_then(|call| plan[call].source),
            (place.is_none() || self.code == LIKELY_TYPO).then(|| self.message.clone()),
        )
    }

    fn new(code: &'static str, plan: &Plan, subject: Subject, message: String) -> Finding {
        let resource = subject.resource().map(|id| &plan[id]);
        Finding {
            code,
            message,
            deployment: resource.map_or(Plan::ROOT, |it| it.deployment),
            subject,
            source: None,
            others: Vec::new(),
            causes: resource.map(|it| it.causes).unwrap_or_default(),
            fix_hint: None,
            respellings: Vec::new(),
        }
    }

    fn of_failure(plan: &Plan, failure: &Failure) -> Finding {
        let (code, other) = match failure.kind {
            FailureKind::DuplicateId(first) => (DUPLICATE_RESOURCE, Some(first)),
            FailureKind::DeploymentActive(outer) => (DUPLICATE_RESOURCE, plan[outer].call),
            FailureKind::Invalid | FailureKind::Refused => (DEPLOYMENT_FAILS, None),
        };
        let mut message = failure.message.clone();
        if failure.certainty == Certainty::UnlessLeftOver {
            message += " That fails unless an earlier deployment has left it.";
        }
        let finding = Finding {
            deployment: failure.deployment,
            source: failure.source,
            causes: failure.causes,
            ..Finding::new(code, plan, failure.subject.clone(), message)
        };
        match other {
            Some(other) => finding.with_other(plan, other, "This has the same name."),
            None => finding,
        }
    }

    /// Points at the property that says where a resource goes.
    fn at_placement(mut self, db: &dyn Db, plan: &Plan, id: ResourceId) -> Finding {
        self.source = plan[id].source.map(|mut source| {
            let body = source.decl(db).body(db);
            let keys = ["scope", "parent"].into_iter();
            source.expr = keys.filter_map(|key| body.field(key)).next();
            source
        });
        self
    }

    fn with_other(mut self, plan: &Plan, other: ResourceId, note: &str) -> Finding {
        self.causes |= plan[other].causes;
        self.others.push((other, note.to_owned()));
        self
    }
}

//! The plan: what Azure Resource Manager would do with a template and its parameters, worked out offline.
//!
//! [`plan_file`] takes a parameter file or a template, and gives a [`Plan`]: each [`Deployment`], each [`Resource`] with
//! its id and body, and each [`Failure`] that does not depend on the live state. It works on the intermediate form of
//! templates, so Bicep, registry and JSON modules take one path. Values come from the evaluator in
//! `tricep_analysis::arm::eval`, and may be partly unknown.
//!
//! Each deployment goes through Resource Manager's own two stages:
//!
//! 1. *Validation* binds the parameters, computes the variables, unrolls the loops, and evaluates every body with all
//!    reads unknown. That shows which reads each resource makes, and so what it waits for.
//! 2. *The run* takes the resources in dependency order. It makes the reads, evaluates again only what made one, and
//!    writes the resource or plans the nested deployment, whose outputs flow on.
//!
//! Whatever is live is asked of a [`Live`]. The product's is [`Offline`], which knows nothing. The tests' simulator
//! answers from its cloud, and so runs templates with the same code that plans them.
//!
//! Offline, a failure does not end the plan. What failed becomes unknown, so that one mistake is reported once and the
//! rest can still be seen.

pub mod compare;
mod context;
mod dependencies;
mod expand;
mod extensions;
mod findings;
mod inputs;
mod live;
mod locate;
mod loop_items;
mod model;
mod nested;
mod outline;
mod planner;
mod reads;
mod redact;
mod run;
mod secret_texts;
pub mod snapshot;
#[cfg(test)]
mod tests;

pub use tricep_analysis::arm::eval::{Alphabet, Causes, Facts, Kind, Scope, Value, are_equal};

pub use self::context::Context;
pub use self::findings::*;
pub use self::inputs::{Options, Unplannable, plan_file, plan_template};
pub use self::live::{Answer, Live, LiveError, Offline, Request};
pub use self::model::*;
pub use self::outline::{Outline, scope_heading};
pub use self::redact::concealed;
pub use self::secret_texts::SecretTexts;

//! Under `tricep.dialect: "portable"`, each use of the dialect is an error.

use tricep_codes as codes;

use super::Context;
use crate::config::config;
use crate::db::Db;
use crate::edit::Fix;
use crate::finding::Finding;
use crate::portability::{Addition, additions};

pub(super) fn check(context: &mut Context<'_>) {
    if !config(context.db, context.file).is_portable {
        return;
    }
    for addition in additions(context.db, context.decl) {
        let (what, advice) = match addition {
            Addition::Suggestions(_, call) => {
                (format!("`@{}`", call.name.text), PORTABLE_SUGGESTIONS)
            }
            Addition::OpenUnion(_) => (
                "a union with a plain `string` or `int`".into(),
                PORTABLE_SUGGESTIONS,
            ),
            Addition::OnlyIfModified(_) => (
                "`@onlyIfModified`".into(),
                "Without it, every deployment writes.",
            ),
            Addition::ConditionalSkip(..) => (
                "a condition in `@onlyIfNotExists`".into(),
                "Declare the resource once with the plain decorator and once without.",
            ),
        };
        let message = format!(
            "Microsoft's compiler rejects {what}, and `tricep.dialect` is `portable`. {advice}"
        );
        let place = addition.place(context.decl);
        context
            .findings
            .push(Finding::new(codes::NOT_PORTABLE, place, message));
    }
}

const PORTABLE_SUGGESTIONS: &str = "Suggest the values in `@metadata`, which both accept.";

pub fn fix<'db>(db: &'db dyn Db, finding: &Finding<'db>) -> Option<Fix> {
    if finding.code != codes::NOT_PORTABLE {
        return None;
    }
    let decl = finding.place.decl;
    let addition = additions(db, decl)
        .into_iter()
        .find(|it| it.place(decl) == finding.place)?;
    Some(addition.rewrite(db, decl)?.fix)
}

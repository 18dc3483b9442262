//! Passes a value that a module's closed list lacks. The error becomes a warning, which the line can disable in turn.
//!
//! ```bicep
//! module vm 'vm.bicep' = {
//!   params: {
//!     os: $0'win11'
//!   }
//! }
//! //- vm.bicep
//! @allowed(['win10', 'linux'])
//! param os string
//! ```
//! Override the list of allowed values
//! ```bicep
//! module vm 'vm.bicep' = {
//!   params: {
//!     #disable-next-line BCP088
//!     os: 'win11'
//!   }
//! }
//! ```

use crate::assists::Kind;
use crate::assists::context::{Context, Problem};
use crate::assists::source::disable_next_line;
use tricep_compiler::diagnostics::is_overridable;

pub(super) fn offer<'db>(cx: &mut Context<'_, 'db>, problem: Problem<'db>) -> Option<()> {
    let finding = problem.finding.filter(|it| is_overridable(cx.db, it))?;
    let edit = disable_next_line(
        cx.db,
        cx.file,
        problem.diagnostic.range.start(),
        &finding.code,
    )?;
    cx.offer(
        Kind::Fix,
        "Override the list of allowed values here",
        || vec![edit],
    )
}

#[cfg(test)]
mod tests {
    use crate::assists::tests::{check, check_absent};

    const MODULE: &str = "//- m.bicep\nparam os 'win10' | 'linux' = 'linux'\nparam all ('a' | 'b')[] = []\n\
                          @discriminator('k')\nparam disk { k: 'ssd' } | { k: 'hdd' } = { k: 'ssd' }\n";

    fn call(params: &str) -> String {
        format!("module m 'm.bicep' = {{\n  params: {{\n    {params}\n  }}\n}}\n")
    }

    #[test]
    fn the_directive_names_the_code_of_the_error() {
        let item = call("all: [\n      #disable-next-line BCP034\n      'plan9'\n    ]");
        check(
            "Override",
            &(call("all: [\n      $0'plan9'\n    ]") + MODULE),
            &item,
        );
        check(
            "Override",
            &format!("//- p.bicepparam\nusing 'm.bicep'\nparam os = $0'plan9'\n{MODULE}"),
            "using 'm.bicep'\n#disable-next-line BCP033\nparam os = 'plan9'\n",
        );
    }

    #[test]
    fn the_warning_is_disabled_in_the_same_directive() {
        let second = call("#disable-next-line BCP036\n    os: $0'plan9'") + MODULE;
        let third = call("#disable-next-line BCP036 allowed-value-overridden\n    os: 'plan9'");
        check(
            "Disable `allowed-value-overridden` for this line",
            &second,
            &third,
        );
        check_absent("Override", &second);
    }

    #[test]
    fn no_other_error_is_overridden() {
        check_absent("Override", &(call("os: $042") + MODULE));
        check_absent("Override", &(call("disk: { k: $0'tape' }") + MODULE));
        check_absent("Override", "param os 'win10' | 'linux' = $0'plan9'");
    }
}

//! The second step of overriding a module's `@allowed`. `diagnostics::overriding` reports it.

use crate::lints::Lint;

pub(crate) const LINT: Lint = Lint {
    code: "allowed-value-overridden",
    is_official: false,
    documentation: "
A value that a module does not allow, whose error is suppressed.

The build drops that one constraint from its copy of the module. Add this code to the directive to say that you mean it.
See [the dialect](dialect.md).",
    bad: "
module vm 'vm.bicep' = {
  params: {
    #disable-next-line BCP088
    os: 'win11'
  }
}
//- vm.bicep
@allowed(['win10', 'linux'])
param os string",
    good: "
module vm 'vm.bicep' = {
  params: {
    #disable-next-line BCP088 allowed-value-overridden
    os: 'win11'
  }
}",
    ..Lint::WARNING
};

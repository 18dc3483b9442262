//! Plans of one file that know more or less do not contradict each other. The fuzz target `planner` checks the same.

use tricep_analysis::testing::Fixture;
use tricep_tests::plan_invariants::assert_plans_agree;

#[track_caller]
fn assert_agree(text: &str) {
    let Fixture { db, file, .. } = Fixture::new(text);
    assert!(assert_plans_agree(&db, file), "it has no plan: {text}");
}

#[test]
fn loops_conditions_and_modules() {
    assert_agree(
        "param names array
param on bool
param prefix string = 'a'
module zones 'zone.bicep' = [for name in names: if (on) { params: { name: '${prefix}${name}' } }]
module fixed 'zone.bicep' = { params: { name: toLower(prefix) } }
output id string = fixed.outputs.id
//- zone.bicep
param name string
resource zone 'Microsoft.Network/dnsZones@2018-05-01' = { name: '${name}.com', location: 'global' }
output id string = zone.id
",
    );
}

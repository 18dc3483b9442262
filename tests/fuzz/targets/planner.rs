//! A project, written as a `Fixture`, is planned within the budget. No message shows a secure parameter's value, and
//! plans with fewer or more known values do not contradict each other.

#![no_main]

mod source_mutator;

use tricep_analysis::testing::Fixture;
use tricep_tests::invariants::assert_plan_keeps_secrets;
use tricep_tests::plan_invariants::assert_plans_agree;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Fixture { db, files, .. } = Fixture::new(&String::from_utf8_lossy(bytes));
    for file in files.into_iter().take(3) {
        assert_plan_keeps_secrets(&db, file);
        assert_plans_agree(&db, file);
    }
});

//! A project, written as a `Fixture`, is planned within the budget, and no message shows a secure parameter's value.

#![no_main]

use tricep_analysis::testing::Fixture;
use tricep_tests::invariants::assert_plan_keeps_secrets;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Fixture { db, files, .. } = Fixture::new(&String::from_utf8_lossy(bytes));
    for file in files.into_iter().take(3) {
        assert_plan_keeps_secrets(&db, file);
    }
});

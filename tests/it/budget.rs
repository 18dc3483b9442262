//! How a declaration is checked does not depend on the other declarations of its file.

use fastrand::Rng;
use tricep_analysis::testing::Fixture;
use tricep_compiler::diagnostics::diagnostics;

/// Declarations that work hard with the data, rightly and wrongly. `#` stands for a number.
const USES: [&str; 9] = [
    "output o# int = loadJsonContent('data.json')",
    "output o# string = data[#].p3",
    "output o# int = data[#].p3",
    "output o# { p1: string }[] = map(data, row => { ...row })",
    "output o# array = [for row in data: contains(row, 'p#') ? row.p1 : row.p2]",
    "output o# int = json(loadTextContent('data.json'))",
    "output o# bool = loadJsonContent('data.json', '$[#:]')",
    "output o# int = wide.propertyy#",
    "output o# int = dataa",
];

const UNUSED: [&str; 4] = [
    "param unused# int = #",
    "var unused# = [#]",
    "type unused# = { a: # }",
    "func unused#() int => #",
];

fn data() -> String {
    let mut rows = Vec::new();
    for row in 0..250 {
        let properties: Vec<String> = (0..70).map(|it| format!(r#""p{it}":{row}"#)).collect();
        rows.push(format!("{{{}}}", properties.join(",")));
    }
    format!("[{}]", rows.join(","))
}

fn lines(random: &mut Rng, choices: &[&str], numbers: std::ops::Range<usize>) -> String {
    let mut text = String::new();
    for number in numbers {
        text += &choices[random.usize(..choices.len())].replace('#', &number.to_string());
        text += "\n";
    }
    text
}

#[test]
fn adding_an_unused_declaration_changes_no_other_diagnostic() {
    let properties: String = (0..500).map(|it| format!("property{it}: 1\n")).collect();
    let shared =
        format!("var data = loadJsonContent('data.json')\nvar wide = {{\n{properties}}}\n");
    let mut fixture = Fixture::new(&format!("//- main.bicep\n//- data.json\n{}", data()));
    for seed in 0..4 {
        let mut random = Rng::with_seed(seed);
        let original =
            format!("{shared}{}\n", USES[0]).replace('#', "x") + &lines(&mut random, &USES, 0..8);
        let mut found_in_original = |text: &str| {
            fixture.edit("main.bicep", text);
            let mut found = diagnostics(&fixture.db, fixture.file).to_vec();
            found.retain(|it| usize::from(it.range.start()) < original.len());
            found
        };
        let expected = found_in_original(&original);
        assert!(expected.iter().any(|it| it.code == "BCP033"));
        assert!(expected.iter().all(|it| it.code != "limit-exceeded"));

        let mut text = original.clone();
        let mut count = 0;
        for most in [1, 30, 300, 1500] {
            let added = random.usize(most / 2 + 1..=most);
            text += &lines(&mut random, &UNUSED, count..count + added);
            count += added;
            assert_eq!(
                found_in_original(&text),
                expected,
                "seed {seed}, {count} added"
            );
        }
    }
}

//! A type's naming rule in words, read off the rule by trying characters on it.

use super::names::{HARMLESS, Rule, rule_for};

/// Markdown on what the name of such a resource may be, and where it must be unique.
pub fn naming_rule(type_name: &str) -> Option<String> {
    let rule = rule_for(type_name)?;
    let mut sentences = Vec::new();
    if rule.is_guid {
        sentences.push("A GUID, such as `guid(...)` makes.".to_owned());
    } else {
        sentences.extend(length(rule));
        sentences.extend(characters(rule).unwrap_or_default());
    }
    let place = match rule.scope {
        "" => None,
        "global" => Some("in all of Azure".to_owned()),
        scope => Some(format!("in its {scope}")),
    };
    sentences.extend(place.map(|place| format!("It must be unique {place}.")));
    Some(sentences.join(" "))
}

fn length(rule: &Rule) -> Option<String> {
    Some(match (rule.min_length, rule.max_length) {
        (0 | 1, usize::MAX) => return None,
        (min, usize::MAX) => format!("At least {min} characters."),
        (0, max) => format!("At most {max} characters."),
        (min, max) => format!("{min} to {max} characters."),
    })
}

fn characters(rule: &Rule) -> Option<Vec<String>> {
    let allows = |letters: &[char]| rule.allows(&String::from_iter(letters));
    let filler = HARMLESS.into_iter().find(|&it| allows(&[it; 3]))?;
    // One letter or digit stands for its class. A slash parts the names of a parent and its child.
    let signs = (' '..='~').filter(|it| !it.is_ascii_alphanumeric() && *it != '/');
    let samples = ['a', 'A', '0'].into_iter().chain(signs);
    let (allowed, refused): (Vec<char>, Vec<char>) =
        samples.partition(|&it| allows(&[filler, it, filler]));

    let mut sentences = Vec::new();
    if allowed.len() <= refused.len() {
        sentences.push(format!("Only {}.", listed(&allowed, "and")));
    } else if !refused.is_empty() {
        sentences.push(format!("No {}.", listed(&refused, "or")));
    }
    let refused_where = |place: &dyn Fn(char) -> Vec<char>| -> Vec<char> {
        let all = allowed.iter().copied();
        all.filter(|&it| !allows(&place(it))).collect()
    };
    let first = refused_where(&|it| vec![it, filler, filler]);
    let last = refused_where(&|it| vec![filler, filler, it]);
    let doubled = refused_where(&|it| vec![filler, it, it, filler]);
    if !first.is_empty() && first == last {
        sentences.push(format!(
            "It cannot start or end with {}.",
            listed(&first, "or")
        ));
    } else {
        for (verb, letters) in [("start", first), ("end", last)] {
            if !letters.is_empty() {
                sentences.push(format!("It cannot {verb} with {}.", listed(&letters, "or")));
            }
        }
    }
    sentences.extend(doubled.iter().map(|it| format!("No `{it}{it}`.")));
    Some(sentences)
}

fn listed(samples: &[char], conjunction: &str) -> String {
    let has_both_cases = samples.contains(&'a') && samples.contains(&'A');
    let mut words = Vec::new();
    for sample in samples {
        words.push(match sample {
            'A' if has_both_cases => continue,
            'a' if has_both_cases => "letters".to_owned(),
            'a' => "lowercase letters".to_owned(),
            'A' => "capitals".to_owned(),
            '0' => "digits".to_owned(),
            ' ' => "spaces".to_owned(),
            '`' => "backticks".to_owned(),
            sign => format!("`{sign}`"),
        });
    }
    let last = words.pop().unwrap_or_default();
    if words.is_empty() {
        return last;
    }
    format!("{} {conjunction} {last}", words.join(", "))
}

//! Figures, and their output as Markdown.

use std::time::Duration;

pub(crate) fn heading(title: &str, columns: &[&str]) {
    println!(
        "\n### {title}\n\n| {} |\n|---|{}",
        columns.join(" | "),
        "---:|".repeat(columns.len() - 1)
    );
}

pub(crate) fn row(name: &str, figures: &[Option<f64>]) {
    let cell = |figure: &Option<f64>| match figure {
        None => "–".to_owned(),
        Some(figure) if *figure < 10.0 => format!("{figure:.2}"),
        Some(figure) => format!("{figure:.0}"),
    };
    println!(
        "| {name} | {} |",
        figures.iter().map(cell).collect::<Vec<_>>().join(" | ")
    );
}

/// Two figures, and the second over the first.
pub(crate) fn compare(name: &str, first: Option<f64>, second: Option<f64>) {
    row(
        name,
        &[
            first,
            second,
            first
                .filter(|it| *it > 0.0)
                .zip(second)
                .map(|(first, second)| second / first),
        ],
    );
}

pub(crate) fn median(samples: impl IntoIterator<Item = f64>) -> Option<f64> {
    let mut samples: Vec<f64> = samples.into_iter().collect();
    samples.sort_by(f64::total_cmp);
    samples.get(samples.len() / 2).copied()
}

pub(crate) fn milliseconds(duration: Duration) -> f64 {
    duration.as_secs_f64() * 1000.0
}

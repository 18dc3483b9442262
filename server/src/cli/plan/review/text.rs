//! Reviews for a terminal, with colour codes.

use clap::builder::styling::{AnsiColor, Style};
use tricep_plan::compare::ChangeKind;

use super::{Review, paragraphs};
use crate::cli::report::printable;

pub(super) fn render(reviews: &[Review], shows_bodies: bool) -> String {
    let each = reviews.iter().map(|it| section(it, shows_bodies));
    each.collect::<Vec<String>>().join("\n")
}

fn section(review: &Review, shows_bodies: bool) -> String {
    let styled = |style: Style, text: &str| format!("{style}{}{style:#}\n", printable(text));
    let mut text = styled(Style::new().bold(), &review.heading(str::to_owned));
    let comparison = match &review.comparison {
        Ok(comparison) => comparison,
        Err(reason) => return text + &styled(Style::new(), &format!("Not compared. {reason}")),
    };
    let paragraphs = paragraphs(comparison, shows_bodies);
    for lines in &paragraphs {
        text.push('\n');
        for line in lines {
            // A note has the colour of its resource.
            let style = line.kind.or(lines[0].kind).map_or(Style::new(), style);
            text += &styled(style, &format!("  {line}"));
        }
    }
    if !paragraphs.is_empty() {
        text.push('\n');
    }
    text + &review.summary(comparison) + "\n"
}

fn style(kind: ChangeKind) -> Style {
    match kind {
        ChangeKind::Replaced => AnsiColor::Red.on_default().bold(),
        ChangeKind::Removed => AnsiColor::Red.on_default(),
        ChangeKind::Added => AnsiColor::Green.on_default(),
        ChangeKind::Changed => AnsiColor::Yellow.on_default(),
    }
}

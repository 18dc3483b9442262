//! A flat list of layout steps, and the printer that breaks its groups to fit the width.
//!
//! A group stays on one line if its own text fits; what follows it does not count. So each group's width is known
//! as soon as it is built, and printing takes one pass.

use super::{FormatOptions, IndentKind};

#[derive(Default)]
pub(super) struct Document<'a> {
    steps: Vec<Step<'a>>,
    extent: Extent,
    /// The steps of the groups that end with the latest text.
    just_ended: Vec<usize>,
    /// While set, no group breaks for its width.
    pub(super) ignores_width: bool,
}

/// A running total, whose differences measure a part of the document.
#[derive(Clone, Copy, Default)]
pub(super) struct Extent {
    /// If all were on one line.
    pub(super) width: usize,
    pub(super) forced_breaks: usize,
}

pub(super) struct Group {
    step: usize,
    pub(super) start: Extent,
}

enum Step<'a> {
    Text(&'a str),
    /// Left out at the start and at the end of a line.
    Space,
    /// A line break if the enclosing group is broken, and otherwise this text.
    Line(&'static str),
    HardLine,
    TextIfBroken(&'static str),
    /// Makes the next line break a blank line.
    Blank,
    /// With the width that must fit, or `None` if it must break.
    Group(Option<usize>),
    FlatGroup,
    EndGroup,
    /// Has no effect in a group that is not broken.
    Indent,
    EndIndent,
}

impl<'a> Document<'a> {
    pub(super) fn extent(&self) -> Extent {
        self.extent
    }

    pub(super) fn text(&mut self, text: &'a str) {
        self.extent.width += width(text);
        self.steps.push(Step::Text(text));
        self.just_ended.clear();
    }

    /// Text after a space that counts towards the width of the groups that have just ended.
    pub(super) fn attached_text(&mut self, text: &'a str) {
        for &step in &self.just_ended {
            if let Step::Group(Some(needed)) = &mut self.steps[step] {
                *needed += 1 + width(text);
            }
        }
        self.text(text);
    }

    pub(super) fn text_if_broken(&mut self, text: &'static str) {
        self.steps.push(Step::TextIfBroken(text));
    }

    pub(super) fn space(&mut self) {
        self.extent.width += 1;
        self.steps.push(Step::Space);
    }

    pub(super) fn line(&mut self, flat: &'static str) {
        self.extent.width += flat.len();
        self.steps.push(Step::Line(flat));
    }

    pub(super) fn hard_line(&mut self) {
        self.force_break();
        self.steps.push(Step::HardLine);
    }

    pub(super) fn blank_line(&mut self) {
        self.force_break();
        self.steps.push(Step::Blank);
    }

    /// Breaks every group that is open.
    pub(super) fn force_break(&mut self) {
        self.extent.forced_breaks += 1;
    }

    pub(super) fn indent(&mut self) {
        self.steps.push(Step::Indent);
    }

    pub(super) fn end_indent(&mut self) {
        self.steps.push(Step::EndIndent);
    }

    pub(super) fn group(&mut self) -> Group {
        self.steps.push(Step::Group(None));
        Group {
            step: self.steps.len() - 1,
            start: self.extent,
        }
    }

    pub(super) fn end_group(&mut self, group: Group) {
        self.just_ended.push(group.step);
        self.end_group_measured_to(group, self.extent);
    }

    /// Ends a group of which only the part before `end` decides whether it breaks.
    pub(super) fn end_group_measured_to(&mut self, group: Group, end: Extent) {
        let is_free = end.forced_breaks == group.start.forced_breaks;
        let needed = is_free.then(|| end.width - group.start.width);
        self.steps[group.step] = if is_free && self.ignores_width {
            Step::FlatGroup
        } else {
            Step::Group(needed)
        };
        self.steps.push(Step::EndGroup);
    }

    /// `None` if the text would be too large to parse again, as deep indentation can make it.
    pub(super) fn print(&self, options: &FormatOptions, newline: &str) -> Option<String> {
        let unit = match options.indent_kind {
            IndentKind::Space => " ".repeat(options.indent_size),
            IndentKind::Tab => "\t".into(),
        };
        let mut output = String::with_capacity(self.extent.width * 2);
        let (mut level, mut line_level, mut column) = (0, 0, 0);
        let mut pending = Pending::Nothing;
        let mut is_broken = true;
        let mut outer_groups = Vec::new();
        for step in &self.steps {
            let text = match *step {
                Step::Text(text) => text,
                Step::Line(flat) if !is_broken => flat,
                Step::TextIfBroken(text) if is_broken => text,
                _ => "",
            };
            match *step {
                Step::Space => pending = pending.max(Pending::Space),
                Step::Line(_) if is_broken => {
                    (pending, line_level) = (pending.max(Pending::Line), level)
                }
                Step::HardLine => (pending, line_level) = (pending.max(Pending::Line), level),
                Step::Blank => (pending, line_level) = (Pending::Blank, level),
                Step::Group(needed) => {
                    let start = match pending {
                        Pending::Nothing => column,
                        Pending::Space => column + 1,
                        Pending::Line | Pending::Blank => line_level * options.indent_size,
                    };
                    outer_groups.push(is_broken);
                    is_broken = needed.is_none_or(|needed| start + needed > options.width);
                }
                Step::FlatGroup => outer_groups.push(std::mem::take(&mut is_broken)),
                Step::EndGroup => is_broken = outer_groups.pop().unwrap_or(true),
                Step::Indent => level += usize::from(is_broken),
                Step::EndIndent => level -= usize::from(is_broken),
                Step::Text(_) | Step::TextIfBroken(_) | Step::Line(_) => {}
            }
            if text.is_empty() {
                continue;
            }
            match std::mem::replace(&mut pending, Pending::Nothing) {
                Pending::Nothing => {}
                Pending::Space => {
                    output.push(' ');
                    column += 1;
                }
                lines => {
                    output.extend(std::iter::repeat_n(
                        newline,
                        if lines == Pending::Blank { 2 } else { 1 },
                    ));
                    output.extend(std::iter::repeat_n(unit.as_str(), line_level));
                    column = line_level * options.indent_size;
                }
            }
            output.push_str(text);
            column += width(text);
            if output.len() + newline.len() > crate::MAX_BYTES {
                return None;
            }
        }
        Some(output)
    }
}

/// The white space that is due before the next text. The largest request wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Pending {
    Nothing,
    Space,
    Line,
    Blank,
}

/// In UTF-16 units, as the official formatter counts. A line break inside a token counts one, however it is spelled.
fn width(text: &str) -> usize {
    let units = if text.is_ascii() {
        text.len()
    } else {
        text.encode_utf16().count()
    };
    if text.contains('\r') {
        units - text.matches("\r\n").count()
    } else {
        units
    }
}

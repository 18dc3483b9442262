//! Text with tab stops, kept in two forms: for editors that expand snippets, and for those that don't.

use std::fmt::Write;

/// Lines end with `\n` and are indented with tabs, relative to the line where the snippet starts.
#[derive(Clone, Debug, Default)]
pub struct Snippet {
    marked: String,
    plain: String,
    /// The default of each stop so far.
    stops: Vec<String>,
    depth: usize,
}

impl Snippet {
    /// In the snippet syntax of TextMate, which LSP uses.
    pub fn marked(&self) -> &str {
        &self.marked
    }

    /// With each stop's default, and laid out for a line that is indented by `margin`.
    pub fn plain(&self, margin: &str, indent: &str, line_ending: &str) -> String {
        self.plain
            .replace('\t', indent)
            .replace('\n', &format!("{line_ending}{margin}"))
    }

    /// Reads a template of our own, in which `«default»` is a stop, and `«=default»` follows an earlier one.
    pub(super) fn of(template: &'static str) -> Snippet {
        let mut snippet = Snippet::default();
        snippet.template(template);
        snippet
    }

    pub(super) fn starting(text: &str) -> Snippet {
        let mut snippet = Snippet::default();
        snippet.text(text);
        snippet
    }

    /// `before` and `after`, with the cursor between them.
    pub(super) fn around(before: &str, after: &str) -> Snippet {
        let mut snippet = Snippet::starting(before);
        snippet.marked.push_str("$0");
        snippet.text(after);
        snippet
    }

    pub(super) fn template(&mut self, template: &'static str) -> &mut Snippet {
        for (position, part) in template.split(['«', '»']).enumerate() {
            match part.strip_prefix('=') {
                _ if position % 2 == 0 => self.text(part),
                Some(default) => self.mark(
                    self.stops.iter().rposition(|it| it == default).unwrap_or(0),
                    default,
                ),
                None => self.stop(part),
            };
        }
        self
    }

    /// Any text, which stays as it is.
    pub(super) fn text(&mut self, text: &str) -> &mut Snippet {
        self.escaped(text, &['$', '\\']);
        self.plain.push_str(text);
        self
    }

    pub(super) fn stop(&mut self, default: &str) -> &mut Snippet {
        self.stops.push(default.to_owned());
        self.mark(self.stops.len() - 1, default)
    }

    /// A stop that offers `options`, with the first as its default.
    pub(super) fn choice(&mut self, options: &[String]) -> &mut Snippet {
        self.stops.push(String::new());
        _ = write!(self.marked, "${{{}", self.stops.len());
        for (position, option) in options.iter().enumerate() {
            self.marked.push(if position == 0 { '|' } else { ',' });
            self.escaped(option, &[',', '|', '\\']);
        }
        self.marked.push_str("|}");
        self.plain.extend(options.first().map(String::as_str));
        self
    }

    pub(super) fn line(&mut self) -> &mut Snippet {
        let indent = "\t".repeat(self.depth);
        self.text("\n").text(&indent)
    }

    /// Braces around the lines that `content` adds.
    pub(super) fn block(&mut self, content: impl FnOnce(&mut Snippet)) -> &mut Snippet {
        self.text("{").depth += 1;
        content(self);
        self.depth -= 1;
        self.line().text("}")
    }

    fn mark(&mut self, stop: usize, default: &str) -> &mut Snippet {
        _ = write!(
            self.marked,
            "${{{}{}",
            stop + 1,
            if default.is_empty() { "" } else { ":" }
        );
        self.escaped(default, &['$', '\\', '}']);
        self.marked.push('}');
        self.plain.push_str(default);
        self
    }

    fn escaped(&mut self, text: &str, special: &[char]) {
        for character in text.chars() {
            if special.contains(&character) {
                self.marked.push('\\');
            }
            self.marked.push(character);
        }
    }
}

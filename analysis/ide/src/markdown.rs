//! Markdown for the editor. What users wrote never becomes HTML, an image or a link to anything but a web page.
//!
//! Descriptions come from any module that a file uses, so they cannot be trusted. Names and values
//! go through `code`, `code_block` or `text`, which allow no formatting. `description` keeps an
//! author's formatting: it parses the Markdown and writes it anew, since escaping the original
//! would rely on the editor's parser agreeing with ours.

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

/// Characters of a description that are shown.
const DESCRIPTION_LENGTH: usize = 8000;

/// `text` as a fenced block of Bicep, which nothing in it can close.
pub(crate) fn code_block(text: &str) -> String {
    fenced("bicep", text)
}

/// `text` as code within a line.
pub fn code(text: &str) -> String {
    let text = text.replace(['\r', '\n'], " ");
    let ticks = "`".repeat(longest_tick_run(&text) + 1);
    let pad = if text.is_empty() || ticks.len() > 1 {
        " "
    } else {
        ""
    };
    format!("{ticks}{pad}{text}{pad}{ticks}")
}

/// `text` within a line, with no formatting at all.
pub fn text(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    escape_into(&mut escaped, text);
    escaped
}

/// A link to a web page; only the label if `address` is anything else.
pub fn link(label: &str, address: &str) -> String {
    web_address(address).map_or_else(
        || text(label),
        |address| format!("[{}]({address})", text(label)),
    )
}

/// An author's Markdown with its formatting kept. It is parsed and written anew, so that what the editor's own
/// parser would make of the original does not matter.
pub fn description(source: &str) -> String {
    let source = shortened(&unindented(source), DESCRIPTION_LENGTH);
    let mut writer = Writer::default();
    Parser::new_ext(&source, Options::ENABLE_TABLES).for_each(|event| writer.event(event));
    writer.text.trim().to_owned()
}

/// The parts that are not empty, as paragraphs.
pub(crate) fn paragraphs(parts: impl IntoIterator<Item = String>) -> String {
    parts
        .into_iter()
        .filter(|part| !part.is_empty())
        .collect::<Vec<_>>()
        .join("\n\n")
}

/// At most `length` characters of `text`, and dots if there are more.
pub(crate) fn shortened(text: &str, length: usize) -> String {
    text.char_indices().nth(length).map_or_else(
        || text.to_owned(),
        |(cut, _)| format!("{}...", &text[..cut]),
    )
}

#[derive(Default)]
struct Writer {
    /// Of the innermost open element.
    text: String,
    /// The text before each open element, and what that element is.
    open: Vec<(String, Tag<'static>)>,
}

impl Writer {
    fn event(&mut self, event: Event<'_>) {
        let is_in_table = self.open.iter().any(|(_, tag)| *tag == Tag::TableCell);
        match event {
            Event::Start(tag) => self
                .open
                .push((std::mem::take(&mut self.text), tag.into_static())),
            Event::End(end) => self.close(end),
            Event::Text(text) if matches!(self.open.last(), Some((_, Tag::CodeBlock(_)))) => {
                self.text += &text
            }
            Event::InlineHtml(tag) if matches!(&*tag, "<br>" | "<br/>" | "<br />") => {
                self.text += if is_in_table { " " } else { "  \n" };
            }
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => {
                escape_into(&mut self.text, &text)
            }
            // A bar ends a cell even inside code, and parsers disagree on how to escape it there.
            Event::Code(text) if is_in_table && text.contains('|') => {
                escape_into(&mut self.text, &text)
            }
            Event::Code(text) => self.inline(&code(&text)),
            Event::SoftBreak => self.text.push('\n'),
            Event::HardBreak => self.text += "  \n",
            Event::Rule => self.block("***"),
            _ => {}
        }
    }

    fn close(&mut self, end: TagEnd) {
        let Some((before, tag)) = self.open.pop() else {
            return;
        };
        let inner = std::mem::replace(&mut self.text, before);
        match tag {
            Tag::CodeBlock(CodeBlockKind::Fenced(language))
                if language.chars().all(char::is_alphanumeric) =>
            {
                self.block(&fenced(&language, &inner));
            }
            Tag::CodeBlock(_) => self.block(&fenced("", &inner)),
            Tag::Heading { .. } => self.block(&format!("#### {}", inner.replace('\n', " "))),
            Tag::BlockQuote(_) => self.block(&format!("> {}", inner.trim().replace('\n', "\n> "))),
            Tag::Item => {
                let marker = if let Some((_, Tag::List(Some(_)))) = self.open.last() {
                    "1. "
                } else {
                    "- "
                };
                let indent = format!("\n{}", " ".repeat(marker.len()));
                self.text += &format!("{marker}{}\n", inner.trim().replace('\n', &indent));
            }
            Tag::TableCell => self.text += &format!("| {inner} "),
            Tag::TableRow => self.text += &format!("{inner}|\n"),
            Tag::TableHead => {
                let columns = if let Some((_, Tag::Table(columns))) = self.open.last() {
                    columns.len()
                } else {
                    1
                };
                self.text += &format!("{inner}|\n{}|\n", "|---".repeat(columns));
            }
            Tag::Emphasis => self.inline(&format!("*{inner}*")),
            Tag::Strong => self.inline(&format!("**{inner}**")),
            Tag::Link { dest_url, .. } if let Some(address) = web_address(&dest_url) => {
                self.inline(&format!("[{inner}]({address})"));
            }
            _ if matches!(end, TagEnd::Link | TagEnd::Image) => self.inline(&inner),
            _ => self.block(inner.trim()),
        }
    }

    fn inline(&mut self, markdown: &str) {
        // Two runs of backticks would merge, and `!` before a link would make it an image.
        if matches!(
            (self.text.chars().last(), markdown.chars().next()),
            (Some('`'), Some('`')) | (Some('!'), Some('['))
        ) {
            self.text.push(' ');
        }
        self.text += markdown;
    }

    fn block(&mut self, markdown: &str) {
        self.text.truncate(self.text.trim_end().len());
        self.text += if self.text.is_empty() { "" } else { "\n\n" };
        self.text += markdown;
        self.text += "\n\n";
    }
}

fn escape_into(markdown: &mut String, text: &str) {
    for character in text.chars() {
        let starts_line = || {
            markdown
                .trim_end_matches([' ', '\t'])
                .chars()
                .last()
                .is_none_or(|last| last == '\n')
        };
        let is_special = match character {
            '\\' | '`' | '*' | '[' | ']' | '<' | '|' | '&' | '~' => true,
            '_' => !markdown.ends_with(char::is_alphanumeric),
            '#' | '>' | '-' | '+' | '=' | ':' => starts_line(),
            _ => false,
        };
        markdown.extend(is_special.then_some('\\'));
        markdown.push(if character.is_control() {
            ' '
        } else {
            character
        });
    }
}

/// `text` as a block of code, which nothing in it can close.
pub fn fenced(language: &str, text: &str) -> String {
    let fence = "`".repeat(longest_tick_run(text).max(2) + 1);
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    format!(
        "{fence}{language}\n{}\n{fence}",
        text.trim_end_matches('\n')
    )
}

fn longest_tick_run(text: &str) -> usize {
    text.split(|character| character != '`')
        .map(str::len)
        .max()
        .unwrap_or(0)
}

fn web_address(address: &str) -> Option<String> {
    const MARKUP: &AsciiSet = &CONTROLS
        .add(b' ')
        .add(b'(')
        .add(b')')
        .add(b'<')
        .add(b'>')
        .add(b'[')
        .add(b']')
        .add(b'`')
        .add(b'|')
        .add(b'\\');
    let url = url::Url::parse(address)
        .ok()
        .filter(|url| matches!(url.scheme(), "http" | "https"))?;
    Some(utf8_percent_encode(url.as_str(), MARKUP).to_string())
}

/// A multi-line string is often indented with the code around it, which Markdown would take for a code block.
fn unindented(text: &str) -> String {
    let indent = |line: &str| line.len() - line.trim_start_matches([' ', '\t']).len();
    let shared = text
        .lines()
        .filter(|line| !line.trim().is_empty())
        .map(indent)
        .min()
        .unwrap_or(0);
    text.lines()
        .map(|line| &line[shared.min(indent(line))..])
        .collect::<Vec<_>>()
        .join("\n")
}

/// The `description`, or nothing.
pub(crate) fn prose(text: Option<&(impl AsRef<str> + ?Sized)>) -> String {
    text.map(|text| description(text.as_ref()))
        .unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use expect_test::expect;

    use super::*;

    #[test]
    fn formatting_is_kept() {
        let source = "  # Title\n  A **bold** `a<b` [page](https://example.com/a_(b)) my_name\n  - one\n    1. two\n\n  \
                      a|b\n  -|-\n  1|2\n\n  ```json\n  {}\n";
        expect![[r#"
            #### Title

            A **bold** `a<b` [page](https://example.com/a_%28b%29) my_name

            - one
              
              1. two

            | a | b |
            |---|---|
            | 1 | 2 |

            ```json
            {}
            ```"#]]
        .assert_eq(&description(source));
    }

    #[test]
    fn commands_images_and_html_become_text() {
        let source = "[run](command:x) ![pixel](https://example.com/p.png) <b>x</b> <command:y> [r]\n\n[r]: file:///a";
        assert_eq!(description(source), r"run pixel \<b>x\</b> command:y r");
        assert_eq!(code("a`b\n"), "`` a`b  ``");
        assert_eq!(code_block("```\r\nx"), "````bicep\n```\nx\n````");
    }

    #[test]
    fn no_text_makes_anything_active_or_reaches_past_its_end() {
        let pieces = [
            "`",
            "``",
            "```",
            "~~~",
            "\n",
            "\n\n",
            "\r",
            " ",
            "    ",
            "\t",
            "\\",
            "!",
            "[a]",
            "[",
            "]",
            "(command:x)",
            "(https://a.b)",
            "<img src=x>",
            "<!--",
            "<br>",
            "<command:x>",
            "|",
            "-|-",
            "- ",
            "1. ",
            "> ",
            "*",
            "a",
            "&lt;",
            "&#10;",
            "[a]: command:x",
        ];
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..5000 {
            let source: String = (0..random.usize(..14))
                .map(|_| pieces[random.usize(..pieces.len())])
                .collect();
            let parts = [
                description(&source),
                format!("a {}", code(&source)),
                text(&source),
                code_block(&source),
            ];
            let page = paragraphs(parts.into_iter().chain(["**end**".to_owned()]));
            let events: Vec<Event<'_>> = Parser::new_ext(&page, Options::ENABLE_TABLES).collect();
            let is_active = |event: &Event<'_>| match event {
                Event::Html(_) | Event::InlineHtml(_) | Event::Start(Tag::Image { .. }) => true,
                Event::Start(Tag::Link { dest_url, .. }) => !dest_url.starts_with("https://"),
                _ => false,
            };
            assert!(!events.iter().any(is_active), "{source:?} gave {page:?}");
            assert!(
                events.ends_with(&[Event::End(TagEnd::Strong), Event::End(TagEnd::Paragraph)]),
                "{source:?}"
            );
        }
    }
}

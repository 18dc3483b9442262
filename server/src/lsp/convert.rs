//! Conversions between analysis's values and the protocol's, in the forms that this editor understands.
//!
//! Analysis speaks of files and byte offsets, and the protocol of URIs, lines and columns.
//! `Positions` converts within one file, and methods of `Snapshot` do the rest. A position from the
//! editor is always moved inside the text and between two characters, so handlers need not check
//! it.
//!
//! An edit must never land on other text than it was computed for. So edits to an open file carry
//! its version, and a closed file must be unchanged on disk.

use std::path::PathBuf;
use std::sync::Arc;

use indexmap::IndexMap;
use tower_lsp::lsp_types::*;
use tricep_analysis::edit;
use tricep_analysis::files::{File, FileKind};
use tricep_analysis::hir::line_index;
use tricep_codes::Tags;
use tricep_compiler::diagnostics::{self, Severity, documentation_url};
use tricep_compiler::inputs::inputs;
use tricep_syntax::{ColumnUnit, LineColumn, LineIndex, TextRange, TextSize};

use super::{Error, Result, Snapshot, uri};
use crate::disk::Disk;

/// One file's offsets and positions. Keep it when there are many to convert.
#[derive(Clone, Copy)]
pub(crate) struct Positions<'db> {
    pub lines: &'db LineIndex,
    unit: ColumnUnit,
    /// The width of a byte order mark that the editor counts and analysis does not.
    mark: u32,
}

impl Positions<'_> {
    pub(crate) fn position(&self, offset: TextSize) -> Position {
        self.position_on(self.lines.line(offset), offset)
    }

    /// Spares the search for the `line` that holds `offset`.
    pub(crate) fn position_on(&self, line: u32, offset: TextSize) -> Position {
        let column = self.lines.position_on(line, offset, self.unit).column;
        Position::new(
            line,
            if line == 0 {
                column + self.mark
            } else {
                column
            },
        )
    }

    pub(crate) fn range(&self, range: TextRange) -> Range {
        Range::new(self.position(range.start()), self.position(range.end()))
    }

    /// Always inside the text, and between characters.
    pub(crate) fn offset(&self, Position { line, character }: Position) -> TextSize {
        let column = if line == 0 {
            character.saturating_sub(self.mark)
        } else {
            character
        };
        self.lines.offset(LineColumn { line, column }, self.unit)
    }

    pub(crate) fn text_range(&self, range: Range) -> TextRange {
        TextRange::empty(self.offset(range.start)).cover_offset(self.offset(range.end))
    }

    pub(crate) fn text_edit(&self, range: TextRange, text: impl Into<String>) -> TextEdit {
        TextEdit::new(self.range(range), text.into())
    }
}

impl Snapshot {
    pub(crate) fn file(&self, uri: &Url) -> File {
        File::at(&self.db, &uri::to_path(uri))
    }

    /// For an open file, the editor's own spelling.
    pub(crate) fn uri(&self, file: File) -> Url {
        self.document(file).map_or_else(
            || uri::from_path(file.path(&self.db)),
            |document| document.uri.clone(),
        )
    }

    pub(crate) fn cursor(&self, params: &TextDocumentPositionParams) -> (File, TextSize) {
        let file = self.file(&params.text_document.uri);
        (file, self.positions(file).offset(params.position))
    }

    pub(crate) fn positions(&self, file: File) -> Positions<'_> {
        let unit = self.session.encoding;
        let has_mark = file.bytes(&self.db).starts_with("\u{feff}".as_bytes())
            && self.document(file).is_some();
        let width = if unit == ColumnUnit::Utf8 { 3 } else { 1 };
        Positions {
            lines: line_index(&self.db, file),
            unit,
            mark: if has_mark { width } else { 0 },
        }
    }

    pub(crate) fn range(&self, file: File, range: TextRange) -> Range {
        self.positions(file).range(range)
    }

    pub(crate) fn location(&self, file: File, range: TextRange) -> Location {
        Location::new(self.uri(file), self.range(file, range))
    }

    /// Replacements in any files, tied to their versions. A file that does not exist is created, if the editor can.
    pub(crate) fn workspace_edit(&self, edits: Vec<edit::TextEdit>) -> Result<WorkspaceEdit> {
        let mut by_file: IndexMap<File, Vec<TextEdit>> = IndexMap::new();
        for edit::TextEdit { file, range, text } in edits {
            by_file
                .entry(file)
                .or_default()
                .push(self.positions(file).text_edit(range, text));
        }
        self.require_unchanged_on_disk(by_file.keys().copied())?;
        let is_new = |file: File| !file.exists(&self.db);
        if let Some(file) = by_file
            .keys()
            .find(|file| is_new(**file) && !self.can_create_files())
        {
            return Err(Error::Refused(format!(
                "This editor cannot create {}.",
                file.path(&self.db).display()
            )));
        }
        if !self.supports(|it| {
            it.workspace
                .as_ref()?
                .workspace_edit
                .as_ref()?
                .document_changes
        }) {
            return Ok(WorkspaceEdit::new(
                by_file
                    .into_iter()
                    .map(|(file, edits)| (self.uri(file), edits))
                    .collect(),
            ));
        }
        let mut operations = Vec::new();
        for (file, edits) in by_file {
            let uri = self.uri(file);
            if is_new(file) {
                let create = CreateFile {
                    uri: uri.clone(),
                    options: None,
                    annotation_id: None,
                };
                operations.push(DocumentChangeOperation::Op(ResourceOp::Create(create)));
            }
            operations.push(DocumentChangeOperation::Edit(TextDocumentEdit {
                text_document: OptionalVersionedTextDocumentIdentifier {
                    uri,
                    version: self.version(file),
                },
                edits: edits.into_iter().map(OneOf::Left).collect(),
            }));
        }
        Ok(WorkspaceEdit {
            document_changes: Some(DocumentChanges::Operations(operations)),
            ..Default::default()
        })
    }

    /// The path from the workspace's folder, or else the file's name.
    pub(super) fn short_path(&self, file: File) -> String {
        let path = file.path(&self.db);
        let mut roots = self.roots().iter();
        let short = roots.find_map(|root| path.strip_prefix(root).ok());
        let short = short.map(|it| it.as_os_str()).or(path.file_name());
        let short = short.unwrap_or_default().to_string_lossy();
        short.replace(std::path::MAIN_SEPARATOR, "/")
    }

    /// For a command that acts on `root`: without a watcher, its closed inputs and the configuration may be out of date.
    pub(super) fn require_current_inputs(&self, root: File) -> Result<()> {
        let known = File::all_known(&self.db).into_iter();
        let configurations =
            known.filter(|it| FileKind::of(it.path(&self.db)) == Some(FileKind::Json));
        self.require_unchanged_on_disk(inputs(&self.db, root).into_iter().chain(configurations))
    }

    /// An editor's text may lack the file's byte order mark, and have other line endings.
    pub(super) fn require_saved(&self, file: File) -> Result<()> {
        if self.document(file).is_none() {
            return self.require_unchanged_on_disk(std::iter::once(file));
        }
        let disk = self.db.with_system(Arc::new(Disk));
        let stored = File::at(&disk, file.path(&self.db));
        if stored.text(&disk).lines().eq(file.text(&self.db).lines()) {
            return Ok(());
        }
        Err(Error::Refused(format!(
            "Save {} first.",
            self.short_path(file)
        )))
    }

    /// A closed file has no version for the editor to check, so an edit at old offsets would corrupt it.
    fn require_unchanged_on_disk(&self, files: impl Iterator<Item = File>) -> Result<()> {
        let changed: Vec<PathBuf> = files
            .filter(|file| self.document(*file).is_none() && file.differs_from_disk(&self.db))
            .map(|file| file.path(&self.db).to_owned())
            .collect();
        if changed.is_empty() {
            return Ok(());
        }
        self.host().reload(changed);
        Err(Error::AwaitsReload)
    }

    pub(crate) fn can_create_files(&self) -> bool {
        self.supports(|it| {
            let edit = it.workspace.as_ref()?.workspace_edit.as_ref()?;
            Some(
                edit.document_changes?
                    && edit
                        .resource_operations
                        .as_ref()?
                        .contains(&ResourceOperationKind::Create),
            )
        })
    }

    /// `markdown` as it is if the editor puts Markdown first among the `formats` of this feature, or else as plain text.
    pub(crate) fn markup(
        &self,
        markdown: String,
        formats: impl FnOnce(&TextDocumentClientCapabilities) -> Option<&Vec<MarkupKind>>,
    ) -> MarkupContent {
        if self.supports(|it| {
            Some(formats(it.text_document.as_ref()?)?.first()? == &MarkupKind::Markdown)
        }) {
            MarkupContent {
                kind: MarkupKind::Markdown,
                value: markdown,
            }
        } else {
            MarkupContent {
                kind: MarkupKind::PlainText,
                value: plain_text(&markdown),
            }
        }
    }

    /// Like `markup`, but plain text is a bare string, which editors from before markup also take.
    pub(crate) fn documentation(
        &self,
        markdown: String,
        formats: impl FnOnce(&TextDocumentClientCapabilities) -> Option<&Vec<MarkupKind>>,
    ) -> Documentation {
        match self.markup(markdown, formats) {
            MarkupContent {
                kind: MarkupKind::PlainText,
                value,
            } => Documentation::String(value),
            markup => Documentation::MarkupContent(markup),
        }
    }

    pub(crate) fn diagnostic(
        &self,
        file: File,
        diagnostic: &diagnostics::Diagnostic,
    ) -> Diagnostic {
        let related = |it: &diagnostics::Related| DiagnosticRelatedInformation {
            location: self.location(it.file, it.range),
            message: it.message.clone(),
        };
        // Editors skip the members that they don't know, and some use these without announcing it.
        let takes = |part: fn(&PublishDiagnosticsClientCapabilities) -> Option<bool>| {
            !self.supports(|it| {
                Some(!part(
                    it.text_document.as_ref()?.publish_diagnostics.as_ref()?,
                )?)
            })
        };
        let url = takes(|it| it.code_description_support)
            .then(|| documentation_url(diagnostic.code)?.parse().ok())
            .flatten();
        Diagnostic {
            range: self.range(file, diagnostic.range),
            severity: Some(match diagnostic.severity {
                Severity::Error => DiagnosticSeverity::ERROR,
                Severity::Warning => DiagnosticSeverity::WARNING,
                Severity::Info => DiagnosticSeverity::INFORMATION,
                Severity::Hint => DiagnosticSeverity::HINT,
            }),
            code: Some(NumberOrString::String(diagnostic.code.to_string())),
            code_description: url.map(|href| CodeDescription { href }),
            source: Some("tricep".to_owned()),
            message: diagnostic.message.clone(),
            related_information: (!diagnostic.related.is_empty()
                && takes(|it| it.related_information))
            .then(|| diagnostic.related.iter().map(related).collect()),
            tags: diagnostic
                .code
                .has(Tags::UNNECESSARY)
                .then(|| vec![DiagnosticTag::UNNECESSARY]),
            data: None,
        }
    }
}

/// Drops code fences, bold marks and escapes. The rest of Markdown reads well as it is.
fn plain_text(markdown: &str) -> String {
    let mut plain = String::with_capacity(markdown.len());
    let mut open_fence = 0;
    for line in markdown.split_inclusive('\n') {
        let ticks = line.len() - line.trim_start_matches('`').len();
        if ticks >= open_fence.max(3) && !line[ticks..].contains('`') {
            open_fence = if open_fence == 0 { ticks } else { 0 };
        } else if open_fence > 0 {
            plain.push_str(line);
        } else {
            let (mut characters, mut is_code) = (line.chars().peekable(), false);
            while let Some(character) = characters.next() {
                is_code ^= character == '`';
                match character {
                    '\\' if !is_code => plain.push(
                        characters
                            .next_if(char::is_ascii_punctuation)
                            .unwrap_or('\\'),
                    ),
                    '*' if !is_code && characters.next_if_eq(&'*').is_some() => {}
                    _ => plain.push(character),
                }
            }
        }
    }
    plain.trim_end().to_owned()
}

#[cfg(test)]
mod tests {
    #[test]
    fn plain_text_keeps_code_as_it_is() {
        let markdown = "````bicep\nvar a = '\\'**'\n```\n````\n**Bold** \\[x\\] `a\\_b`\n";
        assert_eq!(
            super::plain_text(markdown),
            "var a = '\\'**'\n```\nBold [x] `a\\_b`"
        );
    }
}

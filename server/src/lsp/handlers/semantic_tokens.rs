//! Semantic tokens: all, those of a range, or the difference from the last ones sent.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use tower_lsp::lsp_types::request::{
    SemanticTokensFullDeltaRequest, SemanticTokensFullRequest, SemanticTokensRangeRequest,
};
use tower_lsp::lsp_types::*;
use tricep_analysis::files::File;
use tricep_ide::semantic_tokens::semantic_tokens;
use tricep_syntax::{TextRange, TextSize};

use crate::lsp::{Result, Router, Snapshot};
use crate::threads::locked;

/// One for each `Class` of token, in the same order.
const TYPES: [SemanticTokenType; 13] = [
    SemanticTokenType::NAMESPACE,
    SemanticTokenType::TYPE,
    SemanticTokenType::PARAMETER,
    SemanticTokenType::VARIABLE,
    SemanticTokenType::PROPERTY,
    SemanticTokenType::FUNCTION,
    SemanticTokenType::DECORATOR,
    SemanticTokenType::CLASS,
    SemanticTokenType::KEYWORD,
    SemanticTokenType::COMMENT,
    SemanticTokenType::MACRO,
    SemanticTokenType::STRING,
    SemanticTokenType::NUMBER,
];
/// The protocol counts the numbers that encode the tokens.
const NUMBERS_PER_TOKEN: usize = 5;

/// The last result for each open file.
static SENT: Mutex<Vec<Sent>> = Mutex::new(Vec::new());

#[derive(Clone)]
struct Sent {
    file: File,
    id: String,
    tokens: Arc<[SemanticToken]>,
}

pub(super) fn register(router: &mut Router) {
    let legend = SemanticTokensLegend {
        token_types: TYPES.into(),
        token_modifiers: vec![
            SemanticTokenModifier::DECLARATION,
            SemanticTokenModifier::DEFAULT_LIBRARY,
        ],
    };
    let full = Some(SemanticTokensFullOptions::Delta { delta: Some(true) });
    router.capabilities.semantic_tokens_provider = Some(
        SemanticTokensOptions {
            legend,
            full,
            range: Some(true),
            ..Default::default()
        }
        .into(),
    );
    router.on::<SemanticTokensFullRequest>(all);
    router.on::<SemanticTokensFullDeltaRequest>(delta);
    router.on::<SemanticTokensRangeRequest>(range);
}

fn all(snapshot: &Snapshot, params: SemanticTokensParams) -> Result<Option<SemanticTokensResult>> {
    let (new, _) = renew(snapshot, snapshot.file(&params.text_document.uri));
    Ok(Some(
        SemanticTokens {
            result_id: Some(new.id),
            data: new.tokens.to_vec(),
        }
        .into(),
    ))
}

fn delta(
    snapshot: &Snapshot,
    params: SemanticTokensDeltaParams,
) -> Result<Option<SemanticTokensFullDeltaResult>> {
    let (new, old) = renew(snapshot, snapshot.file(&params.text_document.uri));
    let result_id = Some(new.id);
    Ok(Some(
        match old.filter(|old| old.id == params.previous_result_id) {
            Some(old) => SemanticTokensDelta {
                result_id,
                edits: Vec::from_iter(difference(&old.tokens, &new.tokens)),
            }
            .into(),
            None => SemanticTokens {
                result_id,
                data: new.tokens.to_vec(),
            }
            .into(),
        },
    ))
}

fn range(
    snapshot: &Snapshot,
    params: SemanticTokensRangeParams,
) -> Result<Option<SemanticTokensRangeResult>> {
    let file = snapshot.file(&params.text_document.uri);
    let data = encode(
        snapshot,
        file,
        snapshot.positions(file).text_range(params.range),
    );
    Ok(Some(
        SemanticTokens {
            result_id: None,
            data,
        }
        .into(),
    ))
}

/// The file's tokens now, and those that they replace.
fn renew(snapshot: &Snapshot, file: File) -> (Sent, Option<Sent>) {
    static NEXT_ID: AtomicU64 = AtomicU64::new(0);
    let tokens = encode(
        snapshot,
        file,
        TextRange::up_to(TextSize::of(file.text(&snapshot.db))),
    )
    .into();
    let new = Sent {
        file,
        id: NEXT_ID.fetch_add(1, Ordering::Relaxed).to_string(),
        tokens,
    };
    let open = snapshot.open_files();
    let mut sent = locked(&SENT);
    let old = sent
        .iter()
        .position(|it| it.file == file)
        .map(|position| sent.swap_remove(position));
    sent.retain(|it| open.contains(&it.file));
    sent.push(new.clone());
    (new, old)
}

fn encode(snapshot: &Snapshot, file: File, within: TextRange) -> Vec<SemanticToken> {
    let has_grammar = snapshot.supports(|it| {
        it.text_document
            .as_ref()?
            .semantic_tokens
            .as_ref()?
            .augments_syntax_tokens
    });
    let (tokens, positions) = (
        semantic_tokens(&snapshot.db, file, within, !has_grammar),
        snapshot.positions(file),
    );
    let mut encoded = Vec::with_capacity(tokens.len());
    let (mut previous, mut first_line) = (Position::default(), 0);
    for token in tokens {
        first_line = positions.lines.line_from(first_line, token.range.start());
        // Few editors take a token that spans lines.
        for line in first_line..=positions.lines.line_from(first_line, token.range.end()) {
            let part = positions.lines.line_range(line).intersect(token.range);
            let Some(part) = part.filter(|part| !part.is_empty()) else {
                continue;
            };
            let start = positions.position_on(line, part.start());
            let origin = if line == previous.line {
                previous.character
            } else {
                0
            };
            encoded.push(SemanticToken {
                delta_line: line - previous.line,
                delta_start: start.character - origin,
                length: positions.position_on(line, part.end()).character - start.character,
                token_type: token.class as u32,
                token_modifiers_bitset: u32::from(token.is_declaration)
                    | u32::from(token.is_built_in) << 1,
            });
            previous = start;
        }
    }
    encoded
}

/// Tokens are relative to the one before, so an edit leaves all that follow it as they were.
fn difference(old: &[SemanticToken], new: &[SemanticToken]) -> Option<SemanticTokensEdit> {
    let before = old
        .iter()
        .zip(new)
        .take_while(|(old, new)| old == new)
        .count();
    let (old, new) = (&old[before..], &new[before..]);
    let after = old
        .iter()
        .rev()
        .zip(new.iter().rev())
        .take_while(|(old, new)| old == new)
        .count();
    (old != new).then(|| SemanticTokensEdit {
        start: (before * NUMBERS_PER_TOKEN) as u32,
        delete_count: ((old.len() - after) * NUMBERS_PER_TOKEN) as u32,
        data: Some(new[..new.len() - after].to_vec()),
    })
}

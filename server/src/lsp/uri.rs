//! From the many spellings of a URI to the one path that keys its file.

use std::path::{MAIN_SEPARATOR_STR, Path, PathBuf};

use percent_encoding::{
    AsciiSet, CONTROLS, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode,
};
use tower_lsp::lsp_types::Url;
use tricep_analysis::files::normalise;

/// The folder, on no disk, of documents that are not files.
const BUFFERS: &str = ".tricep-buffers";
/// `Url` leaves these in a path, as browsers do. A client that parses strictly rejects them.
const NOT_IN_RFC_3986: &AsciiSet = &CONTROLS.add(b'[').add(b']').add(b'^').add(b'|');

/// A document that is not a file, such as an untitled buffer, gets a path of its own that ends in its name.
pub(super) fn to_path(uri: &Url) -> PathBuf {
    to_file_path(uri).unwrap_or_else(|| {
        let name = percent_decode_str(uri.path()).decode_utf8_lossy();
        let name = name
            .rsplit(['/', '\\', ':'])
            .find(|part| !matches!(*part, "" | "." | ".."));
        let folder = utf8_percent_encode(uri.as_str(), NON_ALPHANUMERIC).to_string();
        [
            MAIN_SEPARATOR_STR,
            BUFFERS,
            &folder,
            name.unwrap_or("untitled"),
        ]
        .iter()
        .collect()
    })
}

pub(super) fn to_file_path(uri: &Url) -> Option<PathBuf> {
    if uri.scheme() != "file" {
        return None;
    }
    // Editors disagree on a drive's case and on whether its colon is escaped.
    let mut uri = uri.clone();
    let (first, rest) = uri
        .path()
        .strip_prefix('/')?
        .split_once('/')
        .unwrap_or((&uri.path()[1..], ""));
    if let [letter, b':'] | [letter, b'%', b'3', b'a' | b'A'] = first.as_bytes()
        && letter.is_ascii_alphabetic()
    {
        uri.set_path(&format!("/{}:/{rest}", letter.to_ascii_uppercase() as char));
    }
    uri.to_file_path().ok().map(|path| normalise(&path))
}

pub(crate) fn from_path(path: &Path) -> Url {
    let mut uri = Url::from_file_path(path).unwrap_or_else(|()| {
        // Only on Windows, for a path beside an untitled buffer, which has no drive.
        let mut uri = Url::parse("file:///").expect("a valid URI");
        uri.set_path(&path.to_string_lossy());
        uri
    });
    if uri.path().contains(['[', ']', '^', '|']) {
        uri.set_path(&utf8_percent_encode(uri.path(), NOT_IN_RFC_3986).to_string());
    }
    uri
}

#[cfg(test)]
mod tests {
    use super::*;

    fn path(uri: &str) -> PathBuf {
        to_path(&uri.parse().unwrap())
    }

    #[test]
    fn spellings_of_a_drive_agree() {
        for uri in [
            "file:///c%3A/a%20b/x.bicep",
            "file:///c:/a b/x.bicep",
            "file:///C%3a/d/../a%20b/x.bicep",
        ] {
            assert_eq!(path(uri), path("file:///C:/a%20b/x.bicep"), "{uri}");
        }
    }

    #[test]
    fn odd_names_survive_the_round_trip() {
        for name in ["a b", "100%", "%20", "a#b?c", "é名😀", "[x]+&"] {
            let original = path("file:///C:/folder").join(name);
            assert_eq!(to_path(&from_path(&original)), original);
        }
    }

    #[test]
    fn buffers_are_distinct_and_keep_their_extension() {
        let uris = [
            "untitled:a.bicepparam",
            "git:/a.bicepparam?1",
            "git:/a.bicepparam?2",
            "file://host/a.bicepparam",
        ];
        let paths: std::collections::BTreeSet<PathBuf> = uris.into_iter().map(path).collect();
        assert_eq!(paths.len(), uris.len());
        assert!(
            paths
                .iter()
                .all(|path| path.to_string_lossy().contains("a.bicepparam"))
        );
    }
}

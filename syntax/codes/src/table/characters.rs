//! Characters, strings and comments that cannot be read.

codes! {
    tags: OFFICIAL;

    /// This character has no meaning in Bicep outside a string or a comment. It often arrives with
    /// pasted text.
    INVALID_CHARACTER = "BCP001", Error,
    example "var price = 5 €";

    /// A comment that starts with `/*` must end with `*/`.
    UNTERMINATED_COMMENT = "BCP002", Error,
    example "
        /* Settings for production
        var size = 3";

    /// The file ends inside a string. Close the string with `'`.
    STRING_AT_END_OF_FILE = "BCP003", Error,
    example "var name = 'shop";

    /// A string in single quotes must end on its own line. Write `\n` for a line break, or use
    /// `'''`.
    UNTERMINATED_STRING = "BCP004", Error,
    example "
        var name = 'shop
        var size = 3";

    /// The file ends directly after a backslash in a string. A backslash itself is written `\\`.
    ESCAPE_AT_END_OF_FILE = "BCP005", Error,
    example r"var folder = 'C:\";

    /// A backslash in a string starts one of `\\`, `\'`, `\$`, `\n`, `\r`, `\t` and `\u{...}`.
    UNKNOWN_ESCAPE = "BCP006", Error,
    example r"var folder = 'C:\logs'";

    /// Integers are signed and have 64 bits. Pass a larger number as a string.
    INTEGER_TOO_LARGE = "BCP010", Error,
    example "var bytes = 99999999999999999999";

    /// A name can have at most 255 characters.
    NAME_TOO_LONG = "BCP024", Error;

    /// Bicep strings take single quotes.
    DOUBLE_QUOTES = "BCP103", Error,
    example r#"var name = "shop""#;

    /// `\u{...}` holds the hexadecimal number of one Unicode character, up to `10FFFF`.
    INVALID_UNICODE_ESCAPE = "BCP133", Error,
    example r"var arrow = '\u2192'";

    /// A string that starts with `'''` must end with `'''`.
    UNTERMINATED_MULTILINE_STRING = "BCP140", Error,
    example "
        var script = '''
        echo hello";

    /// A directive must list the codes that it applies to.
    DIRECTIVE_WITHOUT_CODES = "BCP226", Error,
    example "
        #disable-next-line
        var size = 3";
}

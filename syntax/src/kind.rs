//! The kinds of tokens and nodes. A node's comment gives its children; in broken code any of them may be missing.

macro_rules! kinds {
    ($($(#[$doc:meta])* $name:ident,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[repr(u8)]
        pub enum SyntaxKind {
            $($(#[$doc])* $name,)*
        }

        const ALL: &[SyntaxKind] = &[$(SyntaxKind::$name,)*];
    };
}

kinds! {
    /// White space within a line.
    Whitespace,
    /// A whole run of white space that holds at least one line break.
    Newline,
    LineComment,
    BlockComment,
    /// `#disable-next-line a b`, up to the end of its last code.
    Directive,

    Ident,
    /// A word such as `param`, `for` or `existing`, where it acts as a keyword. No such word is reserved.
    Keyword,
    True,
    False,
    Null,
    Int,
    /// A string without holes, on one line or on many.
    String,
    /// `'text${`
    StringStart,
    /// `}text${`
    StringMiddle,
    /// `}text'`
    StringEnd,
    LeftBrace,
    RightBrace,
    LeftBracket,
    RightBracket,
    LeftParen,
    RightParen,
    At,
    Comma,
    Dot,
    Ellipsis,
    Colon,
    DoubleColon,
    Semicolon,
    Question,
    DoubleQuestion,
    Assign,
    Arrow,
    Bang,
    Caret,
    Pipe,
    Or,
    And,
    Equal,
    NotEqual,
    EqualIgnoringCase,
    NotEqualIgnoringCase,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Plus,
    Minus,
    Star,
    Slash,
    Percent,
    Unknown,
    /// What the parser sees at the end of the file or of a bracket. Never in a tree.
    End,

    /// `targetScope = expr`. Every declaration starts with its `Decorator`s.
    TargetScopeDecl,
    /// `metadata Ident = expr`
    MetadataDecl,
    /// `param Ident type (= expr)?`
    ParamDecl,
    /// `param Ident = expr`, in a parameter file.
    ParamValueDecl,
    /// `var Ident type? = expr`
    VarDecl,
    /// `type Ident = type`
    TypeDecl,
    /// `func Ident ParamList type => expr`
    FuncDecl,
    /// `resource Ident StringExpr existing? = (ObjectExpr | IfExpr | ForExpr)`, in a `File` or an `ObjectExpr`.
    ResourceDecl,
    /// `module Ident StringExpr = (ObjectExpr | IfExpr | ForExpr)`
    ModuleDecl,
    /// `test Ident StringExpr = ObjectExpr`
    TestDecl,
    /// `output Ident type = expr`
    OutputDecl,
    /// `assert Ident = expr`
    AssertDecl,
    /// `import (ImportList | ImportAll) from StringExpr`
    ImportDecl,
    /// `extension (Ident | StringExpr) WithClause? AsClause?`
    ExtensionDecl,
    /// `extensionConfig Ident WithClause`
    ExtensionConfigDecl,
    /// `using (StringExpr | none) WithClause?`
    UsingDecl,
    /// `extends StringExpr`
    ExtendsDecl,

    /// `Int`, `True`, `False` or `Null`.
    Literal,
    /// `String`, or `StringStart expr (StringMiddle expr)* StringEnd`.
    StringExpr,
    /// `Ident`
    NameExpr,
    /// `[ (expr | Spread)* ]`
    ArrayExpr,
    /// `{ (Property | Spread | ResourceDecl)* }`
    ObjectExpr,
    /// `( expr )`
    ParenExpr,
    /// `expr . ?? Ident`
    MemberExpr,
    /// `expr [ ?? ^? expr ]`
    IndexExpr,
    /// `expr :: Ident`
    ChildExpr,
    /// `(expr .)? Ident ArgList`
    CallExpr,
    /// `expr !`
    NonNullExpr,
    /// `(! | -) expr`
    UnaryExpr,
    /// `expr operator expr`
    BinaryExpr,
    /// `expr ? expr : expr`
    TernaryExpr,
    /// `(Param | ParamList) => expr`
    LambdaExpr,
    /// `[ for (Param | ParamList) in expr : expr ]`
    ForExpr,
    /// `if ParenExpr ObjectExpr`
    IfExpr,

    /// `Literal` or `StringExpr`.
    LiteralType,
    /// `Ident`
    NameType,
    /// `type . (Ident | *)`
    MemberType,
    /// `type [ (type | *) ]`
    IndexType,
    /// `type [ ]`
    ArrayType,
    /// `(type .)? Ident TypeArgList`
    GenericType,
    /// `resource LiteralType?`
    ResourceType,
    /// `{ TypeProperty* }`
    ObjectType,
    /// `[ TupleItem* ]`
    TupleType,
    /// `type ?`
    NullableType,
    /// `type !`
    NonNullType,
    /// `(! | -) type`
    UnaryType,
    /// `|? type (| type)*`
    UnionType,
    /// `( type )`
    ParenType,

    File,
    /// Tokens that the parser skipped.
    Error,
    /// Decorators with nothing to decorate.
    StrayDecorators,
    /// `@ expr`
    Decorator,
    /// `(Ident | StringExpr) : expr`
    Property,
    /// `... expr`
    Spread,
    /// `( expr, ... )`
    ArgList,
    /// `( Param, ... )`
    ParamList,
    /// `Ident type?`: a variable of a function, lambda or loop.
    Param,
    /// `Decorator* (Ident | StringExpr | *) : type`
    TypeProperty,
    /// `Decorator* type`
    TupleItem,
    /// `< type, ... >`
    TypeArgList,
    /// `{ ImportItem* }`
    ImportList,
    /// `(Ident | StringExpr) AsClause?`
    ImportItem,
    /// `* AsClause`
    ImportAll,
    /// `as Ident`
    AsClause,
    /// `with ObjectExpr`
    WithClause,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Bicep {}

impl SyntaxKind {
    pub fn is_trivia(self) -> bool {
        self <= Self::Directive
    }

    pub fn is_comment(self) -> bool {
        matches!(self, Self::LineComment | Self::BlockComment)
    }

    /// A whole string token, or a piece between holes.
    pub fn is_string_piece(self) -> bool {
        (Self::String..=Self::StringEnd).contains(&self)
    }

    pub fn is_declaration(self) -> bool {
        (Self::TargetScopeDecl..=Self::ExtendsDecl).contains(&self)
    }

    pub fn is_expression(self) -> bool {
        (Self::Literal..=Self::IfExpr).contains(&self)
    }

    pub fn is_type(self) -> bool {
        (Self::LiteralType..=Self::ParenType).contains(&self)
    }

    /// How tightly this binary operator binds; higher is tighter.
    pub fn precedence(self) -> Option<u8> {
        Some(match self {
            Self::DoubleQuestion => 1,
            Self::Or => 2,
            Self::And => 3,
            Self::Equal | Self::NotEqual | Self::EqualIgnoringCase | Self::NotEqualIgnoringCase => {
                4
            }
            Self::Less | Self::LessOrEqual | Self::Greater | Self::GreaterOrEqual => 5,
            Self::Plus | Self::Minus => 6,
            Self::Star | Self::Slash | Self::Percent => 7,
            _ => return None,
        })
    }
}

impl From<rowan::SyntaxKind> for SyntaxKind {
    #[inline]
    fn from(raw: rowan::SyntaxKind) -> Self {
        ALL[usize::from(raw.0)]
    }
}

impl From<SyntaxKind> for rowan::SyntaxKind {
    #[inline]
    fn from(kind: SyntaxKind) -> Self {
        Self(kind as u16)
    }
}

impl rowan::Language for Bicep {
    type Kind = SyntaxKind;

    fn kind_from_raw(raw: rowan::SyntaxKind) -> SyntaxKind {
        raw.into()
    }

    fn kind_to_raw(kind: SyntaxKind) -> rowan::SyntaxKind {
        kind.into()
    }
}

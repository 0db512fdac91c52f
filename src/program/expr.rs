//! Typed expressions. Statements are expressions of type `Nothing`. Every conversion is explicit, except that a kind is
//! a subtype of its base and `Never` is a subtype of every type.

use num_rational::BigRational;

use super::*;
use crate::dice::Dice;

#[derive(Clone, Debug)]
pub struct Expr {
    pub kind: ExprKind,
    /// A local or `self` that `is` has narrowed has the narrower kind.
    pub ty: Type,
    pub span: Span,
}

impl Expr {
    pub fn new(kind: ExprKind, ty: Type, span: Span) -> Self {
        Self { kind, ty, span }
    }
}

#[derive(Clone, Debug)]
pub enum ExprKind {
    /// A `Number`, a `Bool` (0 or 1), or the 0-based index of a choice's word.
    Integer(i64),
    Fraction(BigRational),
    Text(String),
    Dice(Dice),
    /// Text joined from values of any type.
    Interpolate(Vec<Expr>),
    List(Vec<Expr>),
    /// `fields` holds (field index, value) pairs in source order. Other fields come from `base`, or else from their
    /// defaults.
    Record {
        record: RecordId,
        base: Option<Box<Expr>>,
        fields: Vec<(usize, Expr)>,
    },
    RecordField(Box<Expr>, usize),
    Local(LocalId),
    SelfRef,
    Param(ParamId),
    /// The creature made from an entry. A roster's name is a `List` of these.
    Entry(EntryId),
    Get(Place),
    Call(Call),
    /// Its arguments are evaluated left to right.
    BuiltIn(BuiltIn, Vec<Expr>),
    /// A list method. `body` is evaluated with each element bound to `item`; no `return`, `break` or `continue` exits
    /// it.
    ListOperation {
        operation: ListOperation,
        list: Box<Expr>,
        item: LocalId,
        body: Box<Expr>,
    },
    /// `from.path(to, exits)`. `exits` is read-only, has a square bound to `item`, and returns a list of squares.
    Path {
        from: Box<Expr>,
        to: Box<Expr>,
        item: LocalId,
        exits: Box<Expr>,
    },
    And(Box<Expr>, Box<Expr>),
    Or(Box<Expr>, Box<Expr>),
    /// Both branches have this expression's type. If that is `Nothing`, their values are discarded.
    If {
        condition: Box<Expr>,
        then: Box<Expr>,
        otherwise: Option<Box<Expr>>,
    },
    /// The rows of a ladder or table. The last row matches all remaining values. Results are typed like the branches of
    /// `If`.
    Rows(Vec<Row>),
    /// Evaluates to its last expression, unless its type is `Nothing`.
    Block(Vec<Expr>),
    Let(LocalId, Box<Expr>),
    /// `a += b` adds as [`BuiltIn::Add`] does, and reads `a` after `b`.
    AssignLocal(LocalId, Assign, Box<Expr>),
    /// Assigns to a stat, a pool, or the `Part::Max` of a pool.
    Assign(Place, Assign, Box<Expr>),
    For {
        item: LocalId,
        list: Box<Expr>,
        body: Box<Expr>,
    },
    Repeat {
        count: Box<Expr>,
        body: Box<Expr>,
    },
    Break,
    Continue,
    Return(Option<Box<Expr>>),
    /// The text expression is read-only, and non-narrating code skips it.
    Say(Box<Expr>),
    Require {
        condition: Box<Expr>,
        message: Box<Expr>,
    },
    /// Creates a creature from a kind or an entry on the side of `beside`. `values` override the entry's (a pool's
    /// value is its size). An integer value of `i64::MIN` means "omitted", for `summon`.
    Spawn {
        kind: KindId,
        entry: Option<EntryId>,
        values: Vec<(FieldId, Expr)>,
        beside: Box<Expr>,
    },
    /// The play session's `add`: a copy of `entry` joins the side at index `side` and rolls initiative.
    Join {
        /// That of `entry`, or else one of `Program::trait_spawns`.
        kind: KindId,
        entry: EntryId,
        side: usize,
    },
    /// The body of a function written in Rhai. The hook's variables are the function's parameters.
    Hook(HookId),
    /// `chance(…)` of a `Bool`, or `average(…)` of a `Number` or `Fraction`. No `return`, `break` or `continue` leaves it.
    Average(Box<Expr>),
    /// If the condition is a comparison, a failure reports both operands.
    Expect(Box<Expr>),
    ExpectRefused {
        text: Option<String>,
        body: Box<Expr>,
    },
}

/// An lvalue: a field of the creature `receiver`, or of the encounter if that is `None`.
#[derive(Clone, Debug)]
pub struct Place {
    pub receiver: Option<Box<Expr>>,
    pub field: FieldId,
    pub part: Part,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Part {
    Value,
    /// Of a pool or an `every` threshold.
    Max,
    /// Of a pool or an `every` threshold.
    Lost,
    /// Of an `every` threshold.
    Next,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Assign {
    Set,
    Add,
    Subtract,
}

#[derive(Clone, Debug)]
pub struct Call {
    pub callee: Callee,
    /// Present exactly when the callee belongs to a kind.
    pub receiver: Option<Box<Expr>>,
    /// (parameter index, value) pairs in source order. The dispatched version supplies defaults for the others.
    pub arguments: Vec<(usize, Expr)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Callee {
    /// The receiver's most specific version, with its hooks.
    Routine(RoutineId),
    /// Exactly this function, with no hooks: `base(…)`.
    Function(FunctionId),
}

#[derive(Clone, Debug)]
pub struct Row {
    /// A `Bool` that combines the patterns and the guard.
    pub condition: Expr,
    /// The patterns and guard as written, for narration.
    pub pattern: String,
    pub label: Option<String>,
    pub result: Expr,
}

/// A list method that takes a body. For `Sum`, `Lowest`, `Highest` and `Sorted` the body is a `Number` or `Fraction`;
/// the last three also accept a choice. Without an argument, the body is the item itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ListOperation {
    Where,
    Map,
    Any,
    All,
    Sum,
    Lowest,
    Highest,
    Sorted,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

/// Operators and built-in functions. "Numeric" means that all are `Number` or all are `Fraction`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BuiltIn {
    /// Two numerics, `Dice`, texts or lists; or a `Check` and a `Number`.
    Add,
    /// Two numerics or `Dice`; or a `Check` and a `Number`. `-x` is lowered to `0 - x`.
    Subtract,
    /// Two numerics.
    Multiply,
    /// Two `Fraction`s.
    Divide,
    /// A numeric and a `Number`.
    Power,
    /// Two `Number`s.
    Mod,
    /// Two numerics, or two words of a choice.
    Min,
    Max,
    /// Three numerics.
    Clamp,
    Abs,
    /// Takes a `Fraction` and returns a `Number`.
    Floor,
    Ceil,
    Nearest,
    /// Two of one type. Only numerics and choices are ordered.
    Compare(Comparison),
    Not,
    /// From a `Number`.
    ToFraction,
    /// From a `Number`.
    ToDice,

    /// A `Number` and `Dice`: `3 of d`.
    Of,
    /// A `Number` and `Dice` of one term, whose count it replaces: `(level)d6kh1`.
    WithCount,
    /// A `Number` and `Dice` of one term, whose sides it replaces: `d(size)min2`.
    WithSides,
    DiceMin,
    DiceMax,
    /// Returns a `Fraction`.
    DiceAverage,
    DiceModifier,
    /// `.dice`.
    DiceOnly,
    /// `Dice` and, optionally, the creature that makes the roll, which is evaluated first.
    Roll,
    /// Takes the same operands as `Roll`.
    Faces,
    /// `Dice`, a `Number` and, optionally, the creature that makes the roll. The target is evaluated last, after the roll.
    Check {
        under: bool,
    },
    Natural,
    Total,
    Target,
    Margin,
    /// Also the implicit conversion from `Check` to `Bool`.
    Success,

    /// Two `Number`s: `1 to 5`.
    Range,
    Count,
    First,
    Last,
    Random,
    /// A list and a `Number`.
    At,
    /// A list and a `Number`: like `At`, but an index past the end returns the last item.
    Rung,
    /// A list and a `Number`.
    Take,
    /// A list and an item.
    Contains,
    /// A list and an item: the list less the first equal item.
    Without,

    /// Of a creature.
    Is(KindId),
    Has(ConditionId),
    /// A creature and, unless it is `Lasting`, a `Number`.
    Gain(ConditionId, Duration),
    Lose(ConditionId),
    /// Of a creature.
    Foes(KindId),
    Allies(KindId),
    All(KindId),
    /// Two `Number`s.
    Square,
    /// The squares adjacent to a square: `.sides`.
    Neighbors,
    /// Two squares: the squares strictly between them.
    Line,
    /// Two squares: the Chebyshev distance.
    Distance,

    /// The question, the default and, if there is one, the list `among`.
    Ask,
    /// A `Text`. Its type is `Never`.
    End,
    /// Of a creature: one turn with its events.
    Turn,
    PlayRound,
    /// Returns the outcome as `Text`.
    Fight,
    /// `fight("…")` in an adventure, which returns the outcome. It is lowered before the body is compiled.
    AdventureFight(EncounterId),
    /// The outcome of the fight that has just ended, in the lowered body of an adventure.
    LastOutcome,
    /// Play session only: closes any open turn, and runs until a creature's turn opens or the fight ends.
    NextTurn,
    /// Play session only: the creature whose turn is open runs its tactics, unless it is out or skips.
    Act,
    /// Play session only: removes a creature from its side.
    Leave,
    /// Any number of `Number`s.
    Rolling,
    /// Any number of answers.
    Answering,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Duration {
    Lasting,
    Turns,
    Rounds,
}

impl Expr {
    /// Calls `visit` on each direct child of this expression, in evaluation order.
    pub fn for_each_child<'a>(&'a self, mut visit: impl FnMut(&'a Expr)) {
        use ExprKind::*;
        match &self.kind {
            Integer(_) | Fraction(_) | Text(_) | Dice(_) | Local(_) | SelfRef | Param(_) | Entry(_) => {}
            Break | Continue | Hook(_) | Join { .. } => {}
            Interpolate(parts) | List(parts) | BuiltIn(_, parts) | Block(parts) => parts.iter().for_each(visit),
            RecordField(operand, _)
            | Let(_, operand)
            | AssignLocal(_, _, operand)
            | Say(operand)
            | Average(operand)
            | Expect(operand) => {
                visit(operand);
            }
            ExpectRefused { body, .. } => visit(body),
            And(a, b) | Or(a, b) | Repeat { count: a, body: b } | Require { condition: a, message: b } => {
                [&**a, b].into_iter().for_each(visit);
            }
            ListOperation { list, body, .. } | For { list, body, .. } => [&**list, body].into_iter().for_each(visit),
            Path { from, to, exits, .. } => [&**from, to, exits].into_iter().for_each(visit),
            If { condition: test, then, otherwise } => {
                [&**test, then].into_iter().chain(otherwise.as_deref()).for_each(visit)
            }
            Rows(rows) => rows.iter().flat_map(|row| [&row.condition, &row.result]).for_each(visit),
            Return(value) => value.as_deref().into_iter().for_each(visit),
            Get(place) => place.receiver.as_deref().into_iter().for_each(visit),
            Assign(place, _, value) => place.receiver.iter().chain([value]).for_each(|child| visit(child)),
            Record { base: first, fields: rest, .. } | Call(self::Call { receiver: first, arguments: rest, .. }) => {
                first.as_deref().into_iter().chain(rest.iter().map(|(_, value)| value)).for_each(visit);
            }
            Spawn { values, beside, .. } => values.iter().map(|(_, value)| value).chain([&**beside]).for_each(visit),
        }
    }

    /// Calls `visit` on this expression and all its descendants, in pre-order.
    pub fn visit_preorder<'a>(&'a self, visit: &mut impl FnMut(&'a Expr)) {
        visit(self);
        self.for_each_child(|child| child.visit_preorder(visit));
    }
}

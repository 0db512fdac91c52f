//! Every diagnostic code, with its stable identifier and its heading.

/// Declares [`Code`] from groups of `Variant = "identifier"` under a heading, so that no code can lack either.
macro_rules! declare_codes {
    ($($heading:literal { $($variant:ident = $identifier:literal,)* })*) => {
        /// The kind of an error or warning.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Code {
            $($($variant,)*)*
        }

        impl Code {
            /// Returns the identifier that JSON, the language server and the embedding API report. It never changes.
            pub fn as_str(self) -> &'static str {
                match self {
                    $($(Self::$variant => $identifier,)*)*
                }
            }

            /// Returns the heading that is printed above an error with this code.
            pub fn get_heading(self) -> &'static str {
                match self {
                    $($(Self::$variant)|* => $heading,)*
                }
            }
        }
    };
}

declare_codes! {
    "Unknown name" {
        UnknownName = "unknown_name",
        UnknownType = "unknown_type",
        UnknownEncounter = "unknown_encounter",
        UnknownRuleset = "unknown_ruleset",
    }
    "Name clash" {
        AmbiguousName = "ambiguous_name",
        DeclaredTwice = "declared_twice",
        HiddenMember = "hidden_member",
        RivalFiles = "rival_files",
    }
    "Given twice" {
        GivenTwice = "given_twice",
        FieldedTwice = "fielded_twice",
        Repeated = "repeated",
    }
    "Wrong type of value" {
        WrongType = "wrong_type",
        WrongName = "wrong_name",
        NotCallable = "not_callable",
        NoValue = "no_value",
    }
    "Error in a call" {
        WrongArguments = "wrong_arguments",
    }
    "Something is missing" {
        Missing = "missing",
        MissingOperator = "missing_operator",
        MissingType = "missing_type",
        MissingValue = "missing_value",
        MissingStats = "missing_stats",
    }
    "Nothing to run" {
        NoEncounter = "no_encounter",
        NoTests = "no_tests",
    }
    "Error in the rows" {
        MissingRow = "missing_row",
        BadRow = "bad_row",
        UnreachableRow = "unreachable_row",
        DashedRange = "dashed_range",
    }
    "Error in the dice" {
        Dice = "dice",
        BadDice = "bad_dice",
        TypedDice = "typed_dice",
    }
    "Syntax error" {
        Spelling = "spelling",
        Character = "character",
        Escape = "escape",
        Number = "number",
        Name = "name",
        Reserved = "reserved",
        Prose = "prose",
        Syntax = "syntax",
        Unexpected = "unexpected",
        LeadingOperator = "leading_operator",
        FloorDivision = "floor_division",
        ChainedComparison = "chained_comparison",
        Interpolation = "interpolation",
    }
    "Unmatched bracket or quote" {
        Unclosed = "unclosed",
        Unopened = "unopened",
    }
    "In the wrong place" {
        Misplaced = "misplaced",
    }
    "Error in an override" {
        BadOverride = "bad_override",
    }
    "Cannot be changed this way" {
        BadSetting = "bad_setting",
        NotAStat = "not_a_stat",
        NotAssignable = "not_assignable",
    }
    "Not allowed here" {
        NotAllowed = "not_allowed",
        Purity = "purity",
    }
    "This does nothing" {
        NoEffect = "no_effect",
        UnusedItem = "unused_item",
        UnreadParam = "unread_param",
        UnreadSetting = "unread_setting",
        Unreachable = "unreachable",
        NobodyActs = "nobody_acts",
    }
    "Circular dependency" {
        Cycle = "cycle",
        UseCycle = "use_cycle",
    }
    "Error in a map" {
        BadMap = "bad_map",
        SecondSquare = "second_square",
    }
    "Error in a stat block" {
        InvalidStatBlock = "invalid_stat_block",
    }
    "Error in a roster" {
        Roster = "roster",
        BadCreature = "bad_creature",
        BadValue = "bad_value",
    }
    "Error in a handler" {
        BadHandler = "bad_handler",
    }
    "Error in an encounter" {
        OnlyCopies = "only_copies",
        BadWave = "bad_wave",
    }
    "Error in another file" {
        MistakeElsewhere = "mistake_elsewhere",
    }
    "Error in a hook" {
        Hook = "hook",
    }
    "The rules went wrong" {
        RunTime = "run_time",
    }
    "Refused by the rules" {
        Refused = "refused",
    }
    "Test failed" {
        Expectation = "expectation",
        LeftOver = "left_over",
    }
    "Over a limit" {
        Limit = "limit",
    }
    "Cannot use this file" {
        UnreadableFile = "unreadable_file",
        WrongFile = "wrong_file",
        NotText = "not_text",
        SavedFight = "saved_fight",
        Stale = "stale",
    }
    "Cannot write" {
        Unwritable = "unwritable",
        Bundled = "bundled",
    }
    "Error in the command" {
        Usage = "usage",
        Argument = "argument",
        Request = "request",
        Measure = "measure",
        Vary = "vary",
        Target = "target",
        Answer = "answer",
        InvalidEdit = "invalid_edit",
        InvalidRequest = "invalid_request",
    }
    "Not possible now" {
        History = "history",
        Reload = "reload",
        Turn = "turn",
    }
    "Called off" {
        CalledOff = "called_off",
    }
    "Error in a trait" {
        BadTrait = "bad_trait",
    }
}

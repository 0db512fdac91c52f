//! The deepest inputs that the limits allow, through the public API, on a thread with a small stack.

use hordescript::Rules;
use hordescript::limits::{CALL_DEPTH, CHAIN_LENGTH, HOOK_DEPTH, NESTING_DEPTH};

const THREAD_STACK_BYTES: usize = 256 << 10;

fn run_on_small_stack(test: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new().stack_size(THREAD_STACK_BYTES).spawn(test).unwrap().join().unwrap();
}

/// Returns rules whose fight ends at once, with the value of `expression` as its outcome.
fn build_source(declarations: &str, expression: &str) -> String {
    format!(
        "{declarations}\nstat zero = 0\nkind Body {{ pool hp; out when hp == 0 }}\ncreature body = Body {{ hp: 1 }}\n\
        encounter \"Duel\" {{ side left: 1 of body; side right: 1 of body }}\n\
        action evaluate() -> Number {{\n{expression}\n}}\non start {{ zero = 0; end \"{{evaluate()}}\" }}\n"
    )
}

/// Asserts that `run`, `simulate` and `odds` evaluate `expression` to `expected`, and clones and drops the rules.
fn assert_evaluates_to(declarations: &str, expression: &str, expected: usize) {
    let source = build_source(declarations, expression);
    run_on_small_stack(move || {
        let original = Rules::new("deep.hrd", &source).unwrap_or_else(|error| panic!("{}", error.messages[0].text));
        let rules = original.clone();
        drop(original);
        let expected = expected.to_string();
        assert_eq!(rules.run(1).unwrap().outcome, expected);
        assert_eq!(rules.simulate(4, 1).unwrap().outcome(&expected).map(|outcome| outcome.chance), Some(1.0));
        assert_eq!(rules.odds("evaluate()").unwrap().values, [(expected, 1.0)]);
    });
}

fn build_nesting(open: &str, inner: &str, close: &str, depth: usize) -> String {
    format!("{}{inner}{}", open.repeat(depth), close.repeat(depth))
}

#[test]
fn evaluates_deepest_nesting_around_longest_chain() {
    let chain = format!("zero{}", " + 1".repeat(CHAIN_LENGTH));
    for (open, close) in [("(", ")"), ("{ ", " }")] {
        assert_evaluates_to("", &build_nesting(open, &chain, close, NESTING_DEPTH - 1), CHAIN_LENGTH);
    }
    assert_evaluates_to(
        "rule next(n: Number) = n + 1",
        &build_nesting("next(", "zero", ")", NESTING_DEPTH - 1),
        NESTING_DEPTH - 1,
    );
}

#[test]
fn evaluates_longest_branch_chain() {
    let branches = " else if zero == 1 { 1 }".repeat(CHAIN_LENGTH - 2);
    assert_evaluates_to("", &format!("if zero == 1 {{ 1 }}{branches} else {{ 7 }}"), 7);
}

#[test]
fn evaluates_deepest_call_chain() {
    let depth = CALL_DEPTH - 2;
    let rules: String = (0..depth).map(|index| format!("rule r{} = r{index} + 1\n", index + 1)).collect();
    assert_evaluates_to(&format!("rule r0 = zero\n{rules}"), &format!("r{depth}"), depth);
}

#[test]
fn evaluates_long_chain_of_dependent_stats() {
    let stats: String = (0..5_000).map(|index| format!("stat s{index} = s{} + 1\n", index + 1)).collect();
    assert_evaluates_to(&format!("{stats}stat s5000 = 0"), "s0", 5_000);
}

#[test]
fn evaluates_deepest_hooks() {
    let evaluate_hook = |script: &str, expected| {
        assert_evaluates_to(&format!("hook rule deep(n: Number) -> Number {{ {script} }}"), "deep(zero)", expected);
    };
    evaluate_hook(&format!("n{}", " + 1".repeat(CHAIN_LENGTH)), CHAIN_LENGTH);
    evaluate_hook(&build_nesting("(1 + ", "n", ")", NESTING_DEPTH - 2), NESTING_DEPTH - 2);
    let depth = CALL_DEPTH - 2;
    evaluate_hook(&format!("fn count(k) {{ if k == 0 {{ 0 }} else {{ count(k - 1) + 1 }} }} count({depth})"), depth);
    evaluate_hook(&format!("if n == {} {{ n }} else {{ deep(n + 1) }}", HOOK_DEPTH - 1), HOOK_DEPTH - 1);
}

#[test]
fn rejects_nesting_far_over_the_limit() {
    run_on_small_stack(|| {
        let error = Rules::new("deep.hrd", &build_source("", &build_nesting("(", "1", ")", 20_000))).unwrap_err();
        assert_eq!(error.messages[0].text, "brackets and blocks may be nested at most 128 deep");
    });
}

#[test]
fn reports_errors_in_deepest_roster() {
    run_on_small_stack(|| {
        for (depth, is_over_limit) in [(NESTING_DEPTH - 4, false), (20_000, true)] {
            let roster = format!("rat:\n  kind: Body\n  hp: {}\n", build_nesting("[", "1", "]", depth));
            let source = build_source("load \"deep.yaml\" as party", "1");
            let error = Rules::with_files("deep.hrd", &source, &[("deep.yaml", &roster)]).unwrap_err();
            assert_eq!(error.messages[0].code == "limit", is_over_limit, "{}", error.messages[0].text);
        }
    });
}

//! Direct jumps between the handlers of the dispatch loop.
//!
//! The indirect jump of a `match` is mispredicted far more often than a conditional branch. So after a frequent op, its
//! handler tests for the ops that usually follow it, and jumps straight to their handlers. Rust has no `goto`, but a
//! `break` from nested labeled blocks is one that can only jump forward, which covers two thirds of all transitions.

/// Expands to the body of a dispatch loop.
///
/// - `current` reads the op to execute, `advance` moves to the next op, and `restart` continues the loop.
/// - Each row of `chained` is `Op { fields } => handler, then [successors];`. A successor is the op itself or that of a
///   later row. Successors are tested in order, and only if `is_enabled` is true.
/// - `others` are the match arms of all remaining ops.
macro_rules! dispatch_op {
    (
        current: $current:expr, advance: $advance:expr, restart: $restart:expr, is_enabled: $is_enabled:expr,
        chained: { $($name:ident { $($fields:tt)* } => $handler:expr, then [$($successor:ident),*];)* }
        others: { $($arms:tt)* }
    ) => {
        dispatch_op! {
            @nest ($current, $advance, $restart, $is_enabled)
            {
                match $current {
                    $(Op::$name { .. } => $name!(),)*
                    $($arms)*
                }
                $advance;
                $restart;
            }
            $(($name { $($fields)* } $handler, [$($successor),*]))*
        }
    };
    (@nest $context:tt { $($code:tt)* }) => { $($code)* };
    // Wraps the code so far in a block, and appends the next handler. Within that block, a macro that is named after the
    // op jumps to the handler.
    (
        @nest ($current:expr, $advance:expr, $restart:expr, $is_enabled:expr) { $($code:tt)* }
        ($name:ident { $($fields:tt)* } $handler:expr, [$($successor:ident),*]) $($rows:tt)*
    ) => {
        dispatch_op! {
            @nest ($current, $advance, $restart, $is_enabled)
            {
                'earlier: {
                    macro_rules! $name { () => { break 'earlier } }
                    $($code)*
                }
                #[allow(unreachable_code, unused_labels, unused_macros, clippy::never_loop)]
                'handler: loop {
                    macro_rules! $name { () => { continue 'handler } }
                    let Op::$name { $($fields)* } = $current else {
                        // SAFETY: each jump to this handler directly follows a test that the current op is `$name`.
                        unsafe { std::hint::unreachable_unchecked() }
                    };
                    $handler;
                    $advance;
                    if $is_enabled {
                        $(
                            if let Op::$successor { .. } = $current {
                                $successor!();
                            }
                            // Keeps the tests from being merged into another jump table.
                            std::hint::black_box(());
                        )*
                    }
                    $restart;
                }
            }
            $($rows)*
        }
    };
}

pub(super) use dispatch_op;

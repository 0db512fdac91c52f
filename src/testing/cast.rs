//! Detects errors raised while an encounter's creatures are created, such as a horde of size 0 that violates a
//! `require`.

use crate::compile::{Scenario, compile_program};
use crate::diagnostic::{Code, Diagnostic, format_thousands};
use crate::eval::{Interrupt, NoDice, Vm};
use crate::program::{EncounterId, Program};
use crate::{limits, odds};

/// The approximate cost in steps of compiling one op or analyzing one function.
const COMPILE_STEPS_PER_ITEM: i64 = 50;

/// Creates the creatures of each encounter up to the first roll and returns the resulting errors. All encounters share
/// the step budget of one fight.
pub fn find_cast_errors(program: &Program) -> Vec<Diagnostic> {
    let (mut diagnostics, mut steps_used) = (Vec::new(), 0);
    for encounter in EncounterId::iter_all(program) {
        if steps_used > limits::STEPS {
            let message = format!(
                "after the limit of {} steps, `check` did not make the creatures of this encounter or the later ones",
                format_thousands(limits::STEPS)
            );
            let warning = Diagnostic::new_warning(Code::Limit, message)
                .with_help("select one of them and run it, which makes its creatures");
            diagnostics.push(
                program[encounter].decl.span.into_iter().fold(warning, |warning, span| warning.with_label(span, "")),
            );
            break;
        }
        let code = compile_program(program, &Scenario { encounter: Some(encounter), ..Scenario::default() });
        let mut vm = Vm::new(&code, &odds::ExactSolver);
        if let Err(Interrupt::Error(error)) = vm.create_cast(&mut NoDice) {
            diagnostics.push(error.to_diagnostic());
        }
        let size = code.get_size() + program.functions.len() + program.entries.len();
        steps_used += limits::STEPS - vm.remaining_steps + size as i64 * COMPILE_STEPS_PER_ITEM;
    }
    diagnostics
}

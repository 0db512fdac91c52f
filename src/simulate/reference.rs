//! The file whose result is the target of `tune --match`.

use super::{Measure, Objective, Setup, SimulationConfig, Statistic, SweepError, SweepSummary, TunePhase};
use crate::check::CheckedRules;
use crate::compile::{Scenario, compile_program};
use crate::diagnostic::{Code, Diagnostic, join_with_or};
use crate::eval::ExpectationSolver;
use crate::program::{EncounterId, Program};
use crate::source::FileId;
use crate::syntax;

/// A checked reference file, with its encounter, settings and measure.
pub struct Reference {
    program: Program,
    scenario: Scenario,
    measure: Option<Measure>,
    pub file_name: String,
    pub encounter_title: String,
    /// The `name=value` settings of the tuned file that also apply to this one.
    pub settings: Vec<String>,
}

/// What a reference file shares with the tuned file.
#[derive(Clone, Copy, Default)]
pub struct ReferenceOptions<'a> {
    /// The encounter that the user named for the reference file.
    pub encounter: Option<&'a str>,
    /// The title of the tuned encounter.
    pub tuned_title: &'a str,
    /// The arguments of `--set`. A setting applies if the reference file declares its target.
    pub settings: &'a [String],
    pub measure: Option<&'a str>,
}

/// The simulated result of a [`Reference`].
#[derive(Clone, Debug, PartialEq)]
pub struct ReferenceResult {
    pub file_name: String,
    pub encounter_title: String,
    pub settings: Vec<String>,
    /// It differs from the tuned objective if the first sides of the two files have different names.
    pub objective: Objective,
    pub statistic: Statistic,
    pub trial_count: u64,
}

impl Reference {
    /// Applies `options` to the error-free `rules`. The spans of the diagnostics refer to `rules.sources`.
    pub fn new(rules: &mut CheckedRules, options: ReferenceOptions<'_>) -> Result<Self, Vec<Diagnostic>> {
        let file_name = rules.sources.get_source(rules.program.root).name.to_string();
        let encounter = match options.encounter {
            Some(title) => rules.select_encounter(Some(title)),
            None => rules
                .select_encounter(Some(options.tuned_title))
                .or_else(|_| select_only_encounter(rules, &file_name, options.tuned_title)),
        };
        let encounter = encounter.map_err(|error| vec![error])?;
        let encounter_title = rules.require_encounter_title(encounter).map_err(|error| vec![error])?.into();

        let mut scenario = Scenario { encounter, plays: true, ..Scenario::default() };
        let mut settings = Vec::new();
        for text in options.settings.iter().flat_map(|text| split_settings(text)) {
            if let Ok(checked) = rules.check_settings("--set", &text) {
                scenario.settings.extend(checked);
                settings.push(text);
            }
        }
        let explain = |errors: Vec<Diagnostic>| {
            let error = Diagnostic::new_error(Code::Measure, format!("the measure does not work in `{file_name}`"));
            [errors, vec![error.with_help("it is read in both files, so use only names that both declare")]].concat()
        };
        let measure =
            options.measure.map(|text| Measure::check_expression(rules, text)).transpose().map_err(explain)?;
        scenario.functions.extend(measure.iter().map(|measure| measure.function));
        Ok(Self { program: rules.program.clone(), scenario, measure, file_name, encounter_title, settings })
    }

    pub(super) fn run_simulation(
        &self,
        solver: &dyn ExpectationSolver,
        config: SimulationConfig<'_>,
    ) -> Result<SweepSummary, SweepError> {
        let code = compile_program(&self.program, &self.scenario);
        let setup = Setup { measures: self.measure.as_slice(), ..Setup::new(&code, solver) };
        let summary = TunePhase::Reference.run_simulation(setup, &self.file_name, config);
        summary.map_err(|error| SweepError::from_simulation_error(error, None))
    }

    /// Reads the counterpart of `objective` from `summary`. Unless `is_outcome_named`, a side that this file lacks is
    /// replaced by its first side.
    pub(super) fn read_result(
        &self,
        summary: &SweepSummary,
        objective: &Objective,
        is_outcome_named: bool,
    ) -> Result<ReferenceResult, Diagnostic> {
        let objective = match objective {
            Objective::Measure { .. } => self.measure.as_ref().map(Objective::from_measure).ok_or_else(|| {
                Diagnostic::new_error(Code::Measure, format!("`{}` was prepared without the measure", self.file_name))
            })?,
            Objective::Outcome { name, .. } => match Objective::resolve_outcome(Some(name), &[summary]) {
                Ok(objective) => objective,
                Err(_) if !is_outcome_named => Objective::resolve_outcome(None, &[summary])?,
                Err(error) => {
                    Err(Diagnostic { message: format!("in `{}`, {}", self.file_name, error.message), ..error })?
                }
            },
        };
        Ok(ReferenceResult {
            file_name: self.file_name.clone(),
            encounter_title: self.encounter_title.clone(),
            settings: self.settings.clone(),
            statistic: objective.read_statistic(summary),
            objective,
            trial_count: summary.trial_count,
        })
    }
}

/// Returns the default encounter of `rules`, or an error if there are several to choose from.
fn select_only_encounter(
    rules: &CheckedRules,
    file_name: &str,
    tuned_title: &str,
) -> Result<Option<EncounterId>, Diagnostic> {
    let program = &rules.program;
    let titles: Vec<_> =
        EncounterId::iter_all(program).map(|encounter| format!("\"{}\"", program[encounter].decl.name)).collect();
    if titles.len() < 2 {
        return rules.select_encounter(None);
    }
    let message = format!("`{file_name}` has several encounters, and none is called \"{tuned_title}\"");
    Err(Diagnostic::new_error(Code::UnknownEncounter, message)
        .with_help(format!("choose one with `--match-encounter`: {}", join_with_or(titles))))
}

/// Splits `a = 1, b.size = 2` into one `name=value` text for each setting.
fn split_settings(text: &str) -> Vec<String> {
    let format_setting = |set: &syntax::Set| {
        let path: Vec<&str> = set.target.iter().map(|name| name.text.as_str()).collect();
        format!("{}={}", path.join("."), &text[set.value.span.to_range()])
    };
    syntax::parse_settings(FileId::default(), text).unwrap_or_default().iter().map(format_setting).collect()
}

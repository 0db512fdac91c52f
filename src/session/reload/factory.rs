//! Creates creatures as a set of rules defines them, outside the fight, for comparison with those in it.

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::changes::{is_in_bundled_file, normalize_text};
use crate::bytecode::UNINITIALIZED;
use crate::check::CheckedRules;
use crate::compile::settings::{Settings, get_field_formulas};
use crate::compile::{Scenario, compile_program};
use crate::eval::{CreatureSnapshot, DiceSource, FieldsSnapshot, Interrupt, RollRequest, SeededDice, Vm};
use crate::odds::ExactSolver;
use crate::program::{
    DeclInfo, Effect, EncounterId, EntryId, Expr, ExprKind, FieldCategory, FieldId, FunctionId, KindId, Local, LocalId,
    ParamId, Parameter, Program, RecordField, Type,
};
use crate::session::context::CommandContext;
use crate::session::delta::get_field_value;
use crate::session::{CommandError, Session, SessionState};
use crate::value::{CreatureId, Value};

/// The kind and entry from which a creature is created.
pub(super) type Template = (KindId, Option<EntryId>);

/// The stat values and pool sizes, by name, that a creature is given in place of those of its template.
pub(super) type Overrides = IndexMap<String, Value>;

/// The stat that holds a creature's square.
pub(super) const POSITION_STAT: &str = "at";

/// How a creature in the fight was created.
pub(super) struct Origin {
    pub overrides: Overrides,
    /// The source text of each initializer that was rolled. Its result is in `overrides`.
    pub rolled_texts: Vec<(String, String)>,
    /// The creature that its template and `overrides` give.
    pub base: CreatureSnapshot,
}

/// The value of a param, and its source text in the rules files, which a `set` in play may override.
pub(super) struct ParamValue {
    pub value: Value,
    pub file_text: String,
    pub is_overridden: bool,
    pub is_bundled: bool,
}

/// Dice that restart for each roll, so that one expression rolls the same under the old and the new rules.
struct RepeatingDice(SeededDice);

impl DiceSource for RepeatingDice {
    fn roll_dice(&mut self, roll: RollRequest<'_>) -> Result<(), Interrupt> {
        self.0.clone().roll_dice(roll)
    }
}

/// A VM at the start of an encounter, with a constructor for each template.
pub(super) struct CreatureFactory<'f, 'c> {
    /// The session whose state is that start.
    pub session: &'f Session,
    context: &'f CommandContext<'f>,
    settings: &'f Settings,
    vm: &'f mut Vm<'c>,
    dice: &'f mut SeededDice,
    constructors: &'f FxHashMap<Template, FunctionId>,
    param_readers: &'f [(ParamId, FunctionId)],
}

/// Returns the stats and pools of `kind` that a constructor takes, in order.
fn list_constructor_fields(program: &Program, kind: KindId) -> Vec<FieldId> {
    let mut fields = program.get_fields(Some(kind));
    fields.retain(|&field| {
        matches!(program[field].category, FieldCategory::Stat { .. } | FieldCategory::Pool { .. })
            && ![FieldId::NAME, FieldId::INITIATIVE, FieldId::ACTED].contains(&field)
            && !program[field].is_synthetic()
    });
    fields
}

/// Adds a function that creates a creature of `template` on no side. An argument of `UNINITIALIZED` is omitted.
fn add_constructor(context: &mut CommandContext<'_>, (kind, entry): Template) -> FunctionId {
    let (program, span) = (&context.rules.program, context.get_encounter_span());
    let (mut values, mut parameters, mut locals) = (Vec::new(), Vec::new(), Vec::new());
    for (field, index) in list_constructor_fields(program, kind).into_iter().zip(0..) {
        let (name, ty) = (&program[field].decl.name, &program[field].ty);
        values.push((field, Expr::new(ExprKind::Local(LocalId(index)), ty.clone(), span)));
        parameters.push(Parameter { decl: DeclInfo::new_built_in(name), ty: ty.clone(), default: None });
        locals.push(Local { name: name.clone(), ty: ty.clone(), is_assigned: false });
    }
    let beside = Box::new(Expr::new(ExprKind::Block(Vec::new()), Type::Nothing, span));
    let id = context.add_function(None, ExprKind::Spawn { kind, entry, values, beside }, Type::Creature(kind));
    (context.rules.program[id].parameters, context.rules.program[id].locals) = (parameters, locals);
    id
}

fn get_initial_value(fields: &FieldsSnapshot, name: &str) -> Option<Value> {
    get_field_value(&fields.stats, &fields.pools, name)
}

impl Session {
    /// Returns a session at the start of `encounter` under `rules` and `settings`, with [`RepeatingDice`].
    pub(super) fn create_reference(
        &self,
        rules: CheckedRules,
        encounter: EncounterId,
        settings: &[String],
    ) -> Result<Session, CommandError> {
        let context = CommandContext::new(rules.clone(), encounter, settings, self.seed)?;
        let code = compile_program(&context.rules.program, &context.scenario);
        let mut vm = Vm::new(&code, &ExactSolver);
        let created = vm.create_cast(&mut RepeatingDice(SeededDice::new(self.seed, 0))).map_err(Interrupt::into_error);
        let snapshot = created.and_then(|()| vm.take_snapshot()).map_err(|error| context.wrap_runtime_error(&error))?;
        let state = SessionState::new(snapshot, settings.to_vec());
        Ok(Session::from_checked_rules(rules, encounter, self.seed, state))
    }

    /// Calls `use_factory` with a factory for `templates` in the current state. Its dice are those of the step
    /// `step_number`.
    pub(super) fn with_factory<T>(
        &self,
        templates: impl IntoIterator<Item = Template>,
        step_number: usize,
        use_factory: impl FnOnce(&mut CreatureFactory<'_, '_>) -> Result<T, CommandError>,
    ) -> Result<T, CommandError> {
        let (program, mut context, mut constructors) =
            (self.get_program(), self.create_context()?, FxHashMap::default());
        for template in templates {
            constructors.entry(template).or_insert_with(|| add_constructor(&mut context, template));
        }
        let add_reader = |param| (param, context.add_function(None, ExprKind::Param(param), program[param].ty.clone()));
        let param_readers: Vec<_> = ParamId::iter_all(program).map(add_reader).collect();
        let record_fields = program.records.iter().flat_map(|record| &record.fields);
        context.scenario.functions.extend(record_fields.filter_map(|field| field.default));
        let (context, constructors, param_readers) = (&context, &constructors, &param_readers[..]);
        let settings = &Settings::new(&context.rules.program, &context.scenario);
        context.inspect_state(|vm, dice| {
            dice.start_trial(step_number as u64);
            let session = self;
            Ok(use_factory(&mut CreatureFactory { session, context, settings, vm, dice, constructors, param_readers }))
        })?
    }
}

impl CreatureFactory<'_, '_> {
    fn get_initializer(&self, (kind, entry): Template, field: FieldId) -> Option<FunctionId> {
        let program = &self.context.rules.program;
        let formula = program.resolve_version(get_field_formulas(&program[field])[0], Some(kind));
        self.settings.get_entry_value(entry, field).or(formula)
    }

    fn get_body_text(&self, function: FunctionId) -> String {
        let rules = &self.context.rules;
        normalize_text(rules, rules.program[function].body.span)
    }

    /// Returns the source text of the initializer of the field `name` in `template`.
    pub fn get_initializer_text(&self, template: Template, name: &str) -> Option<String> {
        let program = self.session.get_program();
        let field = program.get_fields(Some(template.0)).into_iter().find(|&field| program[field].decl.name == name)?;
        Some(self.get_body_text(self.get_initializer(template, field)?))
    }

    /// Returns the creature of `template` and `number` with which the encounter starts, if it agrees with `overrides` and
    /// has no other roll. Its initializers saw the other creatures as those of the real one did.
    fn find_starting_creature(
        &self,
        template: Template,
        number: i64,
        overrides: &Overrides,
    ) -> Option<&CreatureSnapshot> {
        let (program, (prefix, _)) =
            (&self.context.rules.program, self.session.entries.get_index(template.1?.index())?);
        let id = if number == 0 { prefix.clone() } else { format!("{prefix}_{number}") };
        let creature = self.session.state.snapshot.creatures.get(&id)?;
        let is_reusable = |field: FieldId| match overrides.get(&program[field].decl.name) {
            Some(value) => get_initial_value(&creature.stats, &program[field].decl.name).as_ref() == Some(value),
            None => self.get_initializer(template, field).is_none_or(|it| program[it].effect == Effect::Reads),
        };
        let is_match = self.session.find_template(creature) == Some(template)
            && list_constructor_fields(program, template.0).into_iter().all(is_reusable);
        is_match.then_some(creature)
    }

    /// Creates the creature of `template` with the copy number `number`, on no side. An override that does not fit is ignored.
    pub fn create_creature(
        &mut self,
        template: Template,
        number: i64,
        overrides: &Overrides,
    ) -> Result<CreatureSnapshot, CommandError> {
        if let Some(creature) = self.find_starting_creature(template, number, overrides) {
            return Ok(CreatureSnapshot { side: None, ..creature.clone() });
        }
        let (program, mut vm) = (self.session.get_program(), self.vm.clone());
        let (mut arguments, mut substituted) = (Vec::new(), Vec::new());
        for field in list_constructor_fields(program, template.0) {
            let (name, ty) = (&program[field].decl.name, &program[field].ty);
            let value = overrides.get(name);
            let mut word = value.and_then(|value| vm.encode_value(value, ty).ok());
            // The creature or square that a required stat refers to may exist only in the fight.
            if let (None, &Type::Creature(kind)) = (word, ty)
                && (value.is_some() || name == POSITION_STAT)
                && self.get_initializer(template, field).is_none()
            {
                word = vm.iter_creatures().find(|&it| vm.is_instance_of(it, kind)).map(|creature| creature.0);
                substituted.extend(value.map(|value| (name.clone(), value.clone())));
            }
            arguments.push(word.unwrap_or(UNINITIALIZED));
        }
        vm.prepare_creation(template, number);
        let address = vm.call_function(self.dice, self.constructors[&template], &arguments);
        let created = address.map_err(Interrupt::into_error).and_then(|it| vm.take_creature_snapshot(CreatureId(it)));
        let mut creature = created.map_err(|error| self.context.wrap_runtime_error(&error))?;
        creature.stats.stats.extend(substituted);
        Ok(creature)
    }

    /// Infers how `creature` was created from `template`, given its `initial` fields.
    pub fn infer_origin(
        &mut self,
        template: Template,
        creature: &CreatureSnapshot,
        initial: &FieldsSnapshot,
    ) -> Origin {
        let program = &self.context.rules.program;
        let (mut overrides, mut rolled_texts, mut candidates) = (Overrides::new(), Vec::new(), Vec::new());
        for field in list_constructor_fields(program, template.0) {
            let name = &program[field].decl.name;
            let Some(value) = get_initial_value(initial, name) else { continue };
            match self.get_initializer(template, field) {
                Some(function) if program[function].effect == Effect::Reads => candidates.push((name, value)),
                initializer => {
                    rolled_texts.extend(initializer.map(|function| (name.clone(), self.get_body_text(function))));
                    overrides.insert(name.clone(), value);
                }
            }
        }
        let mut base = self.create_creature(template, creature.number, &overrides).ok();
        if let Some(base) = &base {
            // A `set` may have updated a default since the creation, so a match with the current value suffices.
            candidates.retain(|(name, value)| {
                let default = get_initial_value(&base.stats, name);
                default.as_ref() != Some(value) && default != get_initial_value(&creature.stats, name)
            });
        }
        if !candidates.is_empty() {
            overrides.extend(candidates.iter().map(|(name, value)| ((*name).clone(), value.clone())));
            // A value that follows from the other overrides is not one itself.
            for (name, value) in candidates {
                overrides.swap_remove(name);
                let derived = self.create_creature(template, creature.number, &overrides).ok();
                if derived.and_then(|it| get_initial_value(&it.stats, name)).as_ref() != Some(&value) {
                    overrides.insert(name.clone(), value);
                }
            }
            base = self.create_creature(template, creature.number, &overrides).ok();
        }
        let base = base.unwrap_or_else(|| CreatureSnapshot { stats: initial.clone(), ..creature.clone() });
        Origin { overrides, rolled_texts, base }
    }

    /// Evaluates each param that has a value.
    pub fn evaluate_params(&mut self) -> IndexMap<String, ParamValue> {
        let program = self.session.get_program();
        let (file_settings, mut params) = (Settings::new(program, &Scenario::default()), IndexMap::new());
        for &(param, reader) in self.param_readers {
            let mut vm = self.vm.clone();
            let word = vm.call_function(self.dice, reader, &[]).ok();
            let Some(value) = word.and_then(|word| vm.decode_value(word, &program[param].ty).ok()) else { continue };
            let formula = file_settings.get_param_function(param);
            let file_text = formula.map(|formula| self.get_body_text(formula)).unwrap_or_default();
            let is_overridden = formula != self.settings.get_param_function(param);
            let (decl, rules) = (&program[param].decl, &self.session.rules);
            let is_bundled = is_in_bundled_file(rules, decl.span);
            params.insert(decl.name.clone(), ParamValue { value, file_text, is_overridden, is_bundled });
        }
        params
    }

    /// Evaluates the default of `field`, a member of `record_fields`, given the values of the `earlier` fields.
    pub fn evaluate_record_default(
        &mut self,
        field: &RecordField,
        record_fields: &[RecordField],
        earlier: &IndexMap<String, Value>,
    ) -> Option<Value> {
        let encode = |&index: &usize| self.vm.encode_value(earlier.get_index(index)?.1, &record_fields[index].ty).ok();
        let arguments: Vec<i64> = field.dependencies.iter().map(encode).collect::<Option<_>>()?;
        let mut vm = self.vm.clone();
        let word = vm.call_function(self.dice, field.default?, &arguments).ok()?;
        vm.decode_value(word, &field.ty).ok()
    }
}

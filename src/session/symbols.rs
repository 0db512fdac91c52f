//! Name lookup in a session: creatures, their actions and stats, and the values that a parameter accepts.

use indexmap::IndexMap;

use super::{Session, matching, tokenize};
use crate::diagnostic::Diagnostic;
use crate::eval::CreatureSnapshot;
use crate::program::{ConditionId, EntryId, KindId, Program, RoutineCategory, RoutineId, Symbol, Type};
use crate::value::Value;

/// The signature of an action, or of another routine with parameters, as resolved for one kind.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ActionSignature {
    pub name: String,
    pub doc: Option<String>,
    pub parameters: Vec<ParameterInfo>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ParameterInfo {
    pub name: String,
    pub ty: Type,
    pub optional: bool,
}

/// A value that the user can select by name.
#[derive(Clone, Debug)]
pub(super) struct NamedValue {
    pub name: String,
    /// The source text that evaluates to the value.
    pub source: String,
}

impl ActionSignature {
    /// Returns the signature of the version of `routine` that `kind` uses, if there is one.
    pub(super) fn from_routine(program: &Program, routine: RoutineId, kind: Option<KindId>) -> Option<Self> {
        let version = &program[program.resolve_version(routine, kind)?];
        // An override inherits defaults and documentation from the versions that it replaces.
        let inherited = || {
            let versions = program[routine].versions.iter().rev().map(|&version| &program[version]);
            versions.filter(|other| other.owner.zip(kind).is_none_or(|(owner, kind)| program.is_subkind(kind, owner)))
        };
        let parameters = version.parameters.iter().enumerate().map(|(index, parameter)| ParameterInfo {
            name: parameter.decl.name.clone(),
            ty: parameter.ty.clone(),
            optional: inherited().any(|other| {
                other.parameters.get(index).is_some_and(|inherited_parameter| inherited_parameter.default.is_some())
            }),
        });
        let decl = &program[routine].decl;
        let doc = version.decl.doc.clone().or_else(|| inherited().find_map(|other| other.decl.doc.clone()));
        Some(Self { name: decl.name.clone(), doc: doc.or(decl.doc.clone()), parameters: parameters.collect() })
    }

    /// Formats the usage line: `take_damage amount [harm]`.
    pub fn format_usage(&self) -> String {
        self.parameters
            .iter()
            .fold(self.name.clone(), |usage, parameter| format!("{usage} {}", parameter.format_usage()))
    }
}

impl ParameterInfo {
    /// Returns the parameter name, in brackets if it is optional.
    pub(super) fn format_usage(&self) -> String {
        if self.optional { format!("[{}]", self.name) } else { self.name.clone() }
    }
}

/// Returns the id of the square that `creature` occupies.
pub fn get_square_id(creature: &CreatureSnapshot) -> Option<&str> {
    match creature.stats.stats.get("at")? {
        Value::Creature(square) => Some(&square.id),
        _ => None,
    }
}

impl Session {
    pub(super) fn get_program(&self) -> &Program {
        &self.rules.program
    }

    /// Iterates over the creatures that are on a side, with their ids.
    pub(super) fn iter_side_members(&self) -> impl Iterator<Item = (&str, &CreatureSnapshot)> {
        let creatures = self.state.snapshot.creatures.iter();
        creatures.filter(|(_, creature)| creature.side.is_some()).map(|(id, creature)| (id.as_str(), creature))
    }

    /// Returns the ids of the creatures that are on a side.
    pub(super) fn list_creature_ids(&self) -> Vec<&str> {
        self.iter_side_members().map(|(id, _)| id).collect()
    }

    /// Returns the id of the creature whose turn it is.
    pub(super) fn get_active_creature_id(&self) -> Option<&str> {
        self.state.snapshot.turn.as_deref()
    }

    /// Resolves the possibly abbreviated `input` to the id of a creature on a side.
    pub(super) fn resolve_creature(&self, input: &str) -> Result<&str, Diagnostic> {
        self.choose_creature(input, &self.list_creature_ids(), "creature in the fight")
    }

    /// Resolves the possibly abbreviated `input` to a side name.
    pub(super) fn resolve_side(&self, input: &str) -> Result<&str, Diagnostic> {
        matching::resolve_name(input, &self.sides.iter().map(String::as_str).collect::<Vec<_>>(), "side")
    }

    /// Returns the kind of the creature `id`: that of its entry, or else the last kind with its stored kind name.
    pub(super) fn get_creature_kind(&self, id: &str) -> Option<KindId> {
        let creature = self.state.snapshot.creatures.get(id)?;
        self.find_template(creature).map(|(kind, _)| kind)
    }

    /// Returns the kind and the entry that `creature` was made from.
    pub(super) fn find_template(&self, creature: &crate::eval::CreatureSnapshot) -> Option<(KindId, Option<EntryId>)> {
        let program = self.get_program();
        let has_name = |&kind: &KindId| program[kind].decl.name == creature.kind;
        let entry = match &creature.entry {
            Some(stem) => Some(*self.entries.get(stem)?),
            None => None,
        };
        let kind = match entry {
            Some(entry) => program[entry].kind,
            None => program.get_instance_kind(program.iter_declared_kinds().rfind(has_name)?),
        };
        let spawns = program.trait_spawns.iter().copied().filter(|(kind, other)| *other == entry && has_name(kind));
        std::iter::once((kind, entry)).chain(spawns).find(|&(kind, _)| creature.has_traits_of(program, kind))
    }

    /// Looks up `name` in the top-level scope of the root file.
    pub(super) fn lookup_top_level(&self, name: &str) -> Option<Symbol> {
        self.get_program().scopes.get(&self.get_program().root)?.get(name).copied()
    }

    /// A creature's members, base kind first; or for nobody, the top of the rules file. None is private or internal.
    pub(super) fn list_symbols(&self, id: Option<&str>) -> Vec<(&str, Symbol)> {
        let program = self.get_program();
        let mut scopes: Vec<_> = match id {
            Some(id) => self
                .get_creature_kind(id)
                .into_iter()
                .flat_map(|kind| program.iter_ancestors(kind))
                .map(|kind| &program[kind].members)
                .collect(),
            None => program.scopes.get(&program.root).into_iter().collect(),
        };
        scopes.reverse();
        let names = scopes.into_iter().flatten().map(|(name, symbol)| (name.as_str(), *symbol));
        let is_internal = |symbol| matches!(symbol, Symbol::Routine(routine) if program[routine].decl.is_internal());
        let creature = id.and_then(|id| self.state.snapshot.creatures.get(id));
        let is_ungranted = |symbol| {
            let owner = program.get_member_owner(symbol).filter(|&owner| program.is_trait(owner));
            owner.zip(creature).is_some_and(|(owner, creature)| !creature.traits.contains(&program[owner].decl.name))
        };
        names
            .filter(|&(name, symbol)| !name.starts_with('_') && !is_internal(symbol) && !is_ungranted(symbol))
            .collect()
    }

    /// Returns the actions of creature `id`, or the top-level actions if `id` is `None`.
    pub fn list_actions(&self, id: Option<&str>) -> Vec<ActionSignature> {
        let (program, kind) = (self.get_program(), id.and_then(|id| self.get_creature_kind(id)));
        let actions = self.list_symbols(id).into_iter().filter_map(|(_, symbol)| match symbol {
            Symbol::Routine(routine) if program[routine].category == RoutineCategory::Action => {
                ActionSignature::from_routine(program, routine, kind)
            }
            _ => None,
        });
        actions.collect()
    }

    /// Returns the action that a number directly after the name of creature `id` invokes: its first action whose first
    /// parameter is a number.
    pub fn find_default_action(&self, id: &str) -> Option<ActionSignature> {
        let takes_number =
            |action: &ActionSignature| action.parameters.first().is_some_and(|first| first.ty == Type::Number);
        self.list_actions(Some(id)).into_iter().find(takes_number)
    }

    /// Returns the names of the public top-level params.
    pub(super) fn list_param_names(&self) -> Vec<&str> {
        let params = self.list_symbols(None).into_iter().filter(|(_, symbol)| matches!(symbol, Symbol::Param(_)));
        params.map(|(name, _)| name).collect()
    }

    /// Returns the names of the public conditions.
    pub(super) fn list_condition_names(&self) -> Vec<&str> {
        let program = self.get_program();
        let public = ConditionId::iter_all(program).map(|id| &program[id]).filter(|decl| !decl.is_private());
        public.map(|decl| decl.name.as_str()).collect()
    }

    /// Returns the values of `ty` that can be selected by name. Records come from the stats of `receiver_id` and of the
    /// active creature.
    pub(super) fn list_named_values(&self, ty: &Type, receiver_id: Option<&str>) -> Vec<NamedValue> {
        let program = self.get_program();
        let make_value = |name: &str, code: String| NamedValue { name: name.into(), source: code };
        match ty {
            Type::Bool => vec![make_value("yes", "true".into()), make_value("no", "false".into())],
            &Type::Choice(choice) => {
                // A stat can shadow a choice word, so the word is qualified whenever its type is in scope.
                let name = &program[choice].decl.name;
                let is_in_scope = self.lookup_top_level(name) == Some(Symbol::Choice(choice));
                let code = |word: &str| if is_in_scope { format!("{name}.{word}") } else { word.into() };
                program[choice].words.iter().map(|word| make_value(&word.name, code(&word.name))).collect()
            }
            &Type::Creature(kind) => {
                let has_kind = |id: &&str| {
                    self.get_creature_kind(id).is_some_and(|creature_kind| program.is_subkind(creature_kind, kind))
                };
                self.list_creature_ids().into_iter().filter(has_kind).map(|id| make_value(id, id.into())).collect()
            }
            &Type::Record(record) => {
                let owners = receiver_id
                    .into_iter()
                    .chain(self.get_active_creature_id().filter(|&turn| Some(turn) != receiver_id));
                owners.flat_map(|id| self.list_records(id, &program[record].decl.name)).collect()
            }
            _ => Vec::new(),
        }
    }

    /// Returns the values that can be selected by name for `parameter`. For text that is `called`, they are the names of
    /// the records in the stats of `receiver_id`, such as its spells.
    pub(super) fn list_argument_values(&self, parameter: &ParameterInfo, receiver_id: Option<&str>) -> Vec<NamedValue> {
        if parameter.ty != Type::Text || parameter.name != "called" {
            return self.list_named_values(&parameter.ty, receiver_id);
        }
        let creature = receiver_id.and_then(|id| self.state.snapshot.creatures.get(id));
        let stats = creature.into_iter().flat_map(|creature| creature.stats.stats.values());
        let values =
            stats.flat_map(|value| if let Value::List(items) = value { items } else { std::slice::from_ref(value) });
        let names = values.filter_map(|value| match value {
            Value::Record { fields, .. } => fields.get("name").filter(|name| matches!(name, Value::Text(_))),
            _ => None,
        });
        let sources: IndexMap<String, String> =
            names.map(|name| (name.to_string().replace(' ', "_"), tokenize::quote_text(&name.to_string()))).collect();
        sources.into_iter().map(|(name, source)| NamedValue { name, source }).collect()
    }

    /// Returns the records of type `record_name` in the stats of creature `id`. Each is named by its first text field,
    /// or else by its stat.
    fn list_records(&self, id: &str, record_name: &str) -> Vec<NamedValue> {
        let stats = self.state.snapshot.creatures.get(id).into_iter().flat_map(|creature| &creature.stats.stats);
        let values = stats.flat_map(|(stat, value)| match value {
            Value::List(items) => {
                (1..).zip(items).map(|(position, item)| (stat, format!(".at({position})"), item)).collect()
            }
            _ => vec![(stat, String::new(), value)],
        });
        let records = values.filter_map(|(stat, accessor, value)| {
            let Value::Record { record, fields } = value else { return None };
            let text = fields.values().find_map(|field| if let Value::Text(text) = field { Some(text) } else { None });
            let name = text.unwrap_or(stat).replace(' ', "_");
            (record == record_name).then(|| NamedValue { name, source: format!("{id}.{stat}{accessor}") })
        });
        records.collect()
    }
}

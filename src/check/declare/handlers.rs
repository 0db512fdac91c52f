//! Declares `on …` handlers, `hook before …` and `hook after …`.

use crate::check::checker::{Checker, make_error};
use crate::check::lookup::{as_kind, make_decl_info};
use crate::check::task::{BodySource, FunctionRole, ResultSpec, Task};
use crate::check::type_names::format_name_list;
use crate::check::{Definition, suggestions};
use crate::diagnostic::Code;
use crate::program::*;
use crate::script;
use crate::syntax::{Body, Item, Name, Script};

/// The built-in events, by name.
pub const EVENTS: [(&str, Trigger); 6] = [
    ("start", Trigger::Start),
    ("round_start", Trigger::RoundStart),
    ("turn_start", Trigger::TurnStart),
    ("turn_end", Trigger::TurnEnd),
    ("round_end", Trigger::RoundEnd),
    ("end", Trigger::End),
];

fn as_routine(symbol: Symbol) -> Option<RoutineId> {
    if let Symbol::Routine(routine) = symbol { Some(routine) } else { None }
}

impl<'a> Checker<'a> {
    /// Declares `on event(names)` and schedules its `body`. The trigger determines the parameter types.
    pub(super) fn declare_handler(
        &mut self,
        owner: Option<KindId>,
        item: &Item,
        event: &Name,
        names: &[Name],
        body: &'a Body,
    ) {
        let trigger = self.resolve_trigger(owner, event);
        let argument_types = match trigger {
            Some(Trigger::Field(field)) => vec![self.program[field].ty.clone(); 2],
            Some(Trigger::TurnStart | Trigger::TurnEnd) if owner.is_none() => vec![Type::Creature(KindId::CREATURE)],
            _ => Vec::new(),
        };
        if let Some(extra) = names.get(argument_types.len()).filter(|_| trigger.is_some()) {
            let help = match (argument_types.len(), trigger) {
                (2, _) => format!("write `on {}(was, now)`", event.text),
                (1, _) => format!("write `on {}(who)`", event.text),
                (_, Some(Trigger::TurnStart | Trigger::TurnEnd)) => "remove the brackets: the turn is `self`'s".into(),
                _ => "remove the brackets".into(),
            };
            let message = format!("`on {}` has nothing to give `{}`", event.text, extra.text);
            self.report_diagnostic(make_error(Code::WrongArguments, extra.span, message).with_help(help));
        }
        if let [first, second, ..] = names
            && first.text == second.text
        {
            self.report_diagnostic(self.make_duplicate_error(second, Some(first.span)));
        }
        let decl = DeclInfo { name: format!("on {}", event.text), ..make_decl_info(event, item.doc.as_ref()) };
        let task = Task::new(self.frame.file, FunctionRole::Action, BodySource::from_body(body, item.span));
        let function = self.schedule_function(decl, owner, task, ResultSpec::Fixed(Type::Nothing));
        let types = argument_types.into_iter().chain(std::iter::repeat(Type::Never));
        let parameter = |(name, ty)| Parameter { decl: make_decl_info(name, None), ty, default: None };
        self.program[function].parameters = names.iter().zip(types).map(parameter).collect();
        self.program.handlers.extend(trigger.map(|trigger| Handler { owner, trigger, function }));
    }

    /// Resolves `event` to a built-in event, a field or a condition that `owner` may watch.
    fn resolve_trigger(&mut self, owner: Option<KindId>, event: &Name) -> Option<Trigger> {
        if let Some(&(_, trigger)) = EVENTS.iter().find(|(name, _)| *name == event.text) {
            return Some(trigger);
        }
        let member = owner.and_then(|kind| self.find_visible_member(kind, &event.text));
        let Some(symbol) = member.or(self.resolve_top_level(self.frame.file, event).ok().flatten()) else {
            return self.report_unknown_event(owner, event);
        };
        self.record_reference(event.span, Definition::Symbol(symbol), None);
        let name = &event.text;
        let (message, help) = match symbol {
            Symbol::Field(FieldId::ROUND) => ("`round` cannot be watched".into(), "write `on round_start`".into()),
            Symbol::Field(field) if self.program[field].owner.is_some() == owner.is_some() => {
                return Some(Trigger::Field(field));
            }
            Symbol::Condition(condition) if owner.is_some() => return Some(Trigger::Condition(condition)),
            Symbol::Field(_) => (
                format!("`{name}` belongs to the encounter, and a kind watches only its own members"),
                "move this to the top of the file, where `all(Kind)` lists the creatures".into(),
            ),
            Symbol::Condition(_) => (
                format!("`{name}` is a condition, which only a creature can gain"),
                "move this into a kind, or into `extend Creature { … }` for every creature".into(),
            ),
            _ => (
                format!("`{name}` is {}, which cannot be watched", self.describe_symbol(symbol)),
                match as_routine(symbol) {
                    Some(routine) if self.cache.parameterless.contains(&routine) => {
                        format!("make it `threshold {name} when …`")
                    }
                    Some(_) => {
                        format!("to run something each time it is used, `override` it or write `hook after {name}`")
                    }
                    None => "`on` watches a stat, a pool, a threshold or a condition".into(),
                },
            ),
        };
        self.reject_with(make_error(Code::BadHandler, event.span, message).with_help(help))
    }

    /// Reports the undeclared `event`, with a suggestion. Always returns `None`.
    fn report_unknown_event(&mut self, owner: Option<KindId>, event: &Name) -> Option<Trigger> {
        let members = owner.into_iter().flat_map(|kind| self.iter_visible_members(kind));
        let watchable = members.chain(self.cache.scopes.iter_visible_symbols(self.frame.file));
        let watchable = watchable.filter(|(_, symbol)| matches!(symbol, Symbol::Field(_) | Symbol::Condition(_)));
        let events = || EVENTS.iter().map(|(name, _)| *name);
        let extend_help = self.suggest_extend(&event.text).filter(|_| owner.is_none());
        let help = (extend_help.or(suggestions::suggest_for_event(&event.text).map(Into::into)))
            .or_else(|| self.suggest_name(&event.text, watchable.map(|(name, _)| name).chain(events())))
            .unwrap_or_else(|| {
                format!("`on` takes a stat, pool, threshold or condition, or one of {}", format_name_list(events()))
            });
        if !owner.is_some_and(|kind| self.is_kind_poisoned(kind)) {
            let message = format!("there is no `{}` to watch", event.text);
            self.report_unless_poisoned(event, make_error(Code::UnknownName, event.span, message).with_help(help));
        }
        None
    }

    /// Attaches `script` as a before or after hook of the routine `target`. Reports a hook that rolls on a read-only
    /// routine.
    pub(super) fn declare_wrapper_hook(
        &mut self,
        owner: Option<KindId>,
        is_after: bool,
        target: &[Name],
        script: &Script,
    ) -> Option<()> {
        let (routine, receiver) = self.resolve_hook_target(owner, target)?;
        let version = self.program.resolve_version(routine, receiver)?;
        let function = &self.program[version];
        let mut variables: Vec<_> =
            function.parameters.iter().map(|parameter| (parameter.decl.name.clone(), parameter.ty.clone())).collect();
        if is_after && !matches!(function.result, Type::Nothing | Type::Never) {
            variables.push(("result".into(), function.result.clone()));
        }
        let hook = Hook {
            script: script.text.clone(),
            span: script.span,
            role: if is_after { HookRole::After } else { HookRole::Before },
            receiver,
            variables,
            result: Type::Nothing,
            max_effect: self.tasks.get_task(version)?.role.get_max_effect(),
            bindings: Vec::new(),
            lowered_function: None,
        };
        if hook.max_effect == Effect::Reads && script::has_roll_call(&script.text) {
            let name = &self.program[routine].decl.name;
            let diagnostic = make_error(
                Code::NotAllowed,
                target.last()?.span,
                format!("`{name}` may only read, but this hook on it rolls"),
            );
            self.report_diagnostic(diagnostic.with_help(format!("put the hook on the action that uses `{name}`")));
        }
        let hook = HookId::push_item(self.program, hook);
        self.program[routine].hooks.push(hook);
        Some(())
    }

    /// Resolves `target` to the hooked routine and the receiver kind that the hook applies to.
    fn resolve_hook_target(&mut self, owner: Option<KindId>, target: &[Name]) -> Option<(RoutineId, Option<KindId>)> {
        const EXPECTED: &str = "rule, action, ladder or table";
        let (name, qualifiers) = target.split_last()?;
        let is_file = |candidate: &Name| {
            self.find_top_level(&candidate.text).is_none() && !candidate.text.starts_with(char::is_uppercase)
        };
        let kind = match (owner, qualifiers) {
            (Some(kind), []) => kind,
            (Some(_), [first, ..]) => {
                let diagnostic = make_error(
                    Code::Misplaced,
                    first.span.extend_to(name.span),
                    "inside a kind, a hook is on one of its members",
                );
                return self.reject_with(
                    diagnostic.with_help(format!("write only `{}`, or move the hook out of the braces", name.text)),
                );
            }
            (None, [])
                if self.find_top_level(&name.text).is_none() && !self.find_kinds_declaring(&name.text).is_empty() =>
            {
                let kind = &self.program[self.find_kinds_declaring(&name.text)[0]].decl.name;
                let diagnostic =
                    make_error(Code::UnknownName, name.span, format!("`{}` is a member of `{kind}`", name.text));
                return self.reject_with(diagnostic.with_help(format!("write `{kind}.{}`", name.text)));
            }
            (None, []) => return Some((self.resolve_path(target, EXPECTED, as_routine)?, None)),
            (None, [file]) if is_file(file) => return Some((self.resolve_path(target, EXPECTED, as_routine)?, None)),
            (None, _) => self.resolve_path(qualifiers, "kind", as_kind)?,
        };
        let member = self.find_visible_member(kind, &name.text);
        if let Some(routine) = member.and_then(as_routine) {
            self.record_reference(name.span, Definition::Symbol(Symbol::Routine(routine)), None);
            return Some((routine, Some(kind)));
        }
        let help = match (member, self.find_top_level(&name.text)) {
            (Some(_), _) => Some(format!("to watch it change, write `hook on {}(was, now)`", name.text)),
            (None, Some(Symbol::Routine(_))) => {
                Some("that one belongs to no kind, so its hook goes at the top of the file".into())
            }
            _ if name.text == "turn" => Some("write `hook on turn_start` or `hook on turn_end`".into()),
            _ => self.suggest_name(
                &name.text,
                self.iter_visible_members(kind)
                    .filter(|candidate| as_routine(candidate.1).is_some())
                    .map(|candidate| candidate.0),
            ),
        };
        if !self.is_kind_poisoned(kind) {
            let message = format!("`{}` has no {EXPECTED} called `{}`", self.program[kind].decl.name, name.text);
            self.report_unless_poisoned(
                name,
                make_error(Code::UnknownName, name.span, message).with_optional_help(help),
            );
        }
        None
    }
}

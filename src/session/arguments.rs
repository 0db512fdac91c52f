//! Binds short-form arguments to the parameters of an action.

use super::prompt::{InputRequest, Prompter, prompt_until_valid};
use super::symbols::{ActionSignature, ParameterInfo, get_square_id};
use super::{Session, matching, tokenize};
use crate::diagnostic::{Code, Diagnostic};
use crate::program::{KindId, Symbol, Type};
use crate::source::FileId;
use crate::syntax::{parse_dice, parse_statements};

/// The arguments of one action call, each as source text.
pub(super) struct ArgumentBinder<'t> {
    session: &'t Session,
    receiver_id: Option<&'t str>,
    action: &'t ActionSignature,
    /// The source text bound to each parameter, if any.
    bound: Vec<Option<String>>,
}

impl<'t> ArgumentBinder<'t> {
    /// Splits `text` into arguments and binds each to a parameter of `action`. Two consecutive numbers form one map
    /// coordinate where the next parameter accepts it.
    pub fn parse_arguments(
        session: &'t Session,
        receiver_id: Option<&'t str>,
        action: &'t ActionSignature,
        text: &str,
    ) -> Result<Self, Diagnostic> {
        let mut read = Self { session, receiver_id, action, bound: vec![None; action.parameters.len()] };
        let mut arguments = tokenize::split_arguments(text).into_iter().peekable();
        while let Some(mut argument) = arguments.next() {
            let is_number = |text: &String| text.parse::<u32>().is_ok();
            if read.iter_unbound().next().is_some_and(|(_, parameter)| read.accepts_coordinates(parameter))
                && is_number(&argument)
                && let Some(row) = arguments.next_if(is_number)
            {
                argument += &format!(" {row}");
            }
            let (index, code) = read.match_parameter(&argument)?;
            read.bound[index] = Some(code);
        }
        Ok(read)
    }

    /// Converts the short-form `input` to source text for a value of type `ty`. Returns `input` unchanged if it is not
    /// in short form.
    pub fn convert_single_value(
        session: &Session,
        receiver_id: &str,
        name: &str,
        ty: Type,
        input: &str,
    ) -> Result<String, Diagnostic> {
        let action = ActionSignature { name: name.into(), doc: None, parameters: Vec::new() };
        let binder = ArgumentBinder { session, receiver_id: Some(receiver_id), action: &action, bound: Vec::new() };
        let parameter = ParameterInfo { name: name.into(), ty, optional: false };
        let code = binder.convert_value(input, &parameter)?.unwrap_or_else(|| input.into());
        if parse_statements(FileId::default(), &code).is_err() && tokenize::split_arguments(input).len() > 1 {
            let message = format!("`{name}` takes one value, and `{input}` is several");
            return Err(Diagnostic::new_error(Code::Argument, message)
                .with_help(format!("type `{receiver_id} {name}` and one value")));
        }
        Ok(code)
    }

    /// Returns the parameters that have no argument yet.
    pub fn list_unbound_parameters(&self) -> Vec<&'t ParameterInfo> {
        self.iter_unbound().map(|(_, parameter)| parameter).collect()
    }

    /// Prompts for each unbound required parameter, then returns the source text of the call.
    pub fn build_call_source(mut self, prompter: &mut dyn Prompter) -> Result<String, Diagnostic> {
        let missing: Vec<_> = self.iter_unbound().filter(|(_, parameter)| !parameter.optional).collect();
        for (index, parameter) in missing {
            let options: Vec<String> = self
                .session
                .list_named_values(&parameter.ty, self.receiver_id)
                .into_iter()
                .map(|candidate| candidate.name)
                .collect();
            let default = self.find_sole_foe(&options);
            let request = InputRequest::Argument { name: parameter.name.clone(), default: default.clone(), options };
            let code = prompt_until_valid(prompter, &[], &request, |reply| match (reply, &default) {
                ("", Some(default)) => Ok(default.clone()),
                ("", None) => {
                    Err(self.make_usage_error(format!("`{}` needs its `{}`", self.action.name, parameter.name)))
                }
                _ => self.convert_value(reply, parameter)?.ok_or_else(|| self.make_type_error(reply, parameter)),
            })?;
            self.bound[index] = Some(code);
        }
        let positional_count = self.bound.iter().take_while(|code| code.is_some()).count();
        let arguments =
            self.action.parameters.iter().zip(self.bound).enumerate().filter_map(|(index, (parameter, code))| {
                Some(if index < positional_count { code? } else { format!("{}: {}", parameter.name, code?) })
            });
        let receiver = self.receiver_id.map(|id| format!("{id}.")).unwrap_or_default();
        Ok(format!("{receiver}{}({})", self.action.name, arguments.collect::<Vec<_>>().join(", ")))
    }

    /// Iterates over the unbound parameters with their indices.
    fn iter_unbound(&self) -> impl Iterator<Item = (usize, &'t ParameterInfo)> {
        self.action.parameters.iter().enumerate().filter(|&(index, _)| self.bound[index].is_none())
    }

    fn is_square(&self, parameter: &ParameterInfo) -> bool {
        matches!(parameter.ty, Type::Creature(kind) if self.session.get_program().is_subkind(kind, KindId::SQUARE))
    }

    /// Returns whether a column and row can specify `parameter`: it is a square or a creature, and the encounter has a
    /// map.
    fn accepts_coordinates(&self, parameter: &ParameterInfo) -> bool {
        matches!(parameter.ty, Type::Creature(_)) && self.session.get_current_encounter().map.is_some()
    }

    /// Returns the id of a creature on `square` that is not out and is valid for `parameter`.
    fn find_creature_on_square(&self, square: &str, parameter: &ParameterInfo) -> Result<String, Diagnostic> {
        let is_on_square = |id: &String| {
            let creature = &self.session.state.snapshot.creatures[id];
            !creature.out && get_square_id(creature) == Some(square)
        };
        let creature_id = self
            .session
            .list_named_values(&parameter.ty, None)
            .into_iter()
            .map(|candidate| candidate.name)
            .find(is_on_square);
        creature_id.ok_or_else(|| self.make_usage_error(format!("nobody on {square} can be the `{}`", parameter.name)))
    }

    /// Returns the only creature among `options` that opposes the receiver and is not out, if there is exactly one.
    fn find_sole_foe(&self, options: &[String]) -> Option<String> {
        let creatures = &self.session.state.snapshot.creatures;
        let side = &creatures.get(self.receiver_id?)?.side;
        let mut foes = options
            .iter()
            .filter(|&id| creatures.get(id).is_some_and(|creature| !creature.out && creature.side != *side));
        foes.next().filter(|_| foes.next().is_none()).cloned()
    }

    /// Returns the parameter index and source text for `argument`: the parameter that it names, or else the first
    /// unbound one that accepts it. The bare name of a boolean parameter binds `true`.
    fn match_parameter(&self, argument: &str) -> Result<(usize, String), Diagnostic> {
        let parameters = || self.action.parameters.iter().enumerate();
        if let Some((name, value)) = tokenize::parse_named_argument(argument) {
            let matched = matching::find_unique_match(name, parameters(), |(_, parameter)| &parameter.name)?;
            let (index, parameter) =
                matched.ok_or_else(|| self.make_usage_error(format!("`{}` takes no `{name}`", self.action.name)))?;
            if self.bound[index].is_some() {
                return Err(self.make_usage_error(format!("`{}` is given twice", parameter.name)));
            }
            return Ok((
                index,
                self.convert_value(value, parameter)?.ok_or_else(|| self.make_type_error(value, parameter))?,
            ));
        }
        let boolean_parameters = || self.iter_unbound().filter(|(_, parameter)| parameter.ty == Type::Bool);
        for (index, parameter) in self.iter_unbound() {
            if let Some(code) = self.convert_value(argument, parameter)? {
                return Ok((index, code));
            }
        }
        match (
            matching::find_unique_match(argument, boolean_parameters(), |(_, parameter)| &parameter.name)?,
            self.list_unbound_parameters().first(),
        ) {
            (Some((index, _)), _) => Ok((index, "true".into())),
            (None, Some(parameter)) => Err(self.make_type_error(argument, parameter)),
            (None, None) => Err(self.make_usage_error(format!("`{}` has no use for `{argument}`", self.action.name))),
        }
    }

    /// Converts `input` to source text for `parameter`, or returns `None` if it clearly has another type. The type
    /// checker validates the result later.
    fn convert_value(&self, input: &str, parameter: &ParameterInfo) -> Result<Option<String>, Diagnostic> {
        let session = self.session;
        let candidates = session.list_argument_values(parameter, self.receiver_id);
        if matches!(parameter.ty, Type::Creature(_))
            && tokenize::is_identifier(input)
            && !session.is_defined_name(input)
        {
            let ids: Vec<&str> = candidates.iter().map(|candidate| candidate.name.as_str()).collect();
            let id_fit = matching::find_best_matches(input, &ids, |id| id).map(|(fit, _)| fit);
            if let Some(id) = session.resolve_display_name(input, &ids, id_fit)? {
                return Ok(Some(id.into()));
            }
        }
        if let Some(candidate) = matching::find_unique_match(input, candidates, |candidate| &candidate.name)? {
            return Ok(Some(candidate.source));
        }
        let dice = parse_dice(input).ok();
        Ok(match (&parameter.ty, &tokenize::split_tokens(input)[..]) {
            (_, [x, y]) if self.is_square(parameter) => Some(format!("square({x}, {y})")),
            (_, [x, y]) if self.accepts_coordinates(parameter) => {
                Some(self.find_creature_on_square(&format!("square({x}, {y})"), parameter)?)
            }
            (Type::Number | Type::Fraction, _) if dice.as_ref().is_some_and(|dice| !dice.get_terms().is_empty()) => {
                Some(format!("roll({input})"))
            }
            (Type::Number | Type::Fraction | Type::Dice, _) if dice.is_some() => Some(input.into()),
            (Type::Text, _) if !input.starts_with(['"', '“']) => Some(tokenize::quote_text(input)),
            _ if dice.is_some() => None,
            (Type::Bool, ["true" | "false"]) | (Type::Creature(_), ["self"]) => Some(input.into()),
            _ if tokenize::is_identifier(input) => self.resolve_identifier(input, parameter),
            _ => Some(session.expand_leading_creature(input)),
        })
    }

    /// Resolves `input` as a member of the receiver or a top-level name. Returns its source text if its type is
    /// compatible with `parameter`.
    fn resolve_identifier(&self, input: &str, parameter: &ParameterInfo) -> Option<String> {
        let program = self.session.get_program();
        let member = self
            .receiver_id
            .and_then(|id| Some((id, program.find_member(self.session.get_creature_kind(id)?, input)?)));
        let ty = match member.map(|(_, symbol)| symbol).or_else(|| self.session.lookup_top_level(input))? {
            Symbol::Field(field) => &program[field].ty,
            Symbol::Param(param) => &program[param].ty,
            Symbol::Routine(routine) => &program[*program[routine].versions.first()?].result,
            Symbol::Die(_) => &Type::Dice,
            Symbol::Roster(_) => return parameter.ty.get_item_type().map(|_| input.into()),
            _ => return None,
        };
        let is_compatible = std::mem::discriminant(ty) == std::mem::discriminant(&parameter.ty)
            || *ty == Type::Number && matches!(parameter.ty, Type::Fraction | Type::Dice);
        is_compatible.then(|| member.map_or(input.into(), |(id, _)| format!("{id}.{input}")))
    }

    /// Creates the error for an `input` that `parameter` does not accept, listing the expected values.
    fn make_type_error(&self, input: &str, parameter: &ParameterInfo) -> Diagnostic {
        let candidates = self.session.list_named_values(&parameter.ty, self.receiver_id);
        let expected = match &parameter.ty {
            _ if self.is_square(parameter) => "a square's column and row, as in `3 4`".into(),
            Type::Number | Type::Fraction => "a number".into(),
            Type::Dice => "dice, as in `2d6+3`".into(),
            ty if candidates.is_empty() => format!("a `{}`", ty.to_source_name(self.session.get_program())),
            _ => matching::format_alternatives(candidates.iter().map(|candidate| candidate.name.as_str())),
        };
        Diagnostic::new_error(
            Code::Argument,
            format!("`{input}` is not valid for the `{}` of `{}`", parameter.name, self.action.name),
        )
        .with_help(format!("give {expected}"))
    }

    /// Creates an `argument` error whose help is the usage line of the action.
    fn make_usage_error(&self, message: String) -> Diagnostic {
        Diagnostic::new_error(Code::Argument, message).with_help(format!("type `{}`", self.action.format_usage()))
    }
}

//! Links one hook: the linker state and the creation of host bindings.

use rhai::{Engine, ImmutableString, Position};
use rustc_hash::{FxHashMap, FxHashSet};

use super::parse::{PositionMap, Script, to_line_and_column};
use super::references::ScriptReferences;
use super::{errors, lowering, sandbox, values};
use crate::diagnostic::{Code, Diagnostic, format_thousands};
use crate::program::*;
use crate::source::Span;

/// The engine and name tables shared by all hooks of a program.
pub struct LinkContext {
    pub engine: Engine,
    /// The names of Rhai's own functions.
    pub library_functions: FxHashSet<String>,
    /// The properties of records, dice, checks and Rhai's own values.
    pub value_properties: FxHashSet<String>,
    /// Every kind's members, by name.
    pub members: FxHashMap<String, Vec<Symbol>>,
}

impl LinkContext {
    /// Creates the sandboxed engine, and indexes the functions, properties and members that hooks of `program` may
    /// name.
    pub fn new(program: &Program) -> Self {
        let engine = sandbox::create_engine();
        let names = engine.collect_fn_metadata(None, |function| Some(function.metadata.name.to_string()), true);
        let rhai_properties = names.iter().filter_map(|name| name.strip_prefix("get$"));
        let fields = program.records.iter().flat_map(|record| &record.fields).map(|field| field.decl.name.as_str());
        let built_in_properties = values::PROPERTIES.map(|(name, ..)| name);
        let value_properties = rhai_properties.chain(fields).chain(built_in_properties).map(String::from).collect();
        let library =
            names.into_iter().chain(sandbox::HOST_FUNCTIONS.map(String::from)).filter(|name| name != "to_json");
        let mut members: FxHashMap<String, Vec<Symbol>> = FxHashMap::default();
        for (name, symbol) in program.kinds.iter().flat_map(|kind| &kind.members) {
            let symbols = members.entry(name.clone()).or_default();
            if !symbols.contains(symbol) {
                symbols.push(*symbol);
            }
        }
        Self { library_functions: library.collect(), engine, value_properties, members }
    }
}

/// Resolves the references of one hook to host bindings.
pub struct Linker<'a> {
    pub program: &'a mut Program,
    pub context: &'a LinkContext,
    pub hook: &'a Hook,
    pub references: &'a ScriptReferences,
    positions: PositionMap,
    /// The span of the reference being linked, used for new bindings and errors.
    pub current_span: Span,
    pub site: Option<(usize, usize)>,
    pub bindings: Vec<HostBinding>,
    /// The bindings that apply to every reference, so that each is created once.
    global_bindings: FxHashSet<(String, BindingKind, Option<KindId>, Vec<Type>)>,
    errors: Vec<Diagnostic>,
}

/// Parses the hook `id`, stores its host bindings in `program`, and returns its errors sorted by span.
pub fn link_hook(program: &mut Program, context: &LinkContext, id: HookId) -> Vec<Diagnostic> {
    let hook = &program[id].clone();
    let positions = PositionMap::new(hook);
    // Rhai stores lines and columns in 16 bits, and bindings are looked up by position.
    const MAX_POSITION: usize = 60_000;
    if hook.script.lines().count() > MAX_POSITION || hook.script.lines().any(|line| line.len() > MAX_POSITION) {
        let message =
            format!("a hook may have at most {0} lines, each of at most {0} bytes", format_thousands(MAX_POSITION));
        return vec![
            Diagnostic::new_error(Code::Limit, message).with_label(positions.get_token_span(Position::NONE), ""),
        ];
    }
    let mut script = match Script::from_source(&context.engine, &hook.script, &hook.variables) {
        Ok(script) => script,
        Err(error) => return vec![errors::translate_parse_error(&error, &positions)],
    };
    let references = &ScriptReferences::from_script(&mut script);
    let (bindings, global_bindings, errors) = Default::default();
    let mut linker = Linker {
        program,
        context,
        hook,
        references,
        positions,
        current_span: hook.span,
        site: None,
        bindings,
        global_bindings,
        errors,
    };
    linker.bind_variables();
    linker.bind_properties();
    linker.bind_calls();
    linker.bind_dice_and_checks();
    linker.bind_record_defaults();
    let Linker { bindings, mut errors, .. } = linker;
    program[id].bindings = bindings;
    if errors.is_empty() {
        let function = lowering::lower_hook(program, &program[id], &mut script);
        program[id].lowered_function = function.map(|function| FunctionId::push_item(program, function));
    }
    errors.sort_by_key(Diagnostic::get_primary_span);
    errors
}

/// The signature, effect and body of a host binding's function.
pub struct BindingBody {
    pub owner: Option<KindId>,
    pub parameters: Vec<(String, Type)>,
    pub effect: Effect,
    pub expr: Expr,
}

impl Linker<'_> {
    /// Makes `position` the location of subsequent bindings and errors.
    pub fn set_position(&mut self, position: Position) {
        (self.current_span, self.site) = (self.positions.get_token_span(position), Some(to_line_and_column(position)));
    }

    /// Records `diagnostic` at the current position.
    pub fn report_error(&mut self, diagnostic: Diagnostic) {
        self.errors.push(diagnostic.with_label(self.current_span, ""));
    }

    /// Records `diagnostic` at `position`.
    pub fn report_error_at(&mut self, position: Position, diagnostic: Diagnostic) {
        self.errors.push(diagnostic.with_label(self.positions.get_token_span(position), ""));
    }

    /// Looks up `name` at the top level of the hook's file.
    pub fn find_symbol(&self, name: &str) -> Option<Symbol> {
        self.get_file_scope()?.get(name).copied()
    }

    fn get_file_scope(&self) -> Option<&SymbolTable> {
        self.program.scopes.get(&self.hook.span.file)
    }

    /// Returns the top-level names in the hook's file whose symbols satisfy `predicate`.
    pub fn collect_names(&self, predicate: impl Fn(Symbol) -> bool) -> Vec<String> {
        let names = self.get_file_scope().into_iter().flatten();
        names.filter(|(_, symbol)| predicate(**symbol)).map(|(name, _)| name.clone()).collect()
    }

    /// Returns the type of `variable` if it is a hook parameter, `self` or a top-level value, and the script never
    /// redeclares it.
    pub fn get_variable_type(&self, variable: Option<&ImmutableString>) -> Option<Type> {
        let name = variable.filter(|name| !self.references.declared.contains_key(*name))?.as_str();
        if let Some((_, ty)) = self.hook.variables.iter().find(|(variable_name, _)| variable_name == name) {
            return Some(ty.clone());
        }
        if name == "self" {
            self.hook.receiver.map(Type::Creature)
        } else {
            Some(self.make_symbol_value(self.find_symbol(name)?)?.0.ty)
        }
    }

    /// Creates an expression at the current span.
    pub fn make_expr(&self, kind: ExprKind, ty: Type) -> Expr {
        Expr::new(kind, ty, self.current_span)
    }

    /// Creates a read of parameter `index`, of type `ty`.
    pub fn make_parameter_ref(&self, index: usize, ty: &Type) -> Expr {
        self.make_expr(ExprKind::Local(LocalId(index as u32)), ty.clone())
    }

    /// Creates a `self` expression of kind `owner`, if there is one.
    pub fn make_receiver(&self, owner: Option<KindId>) -> Option<Box<Expr>> {
        owner.map(|kind| Box::new(self.make_expr(ExprKind::SelfRef, Type::Creature(kind))))
    }

    /// Creates a binding body that applies `built_in` to the receiver, if there is an `owner`, and then to the
    /// parameters.
    pub fn make_built_in_body(
        &self,
        built_in: BuiltIn,
        owner: Option<KindId>,
        parameter_types: &[(&str, Type)],
        result_type: Type,
    ) -> BindingBody {
        let parameters = parameter_types.iter().enumerate().map(|(index, (_, ty))| self.make_parameter_ref(index, ty));
        let arguments = self.make_receiver(owner).map(|receiver| *receiver).into_iter().chain(parameters).collect();
        let effect = match built_in {
            BuiltIn::Roll | BuiltIn::Faces | BuiltIn::Check { .. } | BuiltIn::Ask => Effect::Rolls,
            BuiltIn::Gain(..) | BuiltIn::Lose(_) | BuiltIn::End => Effect::Mutates,
            _ => Effect::Reads,
        };
        let parameters = parameter_types.iter().map(|(name, ty)| (name.to_string(), ty.clone())).collect();
        BindingBody {
            owner,
            parameters,
            effect,
            expr: self.make_expr(ExprKind::BuiltIn(built_in, arguments), result_type),
        }
    }

    /// Adds `body` to the program as a function and binds it to `name`. Variable, getter and operator bindings are
    /// shared by all references; others apply to the current site.
    pub fn add_binding(&mut self, name: &str, kind: BindingKind, selector: Option<&str>, body: BindingBody) {
        let BindingBody { owner, parameters, effect, expr } = body;
        let is_global = matches!(kind, BindingKind::Variable | BindingKind::Getter | BindingKind::Operator);
        let types = || parameters.iter().map(|(_, ty)| ty.clone()).collect();
        if is_global && !self.global_bindings.insert((name.into(), kind, owner, types())) {
            return;
        }
        let make_decl = |name: &str| DeclInfo { name: name.into(), doc: None, span: Some(self.current_span) };
        let local = |(name, ty): &(String, Type)| Local { name: name.clone(), ty: ty.clone(), is_assigned: false };
        let parameter =
            |(name, ty): &(String, Type)| Parameter { decl: make_decl(name), ty: ty.clone(), default: None };
        let function = Function {
            decl: make_decl(name),
            owner,
            parameters: parameters.iter().map(parameter).collect(),
            locals: parameters.iter().map(local).collect(),
            result: if expr.ty == Type::Never { Type::Nothing } else { expr.ty.clone() },
            effect,
            body: expr,
        };
        let function = FunctionId::push_item(self.program, function);
        let site = self.site.filter(|_| !is_global);
        self.bindings.push(HostBinding {
            name: name.into(),
            kind,
            site,
            selector: selector.map(String::from),
            function,
        });
    }

    /// Reports the use of `name` if all of its possible `effects` exceed the hook's allowed effect.
    pub fn check_effects(&mut self, name: &str, effects: impl IntoIterator<Item = Effect>) {
        if let Some(weakest) = effects.into_iter().min().filter(|&weakest| weakest > self.hook.max_effect) {
            self.report_error(errors::make_forbidden_effect_error(name, weakest, self.hook.max_effect));
        }
    }

    /// Returns the effects of the bindings after the first `count`.
    pub fn get_effects_since(&self, count: usize) -> Vec<Effect> {
        self.bindings[count..].iter().map(|binding| self.program[binding.function].effect).collect()
    }
}

//! What can be told of a template without an event, from its compiled steps.

use std::collections::HashSet;

use minijinja::machinery::Instruction::{self, *};
use minijinja::machinery::{CompiledTemplate, Instructions};
use minijinja::{Environment, Value};

use super::rewrite::{all_steps, steps};

/// Branches multiply, so `outlines` stops after this many steps.
const OUTLINE_STEPS: usize = 5_000;
/// Only a short template, such as an address, has any use for an outline.
const OUTLINE_BYTES: usize = 2_000;

/// minijinja looks a name up only when a render reaches it, which may be weeks after the template was saved.
pub(super) fn check_names(
    environment: &Environment,
    template: &CompiledTemplate,
) -> Result<(), String> {
    let mut functions = HashSet::from(["caller", "loop", "super"]);
    functions.extend(environment.globals().map(|(name, _)| name));
    // Values have no methods, apart from `loop`. But a macro or a block can be called like one.
    let mut has_macros = false;
    for step in all_steps(template) {
        match step {
            StoreLocal(name) => _ = functions.insert(name),
            BuildMacro(..) | Include(_) | CallBlock(_) => has_macros = true,
            _ => {}
        }
    }
    let mut state = environment.empty_state();
    let mut exists = |kind, name: &str| {
        let name: String = name.split_whitespace().collect();
        state.perform_test(kind, &[name.into()]).unwrap_or(false)
    };
    for code in template.blocks.values().chain([&template.instructions]) {
        let steps: Vec<_> = steps(code).collect();
        for (at, step) in steps.iter().enumerate() {
            let unknown = match **step {
                ApplyFilter(name, ..) if !exists("filter", name) => Some(("filter", name)),
                ApplyFilter(name, Some(count), _) => named_in_argument(name, count, &steps[..at])
                    .filter(|(kind, name)| !exists(kind, name)),
                PerformTest(name, ..) if !exists("test", name) => Some(("test", name)),
                CallFunction(name, _) if !functions.contains(name) => Some(("function", name)),
                CallMethod(name, _) if !has_macros && !matches!(name, "cycle" | "changed") => {
                    Some(("method", name))
                }
                _ => None,
            };
            if let Some((kind, name)) = unknown {
                let line = code.get_line(at as u32).unwrap_or(1);
                return Err(format!("there is no {kind} named {name} (line {line})"));
            }
        }
    }
    Ok(())
}

/// The filter in `map("upper")`, or the test in `selectattr("price", "gt", 0)`, if the arguments are this simple.
fn named_in_argument<'a>(
    filter: &str,
    arguments: u16,
    before: &[&'a Instruction],
) -> Option<(&'static str, &'a str)> {
    let (kind, position) = match filter {
        "map" => ("filter", 1),
        "select" | "reject" => ("test", 1),
        "selectattr" | "rejectattr" => ("test", 2),
        _ => return None,
    };
    let mut backwards = before.iter().rev().filter(|step| !matches!(step, GetAttr(_)));
    for _ in 0..arguments.checked_sub(position + 1)? {
        backwards.next().filter(|step| matches!(step, LoadConst(_) | Lookup(_)))?;
    }
    match backwards.next()? {
        LoadConst(name) => Some((kind, name.as_str()?)),
        _ => None,
    }
}

/// See [`super::check`]. A loop is followed up to twice.
pub(super) fn outlines(code: &Instructions) -> Vec<String> {
    #[derive(Clone, Default)]
    struct Path {
        at: u32,
        text: String,
        open_captures: u32,
        rounds: u32,
    }
    let (mut paths, mut outlines) = (vec![Path::default()], Vec::new());
    for _ in 0..OUTLINE_STEPS {
        let Some(mut path) = paths.pop() else { break };
        let (at, prints) = (path.at, path.open_captures == 0);
        let Some(step) = code.get(at) else {
            outlines.push(path.text);
            continue;
        };
        path.at += 1;
        match *step {
            EmitRaw(text) if prints => path.text += text,
            Emit if prints => path.text += &stand_in(code, at),
            BeginCapture(_) => path.open_captures += 1,
            EndCapture => path.open_captures -= 1,
            Jump(target) => path.at = target,
            Iterate(end) if path.rounds == 2 => path.at = end,
            Iterate(target) | JumpIfFalse(target) => {
                paths.push(Path { at: target, ..path.clone() });
                path.rounds += u32::from(matches!(step, Iterate(_)));
            }
            _ => {}
        }
        if path.text.len() <= OUTLINE_BYTES {
            paths.push(path);
        }
    }
    outlines
}

/// What stands in an outline for the value that is printed at this position.
fn stand_in(code: &Instructions, at: u32) -> String {
    let mut backwards = (0..at).rev().filter_map(|at| code.get(at));
    let is_email = |name: &str| name.to_lowercase().ends_with("email");
    match backwards.find(|step| !matches!(step, ApplyFilter(_, Some(1), _))) {
        Some(GetAttr(name) | Lookup(name)) if is_email(name) => "x@x".into(),
        Some(LoadConst(value)) => Value::to_string(value),
        _ => "x".into(),
    }
}

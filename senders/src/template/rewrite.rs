//! Adds steps to a compiled template, at two points where minijinja has no hook: after a block or a macro has
//! captured text in a JSON body, and before `~` turns a boolean into text.

use std::collections::BTreeMap;

use minijinja::machinery::Instruction::{self, *};
use minijinja::machinery::{CompiledTemplate, Instructions};

use super::json_body::CAPTURED_FILTER;

/// Tells minijinja to look a filter or a test up by its name.
const UNCACHED: u8 = !0;

type Blocks<'a> = BTreeMap<&'a str, Instructions<'a>>;

/// `None` if the template needs no change, as most do.
pub(super) fn rewritten<'a>(
    template: &CompiledTemplate<'a>,
    is_json: bool,
) -> Option<(Instructions<'a>, Blocks<'a>)> {
    all_steps(template).any(|step| replacement(step, 0, is_json).is_some()).then(|| {
        let blocks = template.blocks.iter().map(|(&name, block)| (name, rewrite(block, is_json)));
        (rewrite(&template.instructions, is_json), blocks.collect())
    })
}

pub(super) fn steps<'a, 's>(
    code: &'a Instructions<'s>,
) -> impl Iterator<Item = &'a Instruction<'s>> {
    (0..).map_while(|at| code.get(at))
}

pub(super) fn all_steps<'a, 's>(
    template: &'a CompiledTemplate<'s>,
) -> impl Iterator<Item = &'a Instruction<'s>> {
    template.blocks.values().chain([&template.instructions]).flat_map(steps)
}

/// The steps that take the place of `step`, if the first of them is to stand at position `at`.
fn replacement<'a>(step: &Instruction<'a>, at: u32, is_json: bool) -> Option<Vec<Instruction<'a>>> {
    let spell_top = |end| {
        let (test, filter) = ("boolean", "string");
        [
            Swap,
            DupTop,
            PerformTest(test, Some(1), UNCACHED),
            JumpIfFalse(end),
            ApplyFilter(filter, Some(1), UNCACHED),
        ]
    };
    match step {
        EndCapture | CallFunction(..) | CallMethod(..) | CallObject(_) if is_json => {
            Some(vec![step.clone(), ApplyFilter(CAPTURED_FILTER, Some(1), UNCACHED)])
        }
        StringConcat => {
            Some([&spell_top(at + 5)[..], &spell_top(at + 10), &[StringConcat]].concat())
        }
        _ => None,
    }
}

fn rewrite<'a>(old: &Instructions<'a>, is_json: bool) -> Instructions<'a> {
    let mut moved_to = vec![0];
    for step in steps(old) {
        let length = replacement(step, 0, is_json).map_or(1, |steps| steps.len() as u32);
        moved_to.push(moved_to[moved_to.len() - 1] + length);
    }
    let mut new = Instructions::new(old.name(), old.source());
    for (at, step) in (0..).zip(steps(old)) {
        let mut step = step.clone();
        if let Jump(target)
        | JumpIfFalse(target)
        | JumpIfFalseOrPop(target)
        | JumpIfTrueOrPop(target)
        | Iterate(target)
        | BuildMacro(_, target, _) = &mut step
        {
            *target = moved_to[*target as usize];
        }
        for step in replacement(&step, moved_to[at as usize], is_json).unwrap_or(vec![step]) {
            match old.get_span(at) {
                Some(span) => new.add_with_span(step, span),
                None => new.add_with_line(step, old.get_line(at).unwrap_or(1) as u16),
            };
        }
    }
    new
}

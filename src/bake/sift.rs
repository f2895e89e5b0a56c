//! Finds the passes that a table cannot hold, by trying them, so that users' shaders are judged as built-in effects are.

use std::collections::HashSet;

use super::oven::{Color, Oven, random_colors};
use crate::Result;

/// The colours that are tried reach from far below any shadow to the largest half float.
const TRIED_STOPS: f32 = 18.0;
const TRIED_COLORS: usize = 640 * 360;

/// Takes out of the chain each pass that does not work on each colour alone, and says why.
pub fn leave_out_the_rest(oven: &mut Oven) -> Result<Vec<(String, &'static str)>> {
    oven.processor.edit(|chain| chain.keep_only_output());
    let mut left_out = Vec::new();
    // The textures that are not what they would be in the whole chain.
    let mut changed: HashSet<String> = oven.chain().inputs.iter().map(|input| input.name.clone()).collect();
    let written: Vec<_> = oven.chain().passes.iter().map(|pass| (pass.name.clone(), pass.reads.clone())).collect();
    for (name, written_reads) in written {
        let chain = oven.chain();
        let index = chain.passes.iter().position(|pass| pass.name == name).expect("only earlier passes are gone");
        let (reads, writes) = (chain.passes[index].reads.clone(), chain.passes[index].writes.clone());
        let is_changed: Vec<bool> = written_reads.iter().map(|read| changed.contains(read)).collect();
        let is_input = |read: &String| chain.inputs.iter().any(|input| input.name == *read);
        let reason = match () {
            () if reads.iter().any(is_input) || !chain.passes[index].guides.is_empty() => Some("reads another image"),
            () if reads.len() > 1 && is_changed.contains(&true) => Some("combines with a pass that is left out"),
            () => depends_on_more(oven, &writes)?,
        };
        changed.extend((reason.is_some() || is_changed.contains(&true)).then_some(writes));
        if let Some(reason) = reason {
            let passed_on =
                is_changed.iter().position(|is_changed| !is_changed).or(reads.iter().position(|read| !is_input(read)));
            oven.processor.edit(|chain| chain.bypass(index, passed_on.unwrap_or(0)));
            left_out.push((name, reason));
        }
    }
    oven.processor.edit(|chain| chain.keep_only_output());
    Ok(left_out)
}

/// Why a texture is not a function of the source's colour, if it is not. The same colours are run again in other
/// places, among darker ones, in a frame of another size and number.
fn depends_on_more(oven: &Oven, texture: &str) -> Result<Option<&'static str>> {
    let colors = random_colors(oven.space, TRIED_COLORS, TRIED_STOPS, 4.0);
    let moved: Vec<Color> = colors.iter().rev().flat_map(|color| [*color, color.map(|value| value / 64.0)]).collect();
    // A crop may not even fit a picture of this size.
    if oven.chain().passes.iter().any(|pass| pass.writes == texture && pass.role.changes_only_the_frame()) {
        return Ok(Some("changes the frame"));
    }
    let Some((first, second)) = oven.run_to(texture, &colors, 640, 0)?.zip(oven.run_to(texture, &moved, 907, 7)?)
    else {
        return Ok(Some("changes the size"));
    };
    let is_alike = |(first, second): (&Color, &Color)| {
        let slack = 1e-4 * first.iter().fold(0.01, |largest: f32, value| largest.max(value.abs()));
        first.iter().zip(second).all(|(first, second)| (first - second).abs() <= slack)
    };
    let is_per_pixel = first.iter().rev().zip(second.iter().step_by(2)).all(is_alike);
    Ok((!is_per_pixel).then_some("depends on other pixels, on where a pixel lies, or on the frame"))
}

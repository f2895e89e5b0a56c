use std::f64::consts::TAU;

use super::prelude::*;
use super::threshold;
use crate::graph::{Graph, Tex};
use crate::pixels::Size;

params! {
    struct Settings {
        /// How many arms each light gets: 2 for an anamorphic lens, and more for a star.
        count: i32 = Integer(1.0, 16.0).or("4"),
        /// The direction of the first arm, in degrees anticlockwise from the right.
        angle: f64 = Number(-360.0, 360.0).or("0"),
        /// Where an arm has faded to a hundredth, as a share of the frame's height.
        length: f64 = Number(0.01, 2.0).or("0.25"),
        /// The share of the light above the threshold that all the arms together add.
        intensity: f64 = Number(0.0, 100.0).or("0.15"),
        /// Multiplies the colour of the arms.
        tint: [f64; 3] = Color(0.0, 100.0).or("1"),
        threshold: f64 = threshold::THRESHOLD.or("4"),
        knee: Option<f64> = threshold::KNEE,
        clamp: f64 = threshold::CLAMP,
    }
}

pub const EFFECT: Effect = Effect {
    name: "streaks",
    summary: "Draws bright lights out into a star or an anamorphic line, with the same look at any resolution. It \
              belongs before the tone map.",
    inputs: 1..=1,
    params: Settings::PARAMS,
    role: |_| Role::Bloom,
    prepare,
};

/// The arms are made at no more than this height, which sets their width.
const WORKING_HEIGHT: f64 = 540.0;
/// How many lengths an arm runs for. By then it has fallen to a millionth, and even the sun shows no end.
const LENGTHS: f64 = 3.0;
/// Each pass takes this many taps at most, each as far apart as all those of the pass before reach.
const MOST_TAPS: f64 = 8.0;

fn prepare(params: &Params, _: &[String]) -> Prepared {
    let Settings { count, angle, length, intensity, tint, threshold, knee, clamp } = Settings::of(params);
    let bright = threshold::kernel(threshold, knee, clamp);
    Ok(Recipe::new(move |graph, inputs| {
        let scene = graph.linear(inputs[0]);
        let (size, height) = (graph[scene].size, graph[scene].frame_size[1]);
        let lights = graph
            .per_pixel(bright.clone(), scene)
            .bounded()
            .traits(|traits| traits.opaque = true)
            .stage("threshold")
            .add();
        let share = (WORKING_HEIGHT / height).min(1.0);
        let lights =
            graph.stretched(lights, Size::from(size.sides().map(|side| (side as f64 * share).ceil() as usize)));
        let add = |gain: [f64; 3]| Kernel::new(wgsl!("effects/streaks_add")).with("gain", gain);
        let mut sum = None;
        for number in 0..count {
            let direction = angle.to_radians() + TAU * f64::from(number) / f64::from(count);
            let arm = arm(graph, lights, direction, length * height * share);
            sum = Some(sum.map_or(arm, |sum| graph.per_pixel(add([1.0; 3]), sum).and(arm).stage("sum").add()));
        }
        let arms = graph.stretched(sum.expect("there is an arm"), size);
        if intensity > 0.0 && !graph[scene].opaque {
            graph.note_glow();
        }
        graph.per_pixel(add(tint.map(|share| share * intensity / f64::from(count))), scene).and(arms).add()
    }))
}

/// Smears light one way, fading exponentially. Such a fade is the product of short ones at growing strides, as in Kawase
/// 2003, so a few passes give every texel along it exactly its weight.
fn arm(graph: &mut Graph, mut light: Tex, direction: f64, length: f64) -> Tex {
    let (size, aspect) = (graph[light].size, f64::from(graph[light].pixel_aspect));
    let heading = [direction.cos() / aspect, -direction.sin()];
    // A step is one whole texel along the axis that is nearer to the arm.
    let major = usize::from(heading[1].abs() > heading[0].abs());
    let (step, length) = (heading.map(|part| part / heading[major].abs()), length * heading[major].abs());
    let frame = size.sides()[major] as f64;
    let steps = if graph.wraps() { LENGTHS * length } else { frame.min(LENGTHS * length) }.max(2.0);
    let passes = steps.log(MOST_TAPS).ceil();
    let (taps, fade) = (steps.powf(passes.recip()).ceil(), 0.01f64.powf(length.recip()));
    for pass in 0..passes as i32 {
        let stride = taps.powi(pass);
        let kernel = Kernel::new(wgsl!("effects/streaks"))
            .with("stride", step.map(|part| part * stride))
            .with("across", [0, 1].map(|axis| i32::from(axis != major)))
            .with("taps", taps as i32)
            .with("fade", fade.powf(stride).max(1e-30))
            .with("gain", (1.0 - fade.powf(stride)) / (1.0 - fade.powf(stride * taps)))
            .with("wraps", graph.wraps());
        let reach = (step[1].abs() * stride * (taps - 1.0)).ceil() as usize + 2;
        // The faint end of an arm would fall into the coarse steps of a half float's smallest numbers.
        light = graph.filter(kernel, light, reach).stage("arm").traits(|traits| traits.needs_float_range = true).add();
    }
    light
}

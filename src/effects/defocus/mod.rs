//! The `defocus` effect. This file has the lens, and [`layers`] the blur.

mod aperture;
mod layers;

use super::guide::{self, Guide};
use super::prelude::*;
use crate::Error;
use crate::diagnostic::Diagnostic;
use crate::graph::{Graph, Purpose, Reduction, Tex};
use crate::pixels::{Rect, Size};
use aperture::Aperture;
use layers::Blur;

/// From Blender, Arnold, Karma, RenderMan, V-Ray, Mitsuba and Unreal.
const DEPTH: &[&str] = &["depth", "z", "pz", "zdepth", "vrayzdepth", "cameradepth", "scenedepth"];
/// No circle of confusion gets a larger radius than this share of the frame's height.
const WIDEST: f64 = 0.2;

params! {
    struct Settings {
        /// The layer or the input that holds the distance from the camera's plane. By default it is found by its usual
        /// names. A depth of 0 is the sky.
        depth: Option<String> = Text.optional(),
        /// The metres in one unit of that depth: 0.01 for centimetres.
        unit: f64 = Number(1e-6, 1e6).or("1"),
        /// The distance that is sharp, in metres.
        focus: Option<f64> = Number(0.001, 1e9).optional(),
        /// Focuses on what is at this pixel instead. With neither, it is the centre.
        focus_at: Option<[i32; 2]> = Kind::Point.optional(),
        /// The focal length over the aperture's diameter. Half of it blurs twice as widely.
        fstop: f64 = Number(0.001, 1000.0).or("2.8"),
        /// In millimetres.
        focal_length: f64 = Number(1.0, 10000.0).or("50"),
        /// The longer side of the sensor, in millimetres.
        sensor: f64 = Number(1.0, 1000.0).or("36"),
        /// With 3 or more, lights become polygons of so many sides, and else discs.
        blades: i32 = Integer(0.0, 16.0).or("0"),
        /// Turns those polygons anticlockwise, in degrees.
        rotation: f64 = Number(-360.0, 360.0).or("0"),
    }
}

pub const EFFECT: Effect = Effect {
    name: "defocus",
    summary: "Depth of field, from a depth layer and the numbers of a real lens. A second input takes the layer's place. It belongs before bloom and the tone map.",
    inputs: 1..=2,
    params: Settings::PARAMS,
    role: |_| Role::Lens,
    prepare,
};

fn prepare(params: &Params, reads: &[String]) -> Prepared {
    let Settings { depth, unit, focus, focus_at, fstop, focal_length, sensor, blades, rotation } = Settings::of(params);
    if focus.is_some() && focus_at.is_some() {
        let hint = "give one of `focus` and `focus_at`";
        return Err(Diagnostic::error(params.at("focus_at"), "the focus is given twice", hint).into());
    }
    if focus.is_some_and(|metres| metres <= focal_length / 1000.0) {
        let message = "a lens cannot focus nearer than its focal length";
        let hint = "give `focus` in metres, and `focal_length` in millimetres";
        return Err(Diagnostic::error(params.at("focus"), message, hint).into());
    }
    let recipe = Recipe::fallible(move |graph, inputs| {
        let sharp = graph.linear(inputs[0]);
        let depth = inputs.get(1).copied().or_else(|| guide::found(graph, "depth", sharp)).ok_or_else(|| {
            Error::new("no layer is known to hold depth").hint("name the layer or an input with `depth`")
        })?;
        let ([width, height], aspect) = (graph[sharp].frame_size, f64::from(graph[sharp].pixel_aspect));
        // A thin lens blurs by half its aperture, times the difference in nearness, times its focal length in pixels.
        let gain = focal_length / 1000.0 / fstop / 2.0 * focal_length / sensor * f64::max(width * aspect, height);
        let kernel = Kernel::new(wgsl!("effects/defocus_radius"))
            .with("unit", unit)
            .with("gain", gain)
            .with("widest", WIDEST * height);
        let radii = match focus {
            Some(focus) => {
                let fixed = "fn point() -> vec4f { return vec4f(params.focus); }";
                graph.filter(kernel.with("focus", focus / unit).include(fixed), depth, 1)
            }
            None => {
                let point = point(graph, depth, focus_at)?;
                graph.filter(kernel, depth, 1).value("point", point)
            }
        };
        let radii = radii.one_channel().bounded().stage("radius").add();
        let aperture = Aperture { blades, rotation: rotation.to_radians(), pixel_aspect: aspect };
        // Nothing is blurred more than the sky is, behind the focus.
        let farthest = focus.map_or(f64::INFINITY, |focus| gain / focus).min(WIDEST * height);
        let blur = Blur { radii, aperture, widest: [WIDEST * height, farthest] };
        let color = blur.of(graph, sharp, false);
        if graph[sharp].opaque {
            return Ok(color);
        }
        let alpha = blur.of(graph, sharp, true);
        let joined = graph.per_pixel(Kernel::new(wgsl!("effects/defocus_stack")).entry("with_alpha"), color);
        Ok(joined.and(alpha).traits(|traits| traits.opaque = false).add())
    });
    Ok(Recipe { guides: Guide::new("depth", depth, DEPTH).filter(|_| reads.len() < 2).into_iter().collect(), ..recipe })
}

/// The reduction whose value is the depth at a pixel of the frame, by default its centre.
fn point(graph: &mut Graph, depth: Tex, pixel: Option<[i32; 2]>) -> crate::Result<Tex> {
    let frame = graph[depth].frame();
    let [x, y] = pixel.map_or(frame.size.sides().map(|side| side / 2), |pixel| pixel.map(|offset| offset as usize));
    if x >= frame.size.width || y >= frame.size.height {
        let message = format!("`focus_at` is ({x}, {y}), outside the frame of {}", frame.size);
        return Err(Error::new(message).hint("count pixels from 0, at the top left"));
    }
    let pixel = graph
        .cropped(depth, Rect { x: frame.x + x as i64, y: frame.y + y as i64, size: Size::new(1, 1) })
        .stage("focus")
        .add();
    let kernel = Kernel::new("fn effect(depth: vec4f, pixel: vec2i) { tally(0, depth.r, pixel); }");
    Ok(graph.reduce(kernel, pixel, Reduction { purpose: Purpose::Extremes, bins: 1 }))
}

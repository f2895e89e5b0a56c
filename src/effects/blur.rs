use super::prelude::*;
use super::space::Space;
use crate::diagnostic::Diagnostic;
use crate::graph::{Graph, Tex};
use crate::pixels::Size;

choices! {
    enum Direction {
        Both = "both",
        Horizontal = "horizontal",
        Vertical = "vertical",
    }
}

params! {
    struct Settings {
        /// The standard deviation, in taps.
        sigma: f64 = Number(0.0, 10000.0).or("2"),
        /// Which way it blurs.
        direction: Direction = Kind::choice::<Direction>().or("both"),
        /// The odd number of taps along each axis. By default, enough that the brightest light shows no edge.
        taps: Option<i32> = Integer(1.0, 1025.0).optional(),
        /// Pixels between taps.
        spacing: f64 = Number(0.01, 1000.0).or("1"),
        space: Space = Space::PLAIN.or("linear"),
    }
}

pub const EFFECT: Effect = Effect {
    name: "blur",
    summary: "Gaussian blur. Unless `taps` is given, a wide one is done at a reduced size and costs no more than a \
     narrow one.",
    inputs: 1..=1,
    params: Settings::PARAMS,
    role: |params| if Settings::of(params).space.role() == Role::Encoded { Role::Encoded } else { Role::Filter },
    prepare,
};

/// Above this sigma, the picture is halved until the blur that remains is no wider.
const WIDEST_DIRECT: f64 = 4.0;
/// How many sigma the taps reach. There, white on a display or the sun in a scene has fallen below one 8-bit code.
const DISPLAY_REACH: f64 = 4.0;
const SCENE_REACH: f64 = 6.0;

#[derive(Clone, Copy)]
struct Gaussian {
    sigma: f64,
    /// Taps on each side of the centre, if the chain fixed them.
    radius: Option<i32>,
    spacing: f64,
    /// 1 for each axis that is blurred.
    axes: [i32; 2],
}

fn prepare(params: &Params, _: &[String]) -> Prepared {
    let settings = Settings::of(params);
    let taps = settings.taps;
    if let Some(even) = taps.filter(|taps| taps % 2 == 0) {
        return Err(Diagnostic::error(
            params.at("taps"),
            format!("{even} taps have no centre"),
            format!("give {} or {}", even - 1, even + 1),
        )
        .into());
    }
    let gaussian = Gaussian {
        sigma: settings.sigma,
        radius: taps.map(|taps| taps / 2),
        spacing: settings.spacing,
        axes: [Direction::Vertical, Direction::Horizontal].map(|across| i32::from(settings.direction != across)),
    };
    let space = settings.space;
    Ok(Recipe::new(move |graph, inputs| {
        let input = space.convert(graph, inputs[0]);
        match gaussian {
            Gaussian { sigma: 0.0, .. } => input,
            Gaussian { sigma, spacing, radius: None, .. } if sigma > WIDEST_DIRECT => {
                Gaussian { sigma: sigma * spacing, spacing: 1.0, ..gaussian }.reduced(graph, input, 1)
            }
            _ => gaussian.direct(graph, input),
        }
    }))
}

impl Gaussian {
    fn direct(self, graph: &mut Graph, mut tex: Tex) -> Tex {
        let color = graph[tex].color;
        let reach = if color.display_light || color.is_encoded() { DISPLAY_REACH } else { SCENE_REACH };
        let radius = self.radius.unwrap_or((reach * self.sigma).ceil() as i32);
        for (stage, axis) in [("horizontal", [self.axes[0], 0]), ("vertical", [0, self.axes[1]])]
            .into_iter()
            .filter(|(_, axis)| *axis != [0, 0])
        {
            let kernel = Kernel::new(wgsl!("effects/blur"))
                .with("axis", axis)
                .with("radius", radius)
                .with("falloff", -0.5 / self.sigma.powi(2).max(1e-12))
                .with("spacing", self.spacing)
                .with("on_pixels", self.spacing.fract() == 0.0);
            let draft = graph
                .filter(kernel, tex, (f64::from(radius * axis[1]) * self.spacing).ceil() as usize + axis[1] as usize)
                .channelwise();
            tex = if self.axes == [1, 1] { draft.stage(stage).add() } else { draft.add() };
            tex = if stage == "horizontal" && self.axes == [1, 1] { graph.inner(tex) } else { tex };
        }
        tex
    }

    /// Halves, blurs and doubles. Where edges clamp, each level has a texel of margin on either side that holds only
    /// the edge's colour, so that they clamp just as they do at full size.
    fn reduced(self, graph: &mut Graph, input: Tex, level: usize) -> Tex {
        /// Of (1, 3, 3, 1)/8, which is both the halving filter and bilinear doubling.
        const FILTER_VARIANCE: f64 = 0.75;
        if self.sigma <= WIDEST_DIRECT {
            return self.direct(graph, input);
        }
        let size = graph[input].size;
        if graph.wraps() && self.axes[0] == 1 && size.width % 2 == 1 {
            // Only an even width halves into a level whose edges still meet.
            let even = graph.stretched(input, Size::new(size.width + 1, size.height));
            let blurred = self.reduced(graph, even, level);
            return graph.stretched(blurred, size);
        }
        let margins = [if graph.wraps() { 0 } else { self.axes[0] }, self.axes[1]];
        let halved = Size::from(
            [0, 1].map(|axis| size.sides()[axis].div_ceil(1 << self.axes[axis]) + 2 * margins[axis] as usize),
        );
        let kernel = Kernel::new(wgsl!("effects/blur_level")).with("axes", self.axes).with("margins", margins);
        let kernel = |halving: bool| kernel.clone().with("halving", halving);
        let small =
            graph.filter(kernel(true), input, 8).channelwise().size(halved).stage(format_args!("down{level}")).add();
        let small = graph.inner(small);
        let blurred = Self { sigma: (self.sigma.powi(2) - 2.0 * FILTER_VARIANCE).sqrt() / 2.0, ..self }.reduced(
            graph,
            small,
            level + 1,
        );
        let blurred = graph.inner(blurred);
        graph.filter(kernel(false), blurred, 4).channelwise().size(size).stage(format_args!("up{level}")).add()
    }
}

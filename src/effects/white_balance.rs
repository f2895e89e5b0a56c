use super::prelude::*;
use crate::color::{CAT16, Primaries, adapt, xy_to_xyz};

params! {
    struct Settings {
        /// The colour of the scene's light. Lower values make the picture bluer.
        kelvin: f64 = Number(2222.0, 25000.0).or("6500"),
        /// How green the scene's light is. Higher values make the picture more magenta.
        tint: f64 = Number(-1.0, 1.0).or("0"),
    }
}

pub const EFFECT: Effect = Effect {
    name: "white_balance",
    summary: "Makes the light that you name look white.",
    inputs: 1..=1,
    params: Settings::PARAMS,
    role: |_| Role::Plain,
    prepare,
};

const NEUTRAL_KELVIN: f64 = 6500.0;
/// How far in CIE y a tint of 1 moves the white.
const TINT_RANGE: f64 = 0.066;

fn prepare(params: &Params, _: &[String]) -> Prepared {
    let settings = Settings::of(params);
    let [x, y] = white(settings.kelvin);
    // The fit misses D65 slightly, so the target comes from it too, and the default changes nothing.
    let in_xyz = adapt(CAT16, xy_to_xyz([x, y + TINT_RANGE * settings.tint]), xy_to_xyz(white(NEUTRAL_KELVIN)));
    Ok(Recipe::new(move |graph, inputs| {
        let input = graph.linear(inputs[0]);
        let to_xyz = graph[input].primaries().to(Primaries::XYZ);
        graph.matrix(input, to_xyz.inverse() * in_xyz * to_xyz).add()
    }))
}

/// CIE daylight, which is defined from 4000 K, fading into a black body (Kim et al. 2002) by 2500 K.
fn white(kelvin: f64) -> [f64; 2] {
    let cubic = |t: f64, [a, b, c, d]: [f64; 4]| a + t * (b + t * (c + t * d));
    let u = 1000.0 / kelvin;
    let x = cubic(
        u,
        if kelvin <= 7000.0 { [0.244063, 0.09911, 2.9678, -4.6070] } else { [0.237040, 0.24748, 1.9018, -2.0064] },
    );
    let daylight = [x, cubic(x, [-0.275, 2.87, -3.0, 0.0])];
    let x = cubic(u, [0.179910, 0.8776956, -0.2343580, -0.2661239]);
    let black_body = [x, cubic(x, [-0.16748867, 2.09137015, -1.37418593, -0.9549476])];
    let share = ((kelvin - 2500.0) / 1500.0).clamp(0.0, 1.0);
    [0, 1].map(|axis| black_body[axis] + share * (daylight[axis] - black_body[axis]))
}

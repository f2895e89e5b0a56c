// Circular and hyperbolic functions. The polynomials are minimax fits.

// The sine of x less so many half turns, which must leave it within a quarter turn.
fn sine_past(x: f32, half_turns: f32) -> f32 {
    // Pi in three pieces, the first two short enough to multiply exactly (Cody and Waite).
    let r = x - half_turns * 3.140625 - half_turns * 9.67502593994140625e-4 - half_turns * 1.509957990978376e-7;
    let s = r * r;
    return r + r * s * (-0.166666597 + s * (0.00833306648 + s * (-0.000198095993 + s * 2.60577212e-6)));
}

fn flipped_if_odd(x: f32, whole: f32) -> f32 {
    return bitcast<f32>(bitcast<u32>(x) ^ (bitcast<u32>(i32(whole)) << 31));
}

fn Sin(x: f32) -> f32 {
    let half_turns = round(x * (1.0 / PI));
    return flipped_if_odd(sine_past(x, half_turns), half_turns);
}

fn Cos(x: f32) -> f32 {
    let half_turns = round(x * (1.0 / PI) + 0.5);
    return flipped_if_odd(sine_past(x, half_turns - 0.5), half_turns);
}

fn Tan(x: f32) -> f32 { return Sin(x) / Cos(x); }

fn Atan2(y: f32, x: f32) -> f32 {
    let t = min(abs(x), abs(y)) / max(max(abs(x), abs(y)), 1e-37);
    let s = t * t;
    let high = 0.099684149 + s * (-0.0602021739 + s * (0.0247332919 + s * -0.00482229283));
    let octant = t + t * s * (-0.333323926 + s * (0.199742123 + s * (-0.140413105 + s * high)));
    let quadrant = select(octant, PI / 2.0 - octant, abs(y) > abs(x));
    return with_sign_of(select(quadrant, PI - quadrant, x < 0.0), y);
}

fn Atan(x: f32) -> f32 { return Atan2(x, 1.0); }
fn Asin(x: f32) -> f32 { return Atan2(x, sqrt((1.0 - x) * (1.0 + x))); }
fn Acos(x: f32) -> f32 { return Atan2(sqrt((1.0 - x) * (1.0 + x)), x); }
fn Sinh(x: f32) -> f32 { return 0.5 * (exp(x) - exp(-x)); }
fn Cosh(x: f32) -> f32 { return 0.5 * (exp(x) + exp(-x)); }
fn Tanh(x: f32) -> f32 { return with_sign_of(1.0 - 2.0 / (exp(2.0 * abs(x)) + 1.0), x); }
fn Asinh(x: f32) -> f32 { return with_sign_of(log(abs(x) + sqrt(x * x + 1.0)), x); }
fn Acosh(x: f32) -> f32 { return log(x + sqrt(x * x - 1.0)); }
fn Atanh(x: f32) -> f32 { return 0.5 * log((1.0 + x) / (1.0 - x)); }

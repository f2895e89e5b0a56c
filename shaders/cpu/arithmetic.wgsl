// Arithmetic and geometry.

fn Sign(x: f32) -> f32 { return select(with_sign_of(1.0, x), 0.0, x == 0.0); }
fn SignedSign(x: i32) -> i32 { return clamp(x, -1, 1); }
fn Fract(x: f32) -> f32 { return x - floor(x); }
fn Step(edge: f32, x: f32) -> f32 { return f32(edge <= x); }
fn InverseSqrt(x: f32) -> f32 { return 1.0 / sqrt(x); }
fn Radians(x: f32) -> f32 { return x * (PI / 180.0); }
fn Degrees(x: f32) -> f32 { return x * (180.0 / PI); }

fn SmoothStep(low: f32, high: f32, x: f32) -> f32 {
    let t = saturate((x - low) / (high - low));
    return t * t * (3.0 - 2.0 * t);
}

fn Length(v: vec4f) -> f32 { return sqrt(dot(v, v)); }
fn Distance(a: vec4f, b: vec4f) -> f32 { return Length(a - b); }
fn Normalize(v: vec4f) -> vec4f { return v / Length(v); }
fn Cross(a: vec3f, b: vec3f) -> vec3f { return a.yzx * b.zxy - a.zxy * b.yzx; }
fn FaceForward(v: vec4f, incident: vec4f, normal: vec4f) -> vec4f { return select(-v, v, dot(incident, normal) < 0.0); }
fn Reflect(incident: vec4f, normal: vec4f) -> vec4f { return incident - 2.0 * dot(normal, incident) * normal; }

fn Refract(incident: vec4f, normal: vec4f, ratio: f32) -> vec4f {
    let cosine = dot(normal, incident);
    let k = 1.0 - ratio * ratio * (1.0 - cosine * cosine);
    return select(ratio * incident - (ratio * cosine + sqrt(k)) * normal, vec4f(0.0), k < 0.0);
}

// Takes the surfaces' texture out of the light before it is filtered, and puts it back.

// It follows albedo less than in proportion, since highlights and reflections do not follow it at all.
fn reflectance(albedo: vec4f) -> vec3f {
    let root = (saturate(albedo.rgb) + 0.77) / 1.27;
    return select(vec3f(1.0), root * root, params.has_albedo);
}

fn divide(color: vec4f, albedo: vec4f, pixel: vec2i) -> vec4f {
    return vec4f(clamp(color.rgb, vec3f(0.0), vec3f(1e8 / exposure())) * exposure() / reflectance(albedo), 1.0);
}

fn multiply(light: vec4f, albedo: vec4f, pixel: vec2i) -> vec4f {
    return vec4f(max(light.rgb, vec3f(0.0)) * reflectance(albedo), 1.0);
}

// Albedo, with its differences about as the eye sees them.
fn tint(albedo: vec4f, pixel: vec2i) -> vec4f {
    return vec4f(sqrt(saturate(albedo.rgb) + 0.01), 1.0);
}

// How much of a premultiplied pixel its surface covers, which is what colour is divided by for a curve. Light over
// nothing has no surface and goes through a curve as it is. Where `params.glows`, such light has been mixed into the
// matte's edge, so all light is taken that way.
fn coverage(alpha: f32) -> f32 {
    return select(min(alpha, 1.0), 1.0, params.glows || !(alpha > 1e-12));
}

//! The shape that a point of light is spread into.

use std::f64::consts::{FRAC_PI_2, PI, TAU};

#[derive(Clone, Copy)]
pub struct Aperture {
    /// With fewer than 3 it is round.
    pub blades: i32,
    /// In radians.
    pub rotation: f64,
    pub pixel_aspect: f64,
}

impl Aperture {
    /// The radius of the disc with the area of the smallest such shape that reaches a pixel this far from its centre.
    pub fn distance(self, [x, y]: [i32; 2]) -> f64 {
        let (x, y, sides) = (f64::from(x) * self.pixel_aspect, -f64::from(y), f64::from(self.blades));
        if self.blades < 3 {
            return x.hypot(y);
        }
        // A corner points up.
        let normal = |side: i32| FRAC_PI_2 + self.rotation + TAU * (f64::from(side) + 0.5) / sides;
        let apothem = (0..self.blades).map(normal).map(|angle| x * angle.cos() + y * angle.sin()).fold(0.0, f64::max);
        apothem * (sides * (PI / sides).tan() / PI).sqrt()
    }

    /// How many pixels across and down such a shape of this radius reaches.
    pub fn reach(self, radius: f64) -> [i32; 2] {
        // A triangle's corners lie 1.56 radii out.
        let most = (1.6 * (radius + 0.5) / self.pixel_aspect.clamp(0.25, 1.0)).ceil() as i32;
        let pixels = (-most..=most).flat_map(|y| (-most..=most).map(move |x| [x, y]));
        let covered = pixels.filter(|&pixel| self.distance(pixel) < radius + 0.5);
        covered.fold([0, 0], |reach, [x, y]| [reach[0].max(x.abs()), reach[1].max(y.abs())])
    }
}

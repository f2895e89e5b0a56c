//! Joins kernels into the WGSL of one step.

use std::fmt::Write;

use super::kernel::{Literal, wgsl};
use super::resource::{Resource, TextureRef};
use super::step::{Footprint, Origin, PixelFunction, Shader};
use super::{Kernel, namespace};
use crate::pixels::Size;

/// A value that a kernel takes at its own pixel.
#[derive(Clone, Copy)]
pub enum Operand {
    /// The result of an earlier call in the same function.
    Call(usize),
    Texture(usize),
}

/// One kernel's turn in a function.
pub struct Call<'a> {
    /// What the names in its part of the shader start with.
    pub name: &'a str,
    pub kernel: &'a Kernel,
    pub operands: Vec<Operand>,
    /// For each input that it reads at other pixels: the function's name, what it reads, and its reach in rows.
    pub around: Vec<(&'a str, Origin, usize)>,
    /// For each reduction whose value it uses: the function's name, and the reduction's number.
    pub values: Vec<(&'a str, usize)>,
    /// The reduction that it feeds.
    pub tally: Option<usize>,
    /// That of its first read at other pixels, if the call is made only at the step's own pixel.
    pub footprint: Option<Footprint>,
    /// How many channels of its result are of use, from 0 for a reduction to 4.
    pub channels: usize,
}

#[derive(Default)]
pub struct Composer {
    source: String,
    bindings: Vec<(String, Resource)>,
    functions: Vec<PixelFunction>,
    textures: Vec<(usize, Size)>,
    footprint: Option<Footprint>,
    tallies: Vec<usize>,
    /// How many of the frame's values the shader must declare.
    values: usize,
    has_foreign_code: bool,
    kernels: usize,
    /// Whether `fetch` reads past the left edge from the right, and the other way round.
    wraps: bool,
}

fn vector(size: Size) -> String {
    size.sides().map(|side| side as i32).wgsl()
}

fn with_alpha(color: String, opaque: bool) -> String {
    if opaque { format!("vec4f({color}.rgb, 1.0)") } else { color }
}

impl Composer {
    pub fn new(wraps: bool) -> Self {
        Self { wraps, ..Self::default() }
    }

    /// Declares a texture of the plan. One of a single channel reads as grey; an `unchecked` one may hold NaN.
    pub fn texture(&mut self, texture: TextureRef, unchecked: bool) {
        let TextureRef { index, size, channels } = texture;
        if self.textures.iter().any(|texture| texture.0 == index) {
            return;
        }
        let texel = format!("textureLoad(texture{index}, pixel, 0){}", if channels == 1 { ".rrra" } else { "" });
        let color = with_alpha(if unchecked { format!("finite({texel})") } else { texel }, channels < 4);
        let _ = writeln!(
            self.source,
            "var texture{index}: texture_2d<f32>;\nfn load{index}(pixel: vec2i) -> vec4f {{ return {color}; }}"
        );
        self.textures.push((index, size));
        self.bindings.push((format!("texture{index}"), Resource::Texture(texture)));
    }

    /// Adds a function that makes the calls in turn and returns the last one's result, within ±`limit` if given.
    pub fn function(&mut self, size: Size, calls: &[Call], limit: Option<f32>) -> Origin {
        let mut body = String::new();
        let mut reads = Vec::new();
        for (index, call) in calls.iter().enumerate() {
            let mut arguments = String::new();
            for operand in &call.operands {
                let _ = match *operand {
                    Operand::Call(earlier) => write!(arguments, "color{earlier}, "),
                    Operand::Texture(texture) => {
                        reads.push((Origin::Texture(texture), 0));
                        write!(arguments, "load{texture}(pixel), ")
                    }
                };
            }
            reads.extend(call.around.iter().map(|&(_, origin, reach)| (origin, reach)));
            let color = format!("{}{}({arguments}pixel)", self.instantiate(call, size), call.kernel.entry);
            let _ = match call.channels {
                0 => writeln!(body, "    {color};\n    let color{index} = vec4f();"),
                channels => writeln!(body, "    let color{index} = {};", with_alpha(color, channels < 4)),
            };
        }
        let last = calls.len() - 1;
        let result =
            limit.map_or(format!("color{last}"), |limit| format!("within(color{last}, {})", f64::from(limit).wgsl()));
        let name = format!("shade{}", self.functions.len());
        let _ = writeln!(self.source, "fn {name}(pixel: vec2i) -> vec4f {{\n{body}    return {result};\n}}");
        self.functions.push(PixelFunction { name, size, channels: calls[last].channels, reads });
        Origin::Function(self.functions.len() - 1)
    }

    /// Adds a copy of a kernel in a namespace of its own, and returns that namespace's prefix.
    fn instantiate(&mut self, call: &Call, size: Size) -> String {
        let Kernel { source, params, resources, .. } = call.kernel;
        let mut provided = vec![("output_size".to_string(), format!("const output_size = {};", vector(size)))];
        if !params.is_empty() {
            let members: String = params.iter().map(|(name, kind, _)| format!("{name}: {kind}, ")).collect();
            let values: String = params.iter().map(|(.., value)| format!("{value}, ")).collect();
            // Not `const`, which would make an error of a division by zero in a branch that is never taken.
            provided.push((
                "params".into(),
                format!("struct Params {{ {members}}}\nvar<private> params = Params({values});"),
            ));
        }
        self.kernels += 1;
        let letters: String =
            call.name.chars().skip_while(|c| !c.is_ascii_alphabetic()).filter(char::is_ascii_alphanumeric).collect();
        let prefix = format!("{}_{}_", if letters.is_empty() { "pass" } else { &letters }, self.kernels);
        self.has_foreign_code |= call.kernel.is_foreign;
        for (index, &(fetch, origin, _)) in call.around.iter().enumerate() {
            let is_tiled = index == 0 && call.footprint.is_some() && self.footprint.is_none();
            let own = format!("postfx_{fetch}_{}", self.kernels);
            let (defined, used) = if is_tiled { ("fetch_untiled", "fetch_tiled") } else { (&*own, &*own) };
            self.footprint = self.footprint.or(call.footprint);
            let size = vector(self.define_fetch(defined, origin));
            provided.push((fetch.into(), format!("fn {fetch}(pixel: vec2i) -> vec4f {{ return {used}(pixel); }}")));
            provided.push((format!("{fetch}_size"), format!("const {fetch}_size = {size};")));
        }
        for &(name, reduction) in &call.values {
            self.values = self.values.max(reduction + 1);
            provided.push((name.into(), format!("fn {name}() -> vec4f {{ return frame.values[{reduction}]; }}")));
        }
        if let Some(reduction) = call.tally {
            self.tallies.push(reduction);
            let body = format!("postfx_tally{reduction}(bin, value, pixel);");
            provided.push(("tally".into(), format!("fn tally(bin: i32, value: f32, pixel: vec2i) {{ {body} }}")));
        }
        let own = namespace::declared(source);
        let provided: Vec<_> =
            provided.into_iter().filter(|(name, _)| !own.contains(&**name)).map(|(_, text)| text).collect();
        let _ =
            writeln!(self.source, "{}", namespace::prefixed(&format!("{}\n{source}", provided.join("\n")), &prefix));
        self.bindings.extend(resources.iter().map(|(name, resource)| (format!("{prefix}{name}"), resource.clone())));
        prefix
    }

    /// Defines a function that reads an origin at any pixel, and gives the origin's size.
    fn define_fetch(&mut self, name: &str, origin: Origin) -> Size {
        let (read, size, channels) = match origin {
            Origin::Function(index) => {
                let PixelFunction { name, size, channels, .. } = &self.functions[index];
                (name.clone(), *size, if *channels == 1 { ".rrra" } else { "" })
            }
            Origin::Texture(index) => {
                let (_, size) =
                    self.textures.iter().find(|texture| texture.0 == index).expect("the texture was declared");
                (format!("load{index}"), *size, "")
            }
        };
        let sides = vector(size);
        let pixel = if self.wraps { format!("wrapped(pixel, {sides}.x)") } else { "pixel".into() };
        let body = format!("return {read}(clamp({pixel}, vec2i(0), {sides} - 1)){channels};");
        let _ = writeln!(self.source, "fn {name}(pixel: vec2i) -> vec4f {{ {body} }}");
        size
    }

    pub fn finish(mut self) -> Shader {
        self.bindings.push(("frame".into(), Resource::Frame));
        self.bindings.extend((!self.tallies.is_empty()).then(|| ("postfx_bins".into(), Resource::Bins)));
        let Self { source, bindings, functions, footprint, tallies, values, has_foreign_code, .. } = self;
        let source = format!("{source}const FRAME_VALUES = {};\n{}", values.max(1), wgsl!("common/step"));
        Shader {
            source,
            bindings,
            functions,
            footprint,
            tallies,
            has_foreign_code,
            fragment_limit: None,
            is_fragment: false,
        }
    }
}

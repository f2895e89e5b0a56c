//! Pictures, devices and the binary, for the tests.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use postfx::{
    Chain, ColorSpace, Device, DeviceKind, FileFormat, Frame, Image, ImageFile, Options, Processor, ReadOptions, Size,
};

pub type Rgba = [f64; 4];

#[derive(Clone, Debug, PartialEq)]
pub struct Picture {
    pub width: usize,
    pub height: usize,
    pub pixels: Vec<Rgba>,
}

pub fn grey(value: f64) -> Rgba {
    [value, value, value, 1.0]
}

impl Picture {
    pub fn new(width: usize, height: usize, mut pixel: impl FnMut(usize, usize) -> Rgba) -> Self {
        Self { width, height, pixels: (0..width * height).map(|index| pixel(index % width, index / width)).collect() }
    }

    pub fn flat(width: usize, height: usize, value: f64) -> Self {
        Self::new(width, height, |_, _| grey(value))
    }

    /// One pixel of `value` on `ground`.
    pub fn dot(width: usize, height: usize, at: (usize, usize), value: f64, ground: f64) -> Self {
        Self::new(width, height, |x, y| grey(if (x, y) == at { value } else { ground }))
    }

    /// Opaque noise from deep shadow to 16.
    pub fn random(width: usize, height: usize, seed: u64) -> Self {
        let mut random = fastrand::Rng::with_seed(seed);
        Self::new(width, height, |_, _| {
            let level = (random.f64() * 11.0 - 7.0).exp2();
            let [r, g, b] = [(); 3].map(|()| f64::from((level * random.f64()) as f32));
            [r, g, b, 1.0]
        })
    }

    /// What the files of tests/reference hold.
    pub fn ramp() -> Self {
        Self::new(38, 34, |x, y| [0.25 + x as f64 / 64.0, 0.25 + y as f64 / 64.0, 0.5, 1.0])
    }

    pub fn of(image: &Image) -> Self {
        let Size { width, height } = image.size();
        Self { width, height, pixels: image.to_rgba().into_iter().map(|pixel| pixel.map(f64::from)).collect() }
    }

    /// A file's pixels as they are stored.
    pub fn read(path: impl AsRef<Path>) -> Self {
        Self::of(&ImageFile::open(path).unwrap().read(&ReadOptions::default()).unwrap())
    }

    pub fn image(&self, space: ColorSpace) -> Image {
        let pixels: Vec<_> = self.pixels.iter().map(|pixel| pixel.map(|value| value as f32)).collect();
        Image::from_rgba(Size::new(self.width, self.height), &pixels, space).unwrap()
    }

    pub fn linear(&self) -> Input {
        Input::Image(self.image(ColorSpace::LINEAR_REC709).into())
    }

    pub fn srgb(&self) -> Input {
        Input::Image(self.image(ColorSpace::SRGB).into())
    }

    /// Saves linear floats with the exr crate's own writer.
    pub fn save(&self, path: impl AsRef<Path>) {
        let pixel = |x: usize, y: usize| self.pixels[y * self.width + x].map(|value| value as f32).into();
        exr::prelude::write_rgba_file::<f32, f32, f32, f32>(path, self.width, self.height, pixel).unwrap();
    }

    /// The same with an alpha of 1.
    pub fn opaque(&self) -> Self {
        Self { pixels: self.pixels.iter().map(|&[r, g, b, _]| [r, g, b, 1.0]).collect(), ..*self }
    }

    /// Straight colour over black, as a browser blends it.
    pub fn over_black(&self) -> Self {
        Self { pixels: self.pixels.iter().map(|&[r, g, b, a]| [r * a, g * a, b * a, 1.0]).collect(), ..*self }
    }

    pub fn alphas(&self) -> Vec<f64> {
        self.pixels.iter().map(|pixel| pixel[3]).collect()
    }

    /// Coordinates clamp to the edge.
    pub fn at(&self, x: isize, y: isize) -> Rgba {
        self.pixels
            [y.clamp(0, self.height as isize - 1) as usize * self.width + x.clamp(0, self.width as isize - 1) as usize]
    }

    /// Changes colour, and leaves alpha alone.
    pub fn map(&self, change: impl Fn([f64; 3]) -> [f64; 3]) -> Self {
        let pixel = |&[r, g, b, a]: &Rgba| {
            let [r, g, b] = change([r, g, b]);
            [r, g, b, a]
        };
        Self { pixels: self.pixels.iter().map(pixel).collect(), ..*self }
    }

    pub fn each(&self, change: impl Fn(f64) -> f64) -> Self {
        self.map(|color| color.map(&change))
    }

    pub fn reds(&self) -> Vec<f64> {
        self.pixels.iter().map(|pixel| pixel[0]).collect()
    }

    pub fn codes(&self, x: isize, y: isize) -> [i32; 4] {
        self.at(x, y).map(|value| (value * 255.0).round() as i32)
    }

    /// For each pixel, the largest difference of a channel: absolute up to 1, and relative above.
    pub fn errors(&self, expected: &Self) -> impl Iterator<Item = f64> {
        assert_eq!((self.width, self.height), (expected.width, expected.height));
        let error = |found: f64, wanted: f64| {
            if found.is_finite() { (found - wanted).abs() / wanted.abs().max(1.0) } else { f64::INFINITY }
        };
        self.pixels.iter().zip(&expected.pixels).map(move |(found, wanted)| {
            (0..4).map(|channel| error(found[channel], wanted[channel])).fold(0.0, f64::max)
        })
    }

    #[track_caller]
    pub fn assert_near(&self, expected: &Self, tolerance: f64) {
        if let Some(index) = self.errors(expected).position(|error| error > tolerance) {
            panic!(
                "at ({}, {}): {:?}, expected {:?}",
                index % self.width,
                index / self.width,
                self.pixels[index],
                expected.pixels[index]
            );
        }
    }

    /// For JPEG, which promises nothing of any one pixel.
    pub fn mean_error(&self, expected: &Self) -> f64 {
        self.errors(expected).sum::<f64>() / self.pixels.len() as f64
    }

    /// The share of the pixels that are more than one 8-bit code off.
    pub fn share_off(&self, expected: &Self) -> f64 {
        self.errors(expected).filter(|&error| error > CODE).count() as f64 / self.pixels.len() as f64
    }
}

/// One 8-bit code, and a little for the rounding of floats.
pub const CODE: f64 = 1.001 / 255.0;

#[track_caller]
pub fn assert_codes<const N: usize>(found: &[i32], expected: [i32; N]) {
    assert!(
        found.len() >= N && found.iter().zip(expected).all(|(found, wanted)| (found - wanted).abs() <= 1),
        "{found:?}, expected {expected:?}"
    );
}

/// The sRGB codes of the colours that the small cases hold.
pub const GREY: [i32; 3] = [118; 3];
pub const RED: [i32; 3] = [229, 62, 51];
pub const ORANGE: [i32; 3] = [188, 118, 39];
pub const BRICK: [i32; 3] = [200, 100, 50];

pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub fn case(name: &str) -> Input {
    Input::File(repository("tests/cases").join(name))
}

#[derive(Clone)]
pub enum Input {
    Image(Box<Image>),
    File(PathBuf),
}

static GPU: LazyLock<Option<Device>> = LazyLock::new(|| {
    let device = Device::start(DeviceKind::Gpu, None);
    let Err(error) = device.ready() else { return Some(device) };
    assert!(std::env::var_os("POSTFX_REQUIRE_GPU").is_none(), "POSTFX_REQUIRE_GPU is set, but {error}");
    skip(&format!("the wgpu half of every test, because {}", error.message()));
    None
});

pub fn skip(what: &str) {
    // Not `eprintln!`, which the test runner would swallow.
    let _ = writeln!(std::io::stderr(), "\nSKIPPED: {what}");
}

/// Says that `what` is skipped if there is no ffmpeg.
pub fn has_ffmpeg(what: &str) -> bool {
    let is_there = Command::new("ffprobe").arg("-version").output().is_ok();
    if !is_there {
        skip(&format!("{what}, because there is no ffmpeg"));
    }
    is_there
}

/// Writes half floats in 64 channels, of which the first four are RGBA, with the exr crate's own writer.
pub fn save_layers(path: impl AsRef<Path>, size: (usize, usize), mut value: impl FnMut(usize) -> f32) {
    use exr::prelude::{self as x, WritableImage};
    let names = ["R", "G", "B", "A"].map(String::from).into_iter().chain((4..64).map(|index| format!("aov{index}.Y")));
    let row: Vec<_> = (0..size.0 + 61).map(|index| x::f16::from_f32(value(index))).collect();
    let channel = |(index, name): (usize, String)| {
        let samples = row[index % 61..].iter().cycle().take(size.0 * size.1).copied().collect();
        x::AnyChannel::new(&*name, x::FlatSamples::F16(samples))
    };
    let channels = x::AnyChannels::sort(names.enumerate().map(channel).collect());
    let encoding = x::Encoding { compression: x::Compression::RLE, ..x::Encoding::SMALL_LOSSLESS };
    x::Image::from_encoded_channels(size, encoding, channels).write().to_file(path).unwrap();
}

pub fn cpu() -> Device {
    Device::start(DeviceKind::Cpu, None)
}

pub fn gpu() -> Option<Device> {
    GPU.clone()
}

/// The values of `--device` that can run here.
pub fn device_names() -> impl Iterator<Item = &'static str> {
    ["cpu"].into_iter().chain(gpu().map(|_| "gpu"))
}

/// The CPU engine, and wgpu if there is an adapter.
pub fn devices() -> impl Iterator<Item = Device> {
    [cpu()].into_iter().chain(gpu())
}

/// A chain written as `effect key=value key=value | effect ...`. A piece that starts with `encode` is that table.
pub fn toml(short: &str) -> String {
    let table = |piece: &str| {
        let mut words = piece.split_whitespace();
        let head = match words.next().unwrap() {
            "encode" => "[encode]\n".into(),
            effect => format!("[[pass]]\neffect = '{effect}'\n"),
        };
        words.fold(head, |table, setting| table + setting + "\n")
    };
    short.split('|').map(table).collect()
}

/// The same, or TOML itself if it has several lines.
pub fn chain(text: &str) -> Chain {
    Chain::parse(&if text.contains('\n') { text.into() } else { toml(text) }, &[])
        .unwrap_or_else(|invalid| panic!("{text}\n{invalid}"))
}

pub fn run_on(device: Device, text: &str, input: &Input, format: FileFormat, options: Options) -> Picture {
    let processor = Processor::new(chain(text), device, options);
    let frame = match input {
        Input::Image(image) => Frame::from(Image::clone(image)),
        Input::File(path) => processor.read(path).unwrap(),
    };
    Picture::of(&processor.run(&frame, format).unwrap_or_else(|error| panic!("{text}: {error}")).image)
}

/// The result on the CPU engine, and on wgpu if there is an adapter.
pub fn run(text: &str, input: &Input, format: FileFormat) -> Vec<Picture> {
    println!("{text}");
    devices().map(|device| run_on(device, text, input, format, Options::default())).collect()
}

/// What a PNG would hold.
pub fn encoded(text: &str, input: &Input) -> Vec<Picture> {
    run(text, input, FileFormat::Png)
}

/// What an EXR would hold.
pub fn light(text: &str, input: &Input) -> Vec<Picture> {
    run(text, input, FileFormat::Exr)
}

/// A scratch folder in which the binary runs.
pub struct Folder(tempfile::TempDir);

#[derive(Debug)]
pub struct Ran {
    pub status: Option<i32>,
    pub bytes: Vec<u8>,
    pub out: String,
    pub err: String,
}

impl From<std::process::Output> for Ran {
    fn from(output: std::process::Output) -> Self {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self {
            status: output.status.code(),
            out: text(&output.stdout),
            err: text(&output.stderr),
            bytes: output.stdout,
        }
    }
}

impl Ran {
    #[track_caller]
    pub fn ok(self) -> Self {
        assert_eq!(self.status, Some(0), "{}", self.err);
        self
    }

    /// Asserts an exit status of 1, and a message with all these words in it.
    #[track_caller]
    pub fn fails(self, words: &[&str]) -> Self {
        assert_eq!(self.status, Some(1), "{}", self.err);
        assert!(
            words.iter().all(|word| self.err.contains(word)) && !self.err.contains("internal fault"),
            "{words:?} in {}",
            self.err
        );
        self
    }

    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.out).unwrap_or_else(|_| panic!("{self:?}"))
    }
}

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// A folder with copies of these files of the repository.
    pub fn with(files: &[&str]) -> Self {
        let folder = Self::new();
        for path in files.iter().map(|file| repository(file)) {
            folder.write(path.file_name().unwrap().to_str().unwrap(), std::fs::read(&path).unwrap());
        }
        folder
    }

    /// A folder with copies of these files of tests/cases.
    pub fn with_cases(names: &[&str]) -> Self {
        let paths: Vec<String> = names.iter().map(|name| format!("tests/cases/{name}")).collect();
        Self::with(&paths.iter().map(String::as_str).collect::<Vec<_>>())
    }

    /// Runs `apply` with these arguments on each device, and reads `output` each time.
    #[track_caller]
    pub fn applied(&self, arguments: &str, output: &str) -> Vec<Picture> {
        let on = |device| {
            self.postfx(&format!("apply {arguments} -o {output} --device {device}")).ok();
            self.picture(output)
        };
        device_names().map(on).collect()
    }

    /// Asserts the first pixel of the PNG that `apply` makes, on each device.
    #[track_caller]
    pub fn assert_gives<const N: usize>(&self, arguments: &str, codes: [i32; N]) {
        for found in self.applied(arguments, "out.png") {
            assert_codes(&found.codes(0, 0), codes);
        }
    }

    /// What `info --json` says of a file.
    pub fn info(&self, name: &str) -> serde_json::Value {
        self.postfx(&format!("info {name} --json")).ok().json()[0].take()
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), contents).unwrap();
        self.path(name)
    }

    pub fn bytes(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    pub fn picture(&self, name: &str) -> Picture {
        Picture::read(self.path(name))
    }

    /// The names in a subfolder, sorted; none if it does not exist.
    pub fn list(&self, name: &str) -> Vec<String> {
        let entries = std::fs::read_dir(self.path(name)).into_iter().flatten();
        let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// Runs a shell script in which `postfx` is the binary.
    pub fn shell(&self, script: &str) -> Ran {
        let binaries = Path::new(env!("CARGO_BIN_EXE_postfx")).parent().unwrap().to_path_buf();
        let path = std::env::join_paths(
            [binaries].into_iter().chain(std::env::split_paths(&std::env::var_os("PATH").unwrap())),
        )
        .unwrap();
        self.program("bash").args(["-ec", script]).env("PATH", path).output().unwrap().into()
    }

    fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.0.path()).env("POSTFX_DEVICE", "cpu").env_remove("OCIO").env_remove("CLICOLOR_FORCE");
        command
    }

    /// The arguments are split as a shell would split them.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = self.program(env!("CARGO_BIN_EXE_postfx"));
        command.args(
            shlex::split(&arguments.replace('#', "\\#")).unwrap().iter().map(|argument| argument.replace("\\#", "#")),
        );
        command
    }

    pub fn postfx(&self, arguments: &str) -> Ran {
        self.command(arguments).output().unwrap().into()
    }
}

/// Waits for something that another process is about to do.
#[track_caller]
pub fn wait_until(mut is_so: impl FnMut() -> bool) {
    let happened = (0..30_000).any(|_| {
        std::thread::sleep(std::time::Duration::from_millis(2));
        is_so()
    });
    assert!(happened, "it never happened");
}

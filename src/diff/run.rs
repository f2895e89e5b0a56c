//! Compares files, shots and folders.

use std::path::{Path, PathBuf};

use super::comparer::Comparer;
use super::difference::{Difference, Limits};
use super::pairs::{Pair, find_pairs, known};
use super::report::{PairReport, Report};
use crate::batch::{Throttle, Worker, is_busy, output_for};
use crate::error::contain;
use crate::files::{is_stream, refuse_harm, remove_abandoned};
use crate::formats::ReadOptions;
use crate::image::{FileFormat, Image};
use crate::memory::Need;
use crate::processor::Device;
use crate::source::Layers;
use crate::{Error, Result, text};

/// The bytes that the textures of a comparison take for each pixel.
const BYTES_PER_PIXEL: u64 = 32;

/// What to compare.
#[derive(Clone, Debug, Default)]
pub struct Request {
    /// A file, a glob, a frame pattern or a folder.
    pub reference: PathBuf,
    /// The same, of what is to be tested.
    pub test: PathBuf,
    /// How much may differ.
    pub limits: Limits,
    /// Where to write each pair's heat map: a file, a frame pattern or a name holding `{stem}`.
    pub heat_map: Option<PathBuf>,
    /// How both are read. Unless it names a layer, all are compared.
    pub read: ReadOptions,
}

/// A request whose files have been paired, and whose heat maps are known to harm nothing.
#[derive(Debug)]
pub struct Comparison {
    request: Request,
    pairs: Vec<(Pair, Option<PathBuf>)>,
}

impl Comparison {
    /// Pairs files by their names, else by their names without extensions, else by their frames.
    pub fn new(request: Request) -> Result<Self> {
        let found = find_pairs(&request.reference, &request.test)?;
        if let Some(path) = &request.heat_map
            && (is_stream(path) || FileFormat::for_path(path)?.is_movie())
        {
            return Err(Error::new("a heat map is a file of one picture").hint("write PNGs").in_file(path));
        }
        let with_map = |pair: &Pair| {
            let test = pair[1].as_ref().filter(|_| pair[0].is_some());
            let map = request.heat_map.as_ref().zip(test).map(|(name, test)| output_for(name, test, found.len() > 1));
            Ok((pair.clone(), map.transpose()?))
        };
        let pairs: Vec<_> = found.iter().map(with_map).collect::<Result<_>>()?;
        let written = pairs.iter().filter_map(|(pair, map)| Some((map.as_deref()?, Some(&*known(pair).path))));
        refuse_harm(found.iter().flatten().flatten().map(|file| file.path.clone()), written)?;
        Ok(Self { request, pairs })
    }

    /// How many pairs there are, counting files with no partner.
    pub fn pair_count(&self) -> usize {
        self.pairs.len()
    }

    /// Calls `on_pair` as each ends. A bad file fails only its pair; the error is a GPU that does not start.
    pub fn run(&self, device: &Device, on_pair: impl Fn(&PairReport) + Sync) -> Result<Report> {
        let comparer = Comparer::for_pairs(device, self.pairs.len());
        remove_abandoned(self.pairs.iter().filter_map(|(_, map)| map.as_deref()));
        let work = |index: usize, worker: &Worker| {
            let report = self.pair(index, &comparer, worker);
            on_pair(&report);
            report
        };
        let files = Throttle::new(&comparer.pool).share_out(self.pairs.len(), || device.has_failed(), work);
        device.ready()?;
        let files: Vec<PairReport> = files.into_iter().flatten().collect();
        Ok(Report { passed: files.iter().all(|pair| pair.passed), files })
    }

    fn pair(&self, index: usize, comparer: &Comparer, worker: &Worker) -> PairReport {
        let (pair, heat_map) = &self.pairs[index];
        let found = match pair {
            [Some(reference), Some(test)] => contain(|| {
                let open = |path: &Path| Layers::open(path, &self.request.read, &comparer.pool);
                let files = [open(&reference.path)?, open(&test.path)?];
                if heat_map.is_none() && are_same_bytes(&files)? {
                    return Ok(PairReport { difference: Some(Difference::none(None)), ..PairReport::default() });
                }
                let need = files[0].need() + files[1].need() + Need::shared(BYTES_PER_PIXEL * files[0].size().area());
                worker.run(need, is_busy(index, self.pairs.len()), None, |_| {
                    self.compare(&files, heat_map.as_deref(), comparer)
                })
            }),
            [Some(file), None] => Err(no_partner(&self.request.test).in_file(&file.path)),
            _ => Err(no_partner(&self.request.reference).in_file(&known(pair).path)),
        };
        let report =
            found.unwrap_or_else(|error| PairReport { problems: vec![error.to_string()], ..PairReport::default() });
        let [reference, test] = pair.each_ref().map(|file| file.as_ref().map(|file| file.path.display().to_string()));
        PairReport { reference, test, passed: report.problems.is_empty(), ..report }
    }

    fn compare(&self, files: &[Layers; 2], heat_map: Option<&Path>, comparer: &Comparer) -> Result<PairReport> {
        let (references, tests) = rayon::join(|| files[0].decode(&comparer.pool), || files[1].decode(&comparer.pool));
        let (references, tests, name) = (references?, tests?, files[1].file.path());
        let (partners, mut problems) = match_layers(&references, &tests);
        let (mut layers, mut shown) = (Vec::new(), None);
        for (reference, test) in partners {
            let (difference, errors) = comparer.compare(reference, test).map_err(|error| error.in_file(name))?;
            let layer = difference.layer.as_ref().filter(|_| references.len() > 1);
            let place = layer.map_or(String::new(), |layer| format!("in `{layer}`, "));
            problems.extend(difference.excesses(self.request.limits).iter().map(|excess| format!("{place}{excess}")));
            let differs = difference.differing_pixels > 0;
            if shown.is_none() || differs && layers.is_empty() {
                shown = Some((difference.clone(), errors));
            }
            layers.extend(differs.then_some(difference));
        }
        let (difference, errors) = shown.expect("a file has a layer");
        let saved = heat_map.map(|path| comparer.save_heat_map(errors, path).map(|()| path.display().to_string()));
        let mut problems: Vec<_> = problems.iter().map(|problem| format!("{}: {problem}", name.display())).collect();
        let heat_map = saved.and_then(|saved| saved.inspect_err(|error| problems.push(error.to_string())).ok());
        Ok(PairReport { difference: Some(difference), layers, problems, heat_map, ..PairReport::default() })
    }
}

fn no_partner(place: &Path) -> Error {
    Error::new(format!("it has no partner in {}", place.display())).hint("render one, or remove this")
}

fn are_same_bytes([reference, test]: &[Layers; 2]) -> Result<bool> {
    if reference.file.len() != test.file.len() {
        return Ok(false);
    }
    let (ours, theirs) = rayon::join(|| reference.file.digest(), || test.file.digest());
    Ok(ours? == theirs?)
}

/// The beauties go together, and other layers by their names. It also says which have no partner, if both formats have layers.
fn match_layers<'a>(references: &'a [Image], tests: &'a [Image]) -> (Vec<(&'a Image, &'a Image)>, Vec<String>) {
    let partner =
        |image: &Image, others: &'a [Image]| others[1..].iter().find(|it| it.header.layer == image.header.layer);
    let named = references[1..].iter().filter_map(|reference| Some((reference, partner(reference, tests)?)));
    let alone = [("reference", references, tests), ("test", tests, references)].map(|(side, own, others)| {
        let unpartnered =
            own[1..].iter().filter(|image| others[0].header.layer.is_some() && partner(image, others).is_none());
        let names: Vec<_> = unpartnered.flat_map(|image| &image.header.layer).collect();
        (!names.is_empty()).then(|| format!("only the {side} has {}", text::list(names)))
    });
    ([(&references[0], &tests[0])].into_iter().chain(named).collect(), alone.into_iter().flatten().collect())
}

//! The buffer in which a GPU counts the bins of a plan's reductions, as `tally.wgsl` lays it out.

use wgpu::BufferUsages;

use super::device::{Gpu, failure};
use crate::Result;
use crate::graph::Bin;
use crate::plan::{Host, Plan, Step};
use crate::shader::wgsl;

/// How many copies of each bin there are.
const COPIES: usize = 16;

type Stored = [u32; 6];

fn first_bin(plan: &Plan, reduction: usize) -> usize {
    plan.reductions[..reduction].iter().map(|earlier| earlier.bins).sum()
}

/// The WGSL that a step's reductions need.
pub fn tally_source(plan: &Plan, step: &Step) -> String {
    let tally = |&reduction: &usize| {
        let (first, width) = (first_bin(plan, reduction), step.size.width);
        format!(
            "fn postfx_tally{reduction}(bin: i32, value: f32, pixel: vec2i) {{
                 if bin >= 0 {{ postfx_add_to_bin({first} + bin, value, pixel, {width}); }}
             }}\n"
        )
    };
    let tallies: String = step.tallies().iter().map(tally).collect();
    if tallies.is_empty() {
        tallies
    } else {
        format!("{tallies}const POSTFX_COPIES = {COPIES};\n{}", wgsl!("gpu/tally"))
    }
}

pub struct Bins {
    pub counted: wgpu::Buffer,
    pub readable: wgpu::Buffer,
}

impl Bins {
    pub fn new(gpu: &Gpu, plan: &Plan) -> Self {
        let bytes = (first_bin(plan, plan.reductions.len()).max(1) * COPIES * size_of::<Stored>()) as u64;
        Self {
            counted: gpu.buffer("bins", bytes, BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST),
            readable: gpu.buffer("bins", bytes, BufferUsages::MAP_READ | BufferUsages::COPY_DST),
        }
    }

    pub fn record_download(&self, encoder: &mut wgpu::CommandEncoder) {
        encoder.copy_buffer_to_buffer(&self.counted, 0, &self.readable, 0, None);
    }

    /// Gives the host these reductions' bins from the mapped buffer, and unmaps it.
    pub fn hand_over(&self, plan: &Plan, reductions: &[usize], host: &mut dyn Host) -> Result<()> {
        let stored: Vec<Stored> = bytemuck::pod_collect_to_vec(&self.readable.get_mapped_range(..).map_err(failure)?);
        self.readable.unmap();
        for &reduction in reductions {
            let own =
                stored.chunks_exact(COPIES).skip(first_bin(plan, reduction)).take(plan.reductions[reduction].bins);
            host.reduced(reduction, &own.map(sum_of_copies).collect::<Vec<_>>());
        }
        Ok(())
    }
}

fn sum_of_copies(copies: &[Stored]) -> Bin {
    let float = |key: u32| f32::from_bits(if key >> 31 == 1 { key ^ 1 << 31 } else { !key });
    let mut bin = Bin::EMPTY;
    for &[count, low, high, least, greatest, first] in copies.iter().filter(|copy| copy[0] > 0) {
        let sum = (u64::from(high) << 32 | u64::from(low)).cast_signed();
        bin.add(Bin { count: count.into(), sum, least: float(!least), greatest: float(greatest), first: !first });
    }
    bin
}

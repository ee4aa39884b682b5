//! Gives the panels of a batch their memory, and takes its steps wave by wave.

use crate::block::Columns;
use crate::memory::{Address, Array};
use crate::queue::{Kernel, Queue, Shape, arguments};
use crate::scene::{Scene, octaves};
use crate::script::{DevicePanel, KERNELS, Note, Script, Source};
use bytemuck::{Pod, Zeroable};
use num_complex::Complex64;
use planarem_linalg::{Batches, DeviceResult, Panel, Part, Task};
use planarem_mom::integrals::{Interval, KernelTable};
use planarem_solve::backend::{PointBatches, PointSource, Sampling};
use rayon::prelude::*;

use std::sync::{Arc, PoisonError};

/// A batch is noted in so many scripts at most, which threads write at once.
const SCRIPTS: usize = 64;
const FEWEST_IN_SCRIPT: usize = 16;
/// As in the kernels.
const INTERPOLATION_THREADS: usize = 1024;
/// Scripts run together as long as the panels that do not outlive them have about this many entries.
const SCRATCH_ENTRIES: usize = 1 << 25;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Operand {
    pub start: Address<Complex64>,
    pub steps: [u32; 2],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Step {
    pub sum: Operand,
    pub a: Operand,
    pub b: Operand,
    pub rows: u32,
    pub columns: u32,
    pub depth: u32,
    pub first_block: u32,
    pub scale: f64,
}

/// The distances are those that [`KernelTable::value`] keeps to.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct PointTable {
    pub scene: Scene,
    pub least: f64,
    pub most: f64,
}

/// The entries of a script's panels that outlive it and of the others, its words, and its choices.
type Needs = [usize; 4];

struct Memory {
    kept: Arc<Array<Complex64>>,
    scratch: Array<Complex64>,
    words: Array<u64>,
    choices: Array<u32>,
}

fn needs(script: &Script) -> Needs {
    let mut needs = [0, 0, script.words.len(), script.choices.last().map_or(0, |last| last.1.end)];
    for panel in &script.panels {
        needs[usize::from(Arc::strong_count(&panel.home) == 1)] += panel.entries;
    }
    needs
}

impl Memory {
    /// The script's own part of it begins at `first`. By launch, it has room for its steps, and its first block.
    fn place(&self, script: &Script, first: Needs, mut launches: Vec<(&mut [Step], usize)>) {
        let share = Arc::new(self.kept.clone());
        let [mut kept, mut scratch, words, choices] = first;
        let mut starts = Vec::with_capacity(script.panels.len());
        for panel in &script.panels {
            let (array, next) = match Arc::strong_count(&panel.home) {
                1 => (&self.scratch, &mut scratch),
                _ => (&**panel.home.place.get_or_init(|| (share.clone(), kept)).0, &mut kept),
            };
            starts.push(array.at(*next));
            *next += panel.entries;
        }
        for &Note { launch, blocks, operands, sizes: [rows, columns, depth], scale } in
            &script.notes
        {
            let [sum, a, b] = operands.map(|(source, steps)| Operand {
                start: match source {
                    Source::Placed(start) => start,
                    Source::New([panel, entry]) => starts[panel as usize].offset(entry as usize),
                    Source::Words(own) => bytemuck::cast(self.words.at(words + own)),
                    Source::Choices(own) => bytemuck::cast(self.choices.at(choices + own)),
                },
                steps,
            });
            let (room, next) = &mut launches[launch as usize];
            let first_block = std::mem::replace(next, *next + blocks as usize) as u32;
            *room.split_off_first_mut().expect("they are counted") =
                Step { sum, a, b, rows, columns, depth, first_block, scale };
        }
    }
}

impl Queue {
    fn run(&self, scripts: &[(Script, Needs)]) -> DeviceResult<()> {
        let (queue, mut firsts) = (self, vec![Needs::default()]);
        for (_, own) in scripts {
            firsts.push(std::array::from_fn(|i| firsts[firsts.len() - 1][i] + own[i]));
        }
        let [kept, scratch, words, choices] = firsts[scripts.len()];
        let mut memory = Memory {
            kept: Array::zeros(queue, kept)?.into(),
            scratch: Array::zeros(queue, scratch)?,
            words: Array::uninitialised(queue, words)?,
            choices: Array::zeros(queue, choices)?,
        };
        memory.words.write_parts(&Vec::from_iter(scripts.iter().map(|(own, _)| &own.words[..])))?;
        self.take_steps(scripts, &firsts, &memory)?;
        let choices = memory.choices.download()?;
        for ((script, _), first) in scripts.iter().zip(&firsts) {
            for (chosen, places) in &script.choices {
                let own = &choices[first[3] + places.start..];
                chosen.get_or_init(|| {
                    own[1..][..own[0] as usize].iter().map(|&row| row as usize).collect()
                });
            }
        }
        Ok(())
    }

    fn take_steps(
        &self,
        scripts: &[(Script, Needs)],
        firsts: &[Needs],
        memory: &Memory,
    ) -> DeviceResult<()> {
        let mut steps = bytemuck::zeroed_vec(scripts.iter().map(|(own, _)| own.notes.len()).sum());
        let (mut rooms, mut rest) =
            (Vec::from_iter(scripts.iter().map(|_| Vec::new())), &mut steps[..]);
        let (mut launches, mut end) = (Vec::new(), 0);
        for launch in 0..scripts.iter().map(|(own, _)| own.counts.len()).max().unwrap_or(0) {
            let (first, mut blocks) = (end, 0);
            for ((script, _), rooms) in scripts.iter().zip(&mut rooms) {
                let [steps, own] = script.counts.get(launch).copied().unwrap_or_default();
                rooms.push((rest.split_off_mut(..steps).expect("they are counted"), blocks));
                (end, blocks) = (end + steps, blocks + own);
            }
            launches.extend((blocks > 0).then_some((
                KERNELS[launch % KERNELS.len()],
                first..end,
                blocks,
            )));
        }
        scripts
            .par_iter()
            .zip(firsts)
            .zip(rooms)
            .for_each(|(((own, _), &first), rooms)| memory.place(own, first, rooms));
        let steps = Array::<Step>::upload(self, &steps)?;
        for (kernel, own, blocks) in launches {
            let args = arguments![steps.at(own.start), own.len()];
            let threads = if kernel == Kernel::Interpolations {
                INTERPOLATION_THREADS
            } else {
                Shape::ROW_BLOCK
            };
            let shape = Shape { threads: [blocks * threads, 1], block: [threads, 1] };
            // SAFETY: a script checks each step's sizes against its panels, which are borrowed or in `Memory`.
            unsafe { self.launch(kernel, shape, &args) }?;
        }
        Ok(())
    }
}

impl Batches for Queue {
    type Block = Columns;
    type Panel = DevicePanel;
    type Task = Script;

    fn each<T: Send>(
        &self,
        count: usize,
        work: impl Fn(usize, &mut Script) -> T + Sync,
    ) -> DeviceResult<Vec<T>> {
        let length = count.div_ceil(SCRIPTS).max(FEWEST_IN_SCRIPT);
        let spare = || self.scripts.lock().unwrap_or_else(PoisonError::into_inner);
        let write = |first: usize| {
            let mut script = spare().pop().unwrap_or_default();
            let results = Vec::from_iter(
                (first..count.min(first + length)).map(|own| work(own, &mut script)),
            );
            let needs = needs(&script);
            (results, (script, needs))
        };
        let (results, mut scripts): (Vec<_>, Vec<_>) =
            (0..count).into_par_iter().step_by(length).map(write).unzip();
        let mut rest = &scripts[..];
        while !rest.is_empty() {
            let mut scratch = 0;
            let has_room = |(_, needs): &&(Script, Needs)| {
                scratch += needs[1];
                scratch <= SCRATCH_ENTRIES
            };
            let together;
            (together, rest) = rest.split_at(rest.iter().take_while(has_room).count().max(1));
            self.run(together)?;
        }
        scripts.par_iter_mut().for_each(|(script, _)| script.clear());
        spare().extend(scripts.into_iter().map(|(script, _)| script));
        Ok(results.into_iter().flatten().collect())
    }

    fn wait(&self) -> DeviceResult<()> {
        Queue::wait(self)
    }

    fn panel(&self, Columns { entries, rows, count, .. }: Columns) -> DevicePanel {
        DevicePanel::within(entries.into(), 0, [rows, count])
    }

    fn stacked(&self, panels: &[DevicePanel], width: usize) -> DeviceResult<Columns> {
        let starts = planarem_mom::parallel::starts(panels.iter().map(|own| own.size()[0]));
        let rows = starts[panels.len()];
        let entries = Arc::new(Array::zeros(self, rows * width)?);
        self.each(panels.len().div_ceil(FEWEST_IN_SCRIPT), |chunk, task| {
            // No two tasks write the same rows.
            let mut all = DevicePanel::within(entries.clone(), 0, [rows, width]);
            for (own, panel) in
                panels.iter().enumerate().skip(chunk * FEWEST_IN_SCRIPT).take(FEWEST_IN_SCRIPT)
            {
                task.add(all.all_mut().rows(starts[own]..starts[own + 1]), panel.all());
            }
        })?;
        let entries = Arc::into_inner(entries).expect("the tasks have ended");
        Ok(Columns { queue: self.clone(), entries, rows, count: width })
    }
}

impl PointBatches for Queue {
    type Table = (Array<PointTable>, Array<Interval>, Array<[f64; 2]>);

    fn table(&self, table: &Arc<KernelTable>) -> DeviceResult<Self::Table> {
        let (intervals, [least, most]) =
            (Array::upload(self, table.intervals())?, table.distances());
        let octaves = octaves(self, table.grid())?;
        let scene = Scene::of_tables(table.grid(), table.pairs(), &octaves, intervals.start);
        Ok((Array::upload(self, &[PointTable { scene, least, most }])?, intervals, octaves))
    }

    fn reactions(
        task: &mut Script,
        reactions: Part<&mut DevicePanel>,
        (table, ..): &Self::Table,
        points: [&[PointSource]; 2],
        samplings: Option<&[Sampling]>,
    ) {
        task.reactions(reactions, bytemuck::cast(table.start), points, samplings);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use planarem_linalg::{Block, Host, Matrix, noise};

    /// Every kind of step, on matrices that cross the sizes of the kernels' tiles.
    fn outcomes<D: Batches>(device: &D, upload: impl Fn(Matrix) -> D::Block) -> Vec<Matrix> {
        let entry = |i: usize, j: usize| {
            let (own, distance) = (f64::from(i == j), 1.0 + (i as f64 - j as f64).abs());
            Complex64::cis(-0.1 * distance) / distance
                + 9.0 * own * Complex64::cis(1.5 * noise(i, 0))
        };
        let z = device.panel(upload(Matrix::from_fn(400, 400, entry)));
        let size = |task: usize| [0, 1, 7, 31, 48, 49, 100, 233][task % 8] + task / 8;
        let first = device.each(40, |own, task| {
            let (size, far) = (size(own), 300..330 + own);
            let root = task.inverse_root(z.all().rows(0..size).columns(0..size), 1e-3);
            let noise = task.noise([size, own], own << 24);
            let mut mixed = task.product(root.all().transposed(), noise.all());
            task.add_rows(
                mixed.all_mut(),
                z.all().columns(0..own),
                (0..2 * size).map(|i| (i * i % size, i % 400, 0.5)),
            );
            task.add(mixed.all_mut().transposed(), z.all().rows(0..own).columns(0..size));
            let fields = task.copied(z.all().rows(0..size).columns(far));
            let found =
                [None, Some(root.all())].map(|phases| task.interpolation(&fields, 1e-5, phases));
            (root, mixed, found)
        });
        let (first, mut all) = (first.unwrap(), Vec::new());
        for (root, mixed, found) in &first {
            for part in [root.all(), mixed.all(), found[0].weights(), found[1].weights()] {
                let copies = device.each(2, |_, task| task.copied(part)).unwrap();
                let terms = Vec::from_iter((0..2 * part.size()[0]).map(|row| [row / 2, row]));
                all.push(
                    device.gathered(&copies, part.size()[1], &terms).unwrap().download().unwrap(),
                );
            }
        }
        all
    }

    #[test]
    #[ignore = "needs a GPU"]
    fn the_gpu_does_tasks_as_the_host_does() {
        let queue = crate::Gpu::start().unwrap().queue().unwrap();
        let found = outcomes(&queue, |own| Columns::upload(&queue, &own).unwrap());
        for (index, (own, expected)) in found.iter().zip(outcomes(&Host, |own| own)).enumerate() {
            assert_eq!(own.shape(), expected.shape(), "{index}");
            // Weights come from a Gram matrix, which squares the condition.
            let tolerance = if index % 4 < 2 { 1e-13 } else { 1e-5 };
            assert!((own - &expected).norm_l2() <= tolerance * expected.norm_l2(), "{index}");
        }
    }
}

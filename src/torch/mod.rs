//! The LibTorch engine: TorchScript on a CPU or a GPU, either our own or a user's network.

pub mod archive;
mod isolation;
pub mod network;
pub mod script;

use std::path::Path;
use std::sync::Arc;

pub use isolation::find_device;
use tch::{CModule, Kind, TchError, Tensor};

use self::isolation::on_this_thread;
use crate::cuda::context::Context;
use crate::engine::{Emulator, Schedule};
use crate::model::{self, Card, Form, Model};
use crate::species::N_MET;
use crate::step::{TILE, Tile};
use crate::{Device, Error};

/// The largest TorchScript file, in bytes.
const LARGEST_FILE: u64 = 1 << 30;
/// Cells at a time: enough to hide the cost of each operation, and on a CPU few enough for the cache.
const CPU_BATCH: usize = 8192;
const GPU_BATCH: usize = 262_144;
/// How far a direct network's scaled inputs may leave 0..1 in a trusted cell.
const RANGE_MARGIN: f64 = 0.05;

impl From<TchError> for Error {
    fn from(error: TchError) -> Error {
        // LibTorch's messages end in a C++ stack trace, and TorchScript's put the cause last.
        let text = error.to_string();
        let message = text.split("Exception raised from").next().unwrap_or_default().trim();
        Error::Engine(format!("LibTorch: {}", message.lines().last().unwrap_or_default()))
    }
}

/// The contents of a self-contained TorchScript file for a model.
pub fn export(model: &Model) -> Result<Vec<u8>, Error> {
    on_this_thread(|| archive::to_bytes(&script::trace(model)?, model.card()))
}

pub(crate) struct TorchEmulator {
    card: Card,
    module: CModule,
    /// Such as `cpu`.
    device: String,
    target: tch::Device,
    /// On a GPU. LibTorch changes the thread's current context, so ours is pushed around each use.
    context: Option<Arc<Context>>,
}

impl TorchEmulator {
    pub fn load(path: Option<&Path>, device: Device) -> Result<TorchEmulator, Error> {
        let load = |bytes: Option<Vec<u8>>| {
            let context = (device != Device::Cpu).then(|| Context::open(device)).transpose();
            let context = context.map_err(|error| device.blame(error))?;
            let _entered = context.as_deref().map(Context::enter).transpose()?;
            let target = find_device(device)?;
            let device = context.as_deref().map_or(Ok(device.to_string()), Context::description)?;
            let bytes = match bytes {
                Some(bytes) if model::is_torchscript(&bytes) => bytes,
                // Only loading puts a trace's constants on the device.
                Some(bytes) => export(&Model::from_bytes(&bytes)?)?,
                None => export(&Model::named(None)?)?,
            };
            let card = archive::read_card(&bytes, LARGEST_FILE)?;
            let mut module = CModule::load_data_on_device(&mut bytes.as_slice(), target)?;
            // A trace has no training mode to leave.
            module.f_set_eval().ok();
            let emulator = TorchEmulator { card, module, device, target, context: context.clone() };
            // A module of the wrong shape is better refused now than in the first step.
            let schedule = Schedule::new(&emulator.card, emulator.card.dt_range[1])?;
            emulator.advance(
                &mut [Tile { len: 3, met: [[1.0; TILE]; N_MET], dt: [1.0; TILE], ..Tile::EMPTY }],
                schedule,
            )?;
            Ok(emulator)
        };
        let bytes = path.map(|path| model::read_at_most(path, LARGEST_FILE)).transpose()?;
        on_this_thread(|| load(bytes)).map_err(|error: Error| match path {
            Some(path) => error.in_file(path),
            None => error,
        })
    }

    /// Runs the module on `[columns, cells]`, and checks that it gives `n_results` for each cell.
    fn forward(&self, input: &Tensor, n_results: usize) -> Result<Tensor, Error> {
        let output = self.module.forward_ts(&[input.f_tr()?.f_contiguous()?])?;
        let expected = [input.size()[1], n_results as i64];
        if output.size() != expected {
            return Err(Error::Model(format!(
                "the module returned shape {:?}, not {expected:?}",
                output.size()
            )));
        }
        Ok(output.f_to_kind(Kind::Float)?.f_tr()?)
    }

    /// From meteorology and state to the results of [`script::trace`], both `[columns, cells]`.
    fn step_budget(&self, cells: &Tensor, dt: &[f32], repeats: usize) -> Result<Tensor, Error> {
        let bins = self.card.bins;
        let (n_state, n_bins) = (bins.n_state() as i64, bins.count() as i64);
        let met = cells.f_narrow(0, 0, N_MET as i64)?;
        let dt = Tensor::f_from_slice(dt)?.f_view([1, -1])?.f_to_device(self.target)?;
        let step = |state: &Tensor| -> Result<Vec<Tensor>, Error> {
            let results =
                self.forward(&Tensor::f_cat(&[&met, state, &dt], 0)?, script::n_results(bins))?;
            Ok(results.f_split_with_sizes([n_state, 1, n_bins * n_bins], 0)?)
        };
        let mut parts = step(&cells.f_narrow(0, N_MET as i64, n_state)?)?;
        for _ in 1..repeats {
            let mut next = step(&parts[0])?;
            next[1] = next[1].f_maximum(&parts[1])?;
            let product = parts[2]
                .f_reshape([n_bins, n_bins, 1, -1])?
                .f_mul(&next[2].f_reshape([1, n_bins, n_bins, -1])?)?;
            next[2] = product
                .f_sum_dim_intlist(1, false, Kind::Float)?
                .f_reshape([n_bins * n_bins, -1])?;
            parts = next;
        }
        Ok(Tensor::f_cat(&parts, 0)?)
    }

    /// From meteorology and state to state and doubt, through a network of the published form.
    fn step_direct(&self, cells: &Tensor, ranges: [&[f64]; 4]) -> Result<Tensor, Error> {
        let column = |values| {
            Tensor::f_from_slice(values)?
                .f_to_kind(Kind::Float)?
                .f_to_device(self.target)?
                .f_unsqueeze(1)
        };
        let [input_min, input_max, output_min, output_max] = ranges.map(column);
        let (input_min, output_min) = (input_min?, output_min?);
        // An input that never varied is only shifted, as scikit-learn's MinMaxScaler does.
        let span = input_max?.f_sub(&input_min)?;
        let scaled = cells.f_sub(&input_min)?.f_div(&span.f_masked_fill(&span.f_eq(0.0)?, 1.0)?)?;
        let output = self.forward(&scaled, self.card.bins.n_state())?;
        let state =
            output_min.f_addcmul(&output, &output_max?.f_sub(&output_min)?)?.f_clamp_min(0.0)?;
        let doubt =
            scaled.f_sub_scalar(0.5)?.f_abs()?.f_amax(0, true)?.f_sub_scalar(0.5 + RANGE_MARGIN)?;
        Ok(Tensor::f_cat(&[state, doubt], 0)?)
    }

    fn advance_batch(&self, tiles: &mut [Tile], schedule: Schedule) -> Result<(), Error> {
        let (n_state, n_bins) = (self.card.bins.n_state(), self.card.bins.count());
        let n_cells: usize = tiles.iter().map(|tile| tile.len).sum();
        let mut values = Vec::with_capacity((N_MET + n_state) * n_cells);
        for column in 0..N_MET + n_state {
            for tile in &*tiles {
                let run =
                    if column < N_MET { &tile.met[column] } else { &tile.state[column - N_MET] };
                values.extend_from_slice(&run[..tile.len]);
            }
        }
        let cells = Tensor::f_from_slice(&values)?
            .f_view([-1, n_cells as i64])?
            .f_to_device(self.target)?;
        let results = match &self.card.form {
            Form::Budget { .. } => {
                let dt: Vec<f32> =
                    tiles.iter().flat_map(|tile| &tile.dt[..tile.len]).copied().collect();
                self.step_budget(&cells, &dt, schedule.repeats)?
            }
            Form::Direct { input_min, input_max, output_min, output_max } => {
                self.step_direct(&cells, [input_min, input_max, output_min, output_max])?
            }
        };
        let results = Vec::<f32>::try_from(results.f_reshape([-1])?)?;
        for (index, tile) in tiles.iter_mut().enumerate() {
            let transfers = tile.transfer[..n_bins].iter_mut().flat_map(|row| &mut row[..n_bins]);
            let runs = tile.state[..n_state].iter_mut().chain([&mut tile.doubt]).chain(transfers);
            for (run, row) in runs.zip(results.chunks(n_cells)) {
                run[..tile.len].copy_from_slice(&row[index * TILE..][..tile.len]);
            }
        }
        Ok(())
    }
}

impl Emulator for TorchEmulator {
    fn card(&self) -> &Card {
        &self.card
    }

    fn device(&self) -> String {
        self.device.clone()
    }

    fn tiles_per_batch(&self) -> usize {
        (if self.context.is_none() { CPU_BATCH } else { GPU_BATCH }) / TILE
    }

    fn advance(&self, tiles: &mut [Tile], schedule: Schedule) -> Result<(), Error> {
        let _entered = self.context.as_deref().map(Context::enter).transpose()?;
        on_this_thread(|| self.advance_batch(tiles, schedule))
    }
}

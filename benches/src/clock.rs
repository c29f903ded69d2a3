//! Processor time, elapsed time and peak memory.

use std::ffi::OsString;
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};

/// What some work took.
#[derive(Clone, Copy)]
pub struct Time {
    /// User and system, over all threads, s.
    pub processor: f64,
    /// s.
    pub elapsed: f64,
}

impl Time {
    pub fn of<T>(work: impl FnOnce() -> T) -> (T, Time) {
        let (before, start) = (usage(libc::RUSAGE_SELF).0, Instant::now());
        let result = work();
        let elapsed = start.elapsed().as_secs_f64();
        (result, Time { processor: usage(libc::RUSAGE_SELF).0 - before, elapsed })
    }

    pub fn median(times: &[Time]) -> Time {
        Time {
            processor: median(times.iter().map(|time| time.processor)),
            elapsed: median(times.iter().map(|time| time.elapsed)),
        }
    }
}

fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.collect();
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// Processor seconds, and the most megabytes that were resident.
#[allow(unsafe_code)]
fn usage(who: libc::c_int) -> (f64, f64) {
    // SAFETY: the struct holds only integers, and the call only fills it.
    let usage = unsafe {
        let mut usage = std::mem::zeroed();
        libc::getrusage(who, &mut usage);
        usage
    };
    let seconds = |time: libc::timeval| time.tv_sec as f64 + time.tv_usec as f64 * 1e-6;
    (seconds(usage.ru_utime) + seconds(usage.ru_stime), usage.ru_maxrss as f64 * 1024e-6)
}

/// What a program printed, and what it used.
pub struct Run {
    pub output: String,
    pub time: Time,
    pub megabytes: f64,
}

/// What a command prints, unless it fails.
pub fn output_of(command: &mut Command) -> Result<String> {
    let output = command.output().with_context(|| format!("{command:?}"))?;
    ensure!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8(output.stdout)?)
}

/// Runs a command under [`meter`]. Linux counts a parent's memory towards its child's peak, so the
/// parent has to be a fresh, small process.
pub fn run(command: &Command) -> Result<Run> {
    let mut meter = Command::new(std::env::current_exe()?);
    meter.args([".", "--"]).arg(command.get_program()).args(command.get_args());
    meter.current_dir(command.get_current_dir().unwrap_or(".".as_ref()));
    let printed = output_of(&mut meter)?;
    let (figures, output) = printed.split_once('\n').context("the meter printed nothing")?;
    let [processor, elapsed, megabytes] = numbers(figures)?;
    Ok(Run { output: output.to_owned(), time: Time { processor, elapsed }, megabytes })
}

pub fn meter(words: &[OsString]) -> Result<()> {
    let (output, time) = Time::of(|| output_of(Command::new(&words[0]).args(&words[1..])));
    let (processor, megabytes) = usage(libc::RUSAGE_CHILDREN);
    print!("{processor} {} {megabytes}\n{}", time.elapsed, output?);
    Ok(())
}

pub fn numbers<const N: usize>(line: &str) -> Result<[f64; N]> {
    let numbers = line.split_whitespace().map(str::parse).collect::<Result<Vec<f64>, _>>()?;
    numbers.try_into().ok().with_context(|| format!("{line:?} is not {N} numbers"))
}

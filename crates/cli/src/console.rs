//! Results on standard output; progress, warnings and errors on standard error.

use std::io::{ErrorKind, Write};

use aimaci_report::text::printable;
use anyhow::Result;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde::Serialize;

/// More warnings than this, as from thousands of like files, are only counted.
const MOST_WARNINGS: usize = 10;

pub struct Console {
    pub json: bool,
    pub quiet: bool,
}

/// An error that leaves the result, which has been printed, whole and usable.
#[derive(Debug)]
pub struct Partial(pub String);

impl std::fmt::Display for Partial {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.0.fmt(formatter)
    }
}

impl std::error::Error for Partial {}

impl Console {
    /// Prints a command's one result: `value` with `--json`, and otherwise `text`.
    pub fn result(&self, value: &impl Serialize, text: impl FnOnce() -> String) -> Result<()> {
        let text = if self.json { serde_json::to_string_pretty(value)? } else { text() };
        match writeln!(std::io::stdout(), "{text}") {
            // A reader such as `head` has seen enough.
            Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
            written => Ok(written?),
        }
    }

    /// A bar that shows on a terminal alone, and clears itself when it is dropped.
    pub fn progress(&self, activity: &'static str, length: usize) -> ProgressBar {
        let bar = if self.quiet { ProgressBar::hidden() } else { ProgressBar::no_length() };
        bar.set_length(length as u64);
        let style =
            ProgressStyle::with_template("{prefix} {wide_bar} {percent:>3} % {eta:>4} left {msg}");
        bar.with_style(style.expect("the template is valid"))
            .with_prefix(activity)
            .with_finish(ProgressFinish::AndClear)
    }

    pub fn warn(&self, warnings: &[String]) {
        if !self.quiet {
            warnings.iter().take(MOST_WARNINGS).for_each(|warning| say("warning", warning));
            if warnings.len() > MOST_WARNINGS {
                say("warning", &format!("and {} more", warnings.len() - MOST_WARNINGS));
            }
        }
    }

    /// A line about a long job, which reaches a batch log as the bar does not.
    #[cfg(feature = "torch")]
    pub fn note(&self, message: &str) {
        if !self.quiet {
            say("note", message);
        }
    }

    /// Shows what a training run tells, on its bar and in notes.
    #[cfg(feature = "torch")]
    pub fn training(&self, bar: &ProgressBar, progress: aimaci_train::Progress) {
        use aimaci_train::Progress;

        match progress {
            Progress::Warnings(warnings) => bar.suspend(|| self.warn(warnings)),
            Progress::Resumed(samples) => {
                bar.suspend(|| {
                    self.note(&format!("going on from the checkpoint, after {samples} samples"))
                });
                bar.set_position(samples as u64);
                bar.reset_eta();
            }
            Progress::Trained(samples) => bar.set_position(samples as u64),
            Progress::Validated { samples, loss } => {
                bar.suspend(|| {
                    self.note(&format!("validation loss {loss:.4e} after {samples} samples"))
                });
            }
        }
    }

    /// Reports an error, and gives the exit status for it.
    pub fn fail(&self, error: &anyhow::Error) -> i32 {
        let message = format!("{error:#}");
        say("error", &message);
        if error.is::<Partial>() {
            return 3;
        }
        if self.json {
            // The message is on standard error already, should this fail.
            let _ = self.result(&serde_json::json!({ "error": message }), String::new);
        }
        1
    }
}

fn say(level: &str, message: &str) {
    let lines: Vec<String> = message.lines().map(printable).collect();
    // There is nowhere left to report a failure of standard error.
    let _ = writeln!(std::io::stderr(), "aimaci: {level}: {}", lines.join("\n    "));
}

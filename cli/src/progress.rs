//! Progress bars. They are on standard error, and only if that is a terminal.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use std::time::Duration;

/// `text` follows the bar, and may hold indicatif's keys. It is gone when it is dropped.
pub fn bar(length: u64, text: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(&format!("{{bar:24}} {text}"));
    let bar = ProgressBar::new(length).with_finish(ProgressFinish::AndClear);
    bar.set_style(style.expect("the template is valid"));
    bar.enable_steady_tick(Duration::from_millis(500));
    bar
}

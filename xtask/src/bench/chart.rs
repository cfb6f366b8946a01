//! The chart of one hook call beside the peers', as SVG.

use std::fmt;

use super::report::figure;

/// Milliseconds from a separate sitting, which `docs/performance.md` describes.
const TRUE_MS: f64 = 0.9;
const DEJA_VU: (&str, f64) = ("deja-vu 0.18.0", 5.6);
const CLAUDE_MEM: (&str, f64) = ("claude-mem 13.25.3", 514.0);
const BASIC_MEMORY: (&str, f64) = ("Basic Memory 0.24.1", 1553.0);

const LEFT: f64 = 200.0;
const PIXELS_A_DECADE: f64 = 120.0;
/// It has a background of its own, since a page's theme may differ from the system's.
const STYLE: &str = "svg{font:14px system-ui,sans-serif;--paper:#fff;--ink:#1f2328;--peer:#8c959f;--own:#0969da}\
    @media(prefers-color-scheme:dark){svg{--paper:#0d1117;--ink:#e6edf3;--peer:#6e7681;--own:#58a6ff}}\
    text{fill:var(--ink,#1f2328)}line{stroke:var(--peer,#8c959f);opacity:.4}.paper{fill:var(--paper,#fff)}\
    .peer{fill:var(--peer,#8c959f)}.own{fill:var(--own,#0969da)}.small{font-size:12px}";

/// This run's times, as multiples of `/bin/true`.
pub(super) struct Latencies {
    pub(super) floor: f64,
    pub(super) hook: f64,
    pub(super) basic_memory: Option<(String, f64)>,
}

impl fmt::Display for Latencies {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let separate = |(name, ms): (&str, f64)| (format!("{name} *"), ms / TRUE_MS);
        let mut bars = [
            ("the floor, in C".into(), self.floor),
            ("hooktrail".into(), self.hook),
            separate(DEJA_VU),
            separate(CLAUDE_MEM),
            self.basic_memory.clone().unwrap_or_else(|| separate(BASIC_MEMORY)),
        ];
        bars.sort_by(|a, b| a.1.total_cmp(&b.1));

        let title = "One hook call, as a multiple of starting /bin/true (log scale; shorter is faster)";
        writeln!(f, r#"<svg xmlns="http://www.w3.org/2000/svg" width="740" height="270" viewBox="0 0 740 270">"#)?;
        writeln!(f, "<title>{title}</title>\n<style>{STYLE}</style>")?;
        writeln!(f, r#"<rect class="paper" width="740" height="270" rx="6"/>"#)?;
        writeln!(f, r#"<text x="20" y="28" font-weight="600">{title}</text>"#)?;
        for decade in 0..=4 {
            let (x, label) = (LEFT + f64::from(decade) * PIXELS_A_DECADE, 10_u32.pow(decade));
            writeln!(f, r#"<line x1="{x}" x2="{x}" y1="46" y2="206"/>"#)?;
            writeln!(f, r#"<text class="small" x="{x}" y="222" text-anchor="middle">{label} ×</text>"#)?;
        }
        for ((name, ratio), top) in bars.iter().zip((54..).step_by(31)) {
            let (width, baseline) = (ratio.max(1.0).log10() * PIXELS_A_DECADE, top + 15);
            let class = if name == "hooktrail" { "own" } else { "peer" };
            writeln!(f, r#"<text x="{}" y="{baseline}" text-anchor="end">{name}</text>"#, LEFT - 10.0)?;
            writeln!(f, r#"<rect class="{class}" x="{LEFT}" y="{top}" width="{width:.0}" height="20"/>"#)?;
            writeln!(f, r#"<text x="{:.0}" y="{baseline}">{} ×</text>"#, LEFT + width + 8.0, figure(*ratio))?;
        }
        let note = "* Measured separately, against /bin/true in that sitting.";
        writeln!(f, "<text class=\"small\" x=\"20\" y=\"252\">{note}</text>\n</svg>")
    }
}
